/* A private communicator, and agreement on errors. A failure of MPI itself ends the job, since the
 * other ranks could not be told. */
#ifndef COMM_COMM_H
#define COMM_COMM_H

#include "base/monitor.h"

typedef struct {
    MPI_Comm mpi;
    int rank, size;
    monitor *monitor;
    skl_status deferred; /* this rank's first failure that the others have not yet heard of */
    char deferred_message[MESSAGE_CAPACITY];
} comm;

/* Starts MPI unless the program has. `ours` says whether this library did, now or earlier. */
skl_status comm_start_mpi(bool *ours);
bool comm_mpi_is_running(void);

/* Duplicates the parent. MPI that this library started is ended at exit if all are closed. */
skl_status comm_open(MPI_Comm parent, monitor *watched, comm *opened);
void comm_close(comm *group);

/* Ends the job unless an MPI call's result is MPI_SUCCESS. */
void comm_require(int code, const char *call);
#define MPI_REQUIRE(call, ...) comm_require(call(__VA_ARGS__), #call)

/* Prints the thread's message once, though every rank may be here, and ends the job. */
_Noreturn void comm_abort(const comm *group);

/* Collective. Gives every rank the status and message of the lowest rank that failed, now or in a
 * deferred way. The _most form also replaces each of a few values by its largest over the ranks. */
enum { AGREED_VALUES = 8 };
skl_status comm_agree_most(comm *group, skl_status status, uint64_t *values, int count);

static inline skl_status comm_agree(comm *group, skl_status status)
{
    /* The second choice is never taken; it shows that a failure stays one. */
    skl_status agreed = comm_agree_most(group, status, NULL, 0);
    return agreed != SKL_OK ? agreed : status;
}

/* Local. Keeps a failure for the next agreement. */
void comm_defer(comm *group, skl_status status, const char *call);

/* Local. The deferred failure, which stays deferred. */
skl_status comm_deferred(const comm *group);

/* Collective. Fails on all ranks, naming two that differ, unless all give the same text. */
skl_status comm_check_same(comm *group, const char *description);

#endif
