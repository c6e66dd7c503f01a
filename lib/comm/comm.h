/* A private communicator, and agreement on errors. A failure of MPI itself ends the job, since the
 * other ranks could not be told. */
#ifndef COMM_COMM_H
#define COMM_COMM_H

#include "base/monitor.h"

typedef struct {
    MPI_Comm mpi;
    int rank, size;
    monitor *monitor;
    skl_status deferred;      /* the first failure that no call has reported yet */
    bool deferred_is_foreign; /* it is another rank's, which has the full message */
    char deferred_message[MESSAGE_CAPACITY];
} comm;

/* Starts MPI unless the program has. `ours` says whether this library did, now or earlier. */
skl_status comm_start_mpi(bool *ours);
bool comm_mpi_is_running(void);

/* Duplicates the parent. MPI that this library started is ended at exit if all are closed. */
skl_status comm_open(MPI_Comm parent, monitor *watched, comm *opened);

/* Collective. The ranks of a group that are on this rank's machine, in the group's order. */
void comm_open_node(comm *group, comm *node);
void comm_close(comm *group);

/* Ends the job unless an MPI call's result is MPI_SUCCESS. */
void comm_require(int code, const char *call);
#define MPI_REQUIRE(call, ...) comm_require(call(__VA_ARGS__), #call)

/* Makes a collective call on the group, counts it, and puts it on the timeline. The group's
 * communicator is added after the arguments. */
#define COLLECTIVE(group, call, ...)                          \
    do {                                                      \
        uint64_t start = span_start((group)->monitor);        \
        comm_require(call(__VA_ARGS__, (group)->mpi), #call); \
        span_end((group)->monitor, "mpi", #call, start);      \
        (group)->monitor->counters[COLLECTIVES]++;            \
    } while (0)

/* Prints the thread's message once, though every rank may be here, and ends the job. */
_Noreturn void comm_abort(const comm *group);

/* Collective. Replaces each value, which is below 2^63, by its largest over the ranks. */
void comm_largest(comm *group, uint64_t *values, int count);

/* Collective. Gives every rank the status and message of the lowest rank that failed, now or in a
 * deferred way. The _most form also replaces each of a few values by its largest over the ranks. */
enum { AGREED_VALUES = 8 };
skl_status comm_agree_max(comm *group, skl_status status, uint64_t *values, int count);

static inline skl_status comm_agree(comm *group, skl_status status)
{
    /* The second choice is never taken; it shows that a failure stays one. */
    skl_status agreed = comm_agree_max(group, status, NULL, 0);
    return agreed != SKL_OK ? agreed : status;
}

/* An agreement in two halves, so that it can ride on a collective that is made anyway. Each rank
 * gives its vote, which is 0 if it has nothing to report. With the largest of all votes,
 * comm_conclude then returns what comm_agree would. It communicates only after a failure. */
uint64_t comm_vote(const comm *group, skl_status status);
skl_status comm_conclude(comm *group, uint64_t largest_vote);

/* Local. Keeps a failure for the next agreement: this rank's, or the one that a vote tells of. */
void comm_defer(comm *group, skl_status status, const char *call);
void comm_defer_foreign(comm *group, uint64_t vote);

/* Local. The deferred failure, which stays deferred. */
skl_status comm_deferred(const comm *group);

/* Collective. Fails on all ranks, naming two that differ, unless all give the same text. */
skl_status comm_check_same(comm *group, const char *description);

#endif
