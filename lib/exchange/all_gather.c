/* Each rank's message is its vote (see comm_vote), followed by its values. One buffer holds the
 * messages of all ranks in order. Once all have come, the values are moved down over the votes, so
 * that the caller gets a plain array. */
#include "exchange/all_gather.h"

#include <stdlib.h>
#include <string.h>

enum { VOTE_BYTES = sizeof(uint64_t) };

/* The bytes of the values that come before a rank's. */
static size_t bytes_before(const all_gather *gathering, int rank)
{
    int devices = (int)cuts_start(&gathering->call->context->ranks, rank);
    if (!gathering->cuts)
        return (size_t)devices * gathering->size;
    return range_count(range_overlap(gathering->wanted, cuts_span(gathering->cuts, 0, devices))) *
           gathering->size;
}

static size_t message_start(const all_gather *gathering, int rank)
{
    return bytes_before(gathering, rank) + (size_t)rank * VOTE_BYTES;
}

/* MPI's counts and offsets follow the messages, in the same memory. */
static size_t tables_start(const all_gather *gathering)
{
    return round_up(message_start(gathering, gathering->call->context->comm.size), sizeof(int));
}

void *all_gather_begin(all_gather *gathering)
{
    api_call *call = gathering->call;
    if (call->stopped)
        return NULL;
    const comm *group = &call->context->comm;
    if (tables_start(gathering) > LARGEST_MESSAGE)
        call_record_shared(call, FAIL(SKL_ERR_MEMORY, "%d devices cannot each share %zu bytes",
                                      call->context->device_count, gathering->size));
    gathering->values =
        call_allocate(call, tables_start(gathering) + 2 * (size_t)group->size * sizeof(int),
                      bytes_before(gathering, group->size));
    return call->status == SKL_OK
               ? gathering->values + message_start(gathering, group->rank) + VOTE_BYTES
               : NULL;
}

/* Returns the largest vote. */
static uint64_t gather_messages(const all_gather *gathering, uint64_t vote)
{
    comm *group = &gathering->call->context->comm;
    int *tables = (int *)(void *)(gathering->values + tables_start(gathering));
    rank_segments all = {gathering->values, tables, tables + group->size};
    for (int rank = 0; rank < group->size; rank++) {
        all.offsets[rank] = (int)message_start(gathering, rank);
        all.counts[rank] = (int)message_start(gathering, rank + 1) - all.offsets[rank];
    }
    memcpy(all.data + all.offsets[group->rank], &vote, VOTE_BYTES);
    comm_all_gather_varying(group, &all);
    uint64_t largest = 0;
    for (int rank = 0; rank < group->size; rank++) {
        const char *from = all.data + all.offsets[rank];
        memcpy(&vote, from, VOTE_BYTES);
        largest = max_of(largest, vote);
        memmove(all.data + bytes_before(gathering, rank), from + VOTE_BYTES,
                (size_t)all.counts[rank] - VOTE_BYTES);
    }
    return largest;
}

void *all_gather_end(all_gather *gathering)
{
    api_call *call = gathering->call;
    if (!call->stopped) {
        bool reports = gathering->reports || call->context->some_rank_returns;
        uint64_t largest_vote = gather_messages(gathering, call_vote(call, reports));
        if (call_conclude(call, largest_vote, reports))
            return gathering->values;
    }
    free(gathering->values);
    return NULL;
}
