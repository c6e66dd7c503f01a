/* Starting and ending MPI, and the library's private communicators. A failure of MPI itself ends
 * the job, since the other ranks could not be told of it. */
#ifndef COMM_COMM_H
#define COMM_COMM_H

#include "base/monitor.h"

typedef struct {
    MPI_Comm mpi;
    int rank, size;
    monitor *monitor;

    /* The first failure that no call has reported yet, or SKL_OK: see agreement.h. */
    skl_status deferred;
    bool deferred_is_foreign; /* it happened on another rank, which has the full message */
    char deferred_message[MESSAGE_CAPACITY];
} comm;

/* Starts MPI unless the program has. `ours` says whether this library did, now or earlier. */
skl_status comm_start_mpi(bool *ours);
bool comm_mpi_is_running(void);

/* Collective. Duplicates the parent. If this library started MPI, it finalizes it at exit, provided
 * that every communicator has been closed. */
skl_status comm_open(MPI_Comm parent, monitor *watched, comm *opened);

/* Collective. The ranks of a group that are on this rank's machine, in the group's order. */
void comm_open_node(comm *group, comm *node);

/* Collective. */
void comm_close(comm *group);

/* A group of this rank alone, which needs no closing. */
comm comm_self(monitor *watched);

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

/* Prints the thread's message and ends the job. The message appears once, even if every rank calls
 * this. The group may be NULL. */
_Noreturn void comm_abort(const comm *group);

#endif
