/* Numbered pieces of work, done by a few threads while the caller does something else. */
#ifndef OSEM_THREADS_H
#define OSEM_THREADS_H

#include "common/failure.h"

#include <pthread.h>

/* More do not read a file faster. */
enum { MAX_THREADS = 8 };

/* It fails as in failure.h, and calls neither MPI nor Skelter. */
typedef bool piece_worker(void *state, uint64_t piece);

/* It must not move while it works. */
typedef struct {
    piece_worker *work;
    void *state;
    pthread_t threads[MAX_THREADS];
    int thread_count;

    pthread_mutex_t lock; /* of the rest */
    uint64_t next, end;   /* a failure makes its piece the end */
    bool has_failed;
    char message[FAILURE_CAPACITY];
} thread_team;

void team_start(thread_team *self, uint64_t pieces, piece_worker *work, void *state);

/* Joins in, and returns when all is done. A failure is that of the first piece that failed. */
bool team_finish(thread_team *self);

#endif
