/* Messages between two ranks, and communication that runs while the caller goes on. These do not
 * add to the counter of bytes sent: only the caller can tell data from control messages. */
#ifndef COMM_MESSAGES_H
#define COMM_MESSAGES_H

#include "comm/collective.h"

/* Messages with one tag between two ranks arrive in the order in which they were sent. */
typedef enum { TAG_TRACE, TAG_DATA, TAG_READY, TAG_READ, TAG_SHIFT, TAG_VOTE } message_tag;

/* Returns once the other rank has begun to receive, so that messages cannot pile up there. */
void comm_send(comm *group, int rank, message_tag tag, const void *data, size_t bytes);

/* Waits for a message of up to `capacity` bytes, and returns its size. */
size_t comm_receive(comm *group, int rank, message_tag tag, void *data, size_t capacity);

/* Communication that has been started. The array has room for all that the caller starts. */
typedef struct {
    MPI_Request *requests;
    int count;
} pending;

void comm_start_send(comm *group, int rank, message_tag tag, const void *data, size_t bytes,
                     pending *started);
void comm_start_receive(comm *group, int rank, message_tag tag, void *data, size_t bytes,
                        pending *started);

/* Collective. The segments' tables must stay as they are until it has finished. */
void comm_start_all_to_all(comm *group, const rank_segments *sent, const rank_segments *received,
                           pending *started);

/* Whether all of it has finished already. */
bool comm_has_finished(const pending *started);

/* Waits for all of it, and empties the list. */
void comm_finish(comm *group, pending *started);

/* Sends an empty message to a rank that has started to receive it. */
void comm_signal(comm *group, int rank, message_tag tag);

/* The ranks `step` places after and before this one, counted round the end. */
static inline int comm_rank_after(const comm *group, int step)
{
    return (group->rank + step) % group->size;
}

static inline int comm_rank_before(const comm *group, int step)
{
    return (group->rank + group->size - step) % group->size;
}

/* All ranks together: each sends to the rank `step` places after it. */
void comm_shift(comm *group, int step, const void *sent, size_t sent_bytes, void *received,
                size_t received_bytes);

/* Whether the MPI library says that it takes pointers to CUDA's device memory. */
bool comm_takes_cuda_pointers(void);

#endif
