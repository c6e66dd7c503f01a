#include "comm/collective.h"

#include <string.h>

#include "base/numbers.h"

/* COLLECTIVE, which also counts the bytes that this rank sends. */
#define SENDING_COLLECTIVE(group, sent, ...)              \
    do {                                                  \
        COLLECTIVE(group, __VA_ARGS__);                   \
        (group)->monitor->counters[BYTES_SENT] += (sent); \
    } while (0)

static uint64_t to_all_others(const comm *group, size_t bytes)
{
    return bytes * (uint64_t)(group->size - 1);
}

void comm_all_to_all(comm *group, const rank_segments *sent, const rank_segments *received)
{
    uint64_t bytes = 0;
    for (int rank = 0; rank < group->size; rank++)
        bytes += rank == group->rank ? 0 : (uint64_t)sent->counts[rank];
    SENDING_COLLECTIVE(group, bytes, MPI_Alltoallv, sent->data, sent->counts, sent->offsets,
                       MPI_BYTE, received->data, received->counts, received->offsets, MPI_BYTE);
}

void comm_all_gather_varying(comm *group, const rank_segments *all)
{
    size_t bytes = (size_t)all->counts[group->rank];
    int senders = 0, sender = 0;
    for (int rank = 0; rank < group->size; rank++)
        if (all->counts[rank] > 0) {
            senders++;
            sender = rank;
        }
    if (senders == 1)
        comm_broadcast(group, sender, all->data + all->offsets[sender],
                       (size_t)all->counts[sender]);
    else if (senders > 1)
        SENDING_COLLECTIVE(group, to_all_others(group, bytes), MPI_Allgatherv, MPI_IN_PLACE, 0,
                           MPI_BYTE, all->data, all->counts, all->offsets, MPI_BYTE);
}

void comm_all_gather(comm *group, void *all, size_t bytes_each)
{
    if (group->size > 1)
        SENDING_COLLECTIVE(group, to_all_others(group, bytes_each), MPI_Allgather, MPI_IN_PLACE, 0,
                           MPI_BYTE, all, (int)bytes_each, MPI_BYTE);
}

void comm_broadcast(comm *group, int root, void *data, size_t bytes)
{
    for (size_t done = 0; group->size > 1 && done < bytes; done += LARGEST_MESSAGE) {
        size_t step = min_of(bytes - done, LARGEST_MESSAGE);
        SENDING_COLLECTIVE(group, root == group->rank ? to_all_others(group, step) : 0, MPI_Bcast,
                           (char *)data + done, (int)step, MPI_BYTE, root);
    }
}

void comm_sum(comm *group, uint64_t *values, int count)
{
    if (group->size > 1)
        SENDING_COLLECTIVE(group, (size_t)count * sizeof *values, MPI_Allreduce, MPI_IN_PLACE,
                           values, count, MPI_UINT64_T, MPI_SUM);
}

void comm_sum_before(comm *group, uint64_t *values, int count)
{
    size_t bytes = (size_t)count * sizeof *values;
    if (group->size > 1)
        SENDING_COLLECTIVE(group, bytes, MPI_Exscan, MPI_IN_PLACE, values, count, MPI_UINT64_T,
                           MPI_SUM);
    /* MPI leaves the first rank's result undefined. */
    if (group->rank == 0)
        memset(values, 0, bytes);
}

void comm_barrier(comm *group)
{
    uint64_t start = span_start(group->monitor);
    MPI_REQUIRE(MPI_Barrier, group->mpi);
    span_end(group->monitor, "mpi", "MPI_Barrier", start);
    group->monitor->counters[COLLECTIVES]++;
}
