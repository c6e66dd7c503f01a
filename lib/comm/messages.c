#include "comm/messages.h"

#include <assert.h>
#include <dlfcn.h>

void comm_send(comm *group, int rank, message_tag tag, const void *data, size_t bytes)
{
    assert(bytes <= LARGEST_MESSAGE);
    MPI_REQUIRE(MPI_Ssend, data, (int)bytes, MPI_BYTE, rank, (int)tag, group->mpi);
}

size_t comm_receive(comm *group, int rank, message_tag tag, void *data, size_t capacity)
{
    assert(capacity <= LARGEST_MESSAGE);
    MPI_Status arrived;
    int bytes;
    MPI_REQUIRE(MPI_Recv, data, (int)capacity, MPI_BYTE, rank, (int)tag, group->mpi, &arrived);
    MPI_REQUIRE(MPI_Get_count, &arrived, MPI_BYTE, &bytes);
    return (size_t)bytes;
}

void comm_start_send(comm *group, int rank, message_tag tag, const void *data, size_t bytes,
                     pending *started)
{
    assert(bytes <= LARGEST_MESSAGE);
    MPI_REQUIRE(MPI_Isend, data, (int)bytes, MPI_BYTE, rank, (int)tag, group->mpi,
                &started->requests[started->count++]);
}

void comm_start_receive(comm *group, int rank, message_tag tag, void *data, size_t bytes,
                        pending *started)
{
    assert(bytes <= LARGEST_MESSAGE);
    MPI_REQUIRE(MPI_Irecv, data, (int)bytes, MPI_BYTE, rank, (int)tag, group->mpi,
                &started->requests[started->count++]);
}

void comm_start_all_to_all(comm *group, const rank_segments *sent, const rank_segments *received,
                           pending *started)
{
    uint64_t start = span_start(group->monitor);
    MPI_REQUIRE(MPI_Ialltoallv, sent->data, sent->counts, sent->offsets, MPI_BYTE, received->data,
                received->counts, received->offsets, MPI_BYTE, group->mpi,
                &started->requests[started->count++]);
    span_end(group->monitor, "mpi", "MPI_Ialltoallv", start);
    group->monitor->counters[COLLECTIVES]++;
}

bool comm_has_finished(const pending *started)
{
    int finished = true;
    for (int i = 0; finished && i < started->count; i++)
        MPI_REQUIRE(MPI_Request_get_status, started->requests[i], &finished, MPI_STATUS_IGNORE);
    return finished;
}

/* One by one, since MPI makes progress on all of them meanwhile, and MPICH's constant for an array
 * of ignored statuses makes gcc warn. */
void comm_finish(comm *group, pending *started)
{
    if (started->count == 0)
        return;
    uint64_t start = span_start(group->monitor);
    for (int i = 0; i < started->count; i++)
        MPI_REQUIRE(MPI_Wait, &started->requests[i], MPI_STATUS_IGNORE);
    started->count = 0;
    span_end(group->monitor, "mpi", "MPI_Wait", start);
}

void comm_signal(comm *group, int rank, message_tag tag)
{
    MPI_REQUIRE(MPI_Send, NULL, 0, MPI_BYTE, rank, (int)tag, group->mpi);
}

void comm_shift(comm *group, int step, const void *sent, size_t sent_bytes, void *received,
                size_t received_bytes)
{
    MPI_REQUIRE(MPI_Sendrecv, sent, (int)sent_bytes, MPI_BYTE, comm_rank_after(group, step),
                TAG_SHIFT, received, (int)received_bytes, MPI_BYTE, comm_rank_before(group, step),
                TAG_SHIFT, group->mpi, MPI_STATUS_IGNORE);
}

/* The call is an extension, so it is looked up in the MPI that the program runs with. */
bool comm_takes_cuda_pointers(void)
{
    int (*query)(void);
    *(void **)&query = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    return query && query() == 1;
}
