#include "comm/agreement.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "base/digest.h"

enum { DESCRIPTION_CAPACITY = 512 };

/* Open MPI 4.1 and MPICH 4.0 compare 64-bit unsigned values as signed in places, so those that
 * are reduced stay below 2^63. */
void comm_max(comm *group, uint64_t *values, int count)
{
    if (group->size > 1)
        COLLECTIVE(group, MPI_Allreduce, MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MAX);
}

/* A vote is a word whose order is that in which failures should be reported, so one maximum over
 * the ranks picks the failure. From the top, it holds:
 *
 *     a priority    a deferred failure goes before one of this call, which it may have caused;
 *                   one that the rank has only heard of comes last, as it lacks the full message
 *     size - rank   so that the lowest rank wins among equals
 *     the status
 */
enum { HEARD_OF = 1, FAILED_NOW, FAILED_EARLIER };
enum { RANK_SHIFT = 8, PRIORITY_SHIFT = 40 };

static uint64_t make_vote(const comm *group, uint64_t priority, skl_status status)
{
    return priority << PRIORITY_SHIFT | (uint64_t)(group->size - group->rank) << RANK_SHIFT |
           (uint64_t)status;
}

uint64_t comm_vote(const comm *group, skl_status status)
{
    if (group->deferred != SKL_OK && !group->deferred_is_foreign)
        return make_vote(group, FAILED_EARLIER, group->deferred);
    if (status != SKL_OK)
        return make_vote(group, FAILED_NOW, status);
    return group->deferred != SKL_OK ? make_vote(group, HEARD_OF, group->deferred) : 0;
}

static int rank_of_vote(const comm *group, uint64_t vote)
{
    return group->size - (int)(uint32_t)(vote >> RANK_SHIFT);
}

static skl_status status_of_vote(uint64_t vote)
{
    return (skl_status)(uint8_t)vote;
}

skl_status comm_conclude(comm *group, uint64_t largest_vote)
{
    if (largest_vote == 0)
        return SKL_OK;
    int failed = rank_of_vote(group, largest_vote);
    assert(failed >= 0 && failed < group->size);
    if (failed == group->rank && largest_vote >> PRIORITY_SHIFT == FAILED_NOW)
        message_prefix("rank %d: ", failed);
    else if (failed == group->rank)
        message_set("%s", group->deferred_message);
    group->deferred = SKL_OK;
    COLLECTIVE(group, MPI_Bcast, message_buffer(), MESSAGE_CAPACITY, MPI_CHAR, failed);
    return status_of_vote(largest_vote);
}

skl_status comm_agree_max(comm *group, skl_status status, uint64_t *values, int count)
{
    assert(count <= AGREED_VALUES);
    if (group->size == 1)
        return status;
    uint64_t words[1 + AGREED_VALUES] = {comm_vote(group, status)};
    for (int i = 0; i < count; i++)
        words[1 + i] = values[i];
    comm_max(group, words, 1 + AGREED_VALUES);
    for (int i = 0; i < count; i++)
        values[i] = words[1 + i];
    return comm_conclude(group, words[0]);
}

void comm_defer(comm *group, skl_status status, const char *call)
{
    if (group->deferred != SKL_OK && !group->deferred_is_foreign)
        return;
    message_prefix("an earlier %s failed on rank %d: ", call, group->rank);
    memcpy(group->deferred_message, message_buffer(), MESSAGE_CAPACITY);
    group->deferred = status;
    group->deferred_is_foreign = false;
}

void comm_defer_foreign(comm *group, uint64_t vote)
{
    if (group->deferred != SKL_OK)
        return;
    (void)snprintf(group->deferred_message, MESSAGE_CAPACITY,
                   "an earlier call failed on rank %d; skl_wait tells why",
                   rank_of_vote(group, vote));
    group->deferred = status_of_vote(vote);
    group->deferred_is_foreign = true;
}

skl_status comm_deferred(const comm *group)
{
    return group->deferred == SKL_OK ? SKL_OK
                                     : FAIL(group->deferred, "%s", group->deferred_message);
}

skl_status comm_check_same(comm *group, const char *description)
{
    if (group->size == 1)
        return SKL_OK;
    /* One reduction gives the maximum and the minimum of the hashes, which are equal if all are. */
    uint64_t hash = digest_bytes(description, strlen(description)).low >> 1;
    uint64_t extremes[] = {hash, INT64_MAX - hash};
    comm_max(group, extremes, 2);
    if (extremes[0] == INT64_MAX - extremes[1])
        return SKL_OK;

    /* Find the lowest rank that differs from rank 0, and show both of their texts. */
    char first[DESCRIPTION_CAPACITY], other[DESCRIPTION_CAPACITY];
    (void)snprintf(first, sizeof first, "%s", description);
    memcpy(other, first, sizeof other);
    uint64_t first_hash = hash;
    COLLECTIVE(group, MPI_Bcast, &first_hash, 1, MPI_UINT64_T, 0);
    uint64_t ranks_from_end = hash == first_hash ? 0 : (uint64_t)(group->size - group->rank);
    comm_max(group, &ranks_from_end, 1);
    int differing = group->size - (int)ranks_from_end;
    COLLECTIVE(group, MPI_Bcast, first, sizeof first, MPI_CHAR, 0);
    COLLECTIVE(group, MPI_Bcast, other, sizeof other, MPI_CHAR, differing);
    return FAIL(SKL_ERR_ARGUMENT, "the ranks make different calls: rank 0 calls %s, but rank %d %s",
                first, differing, other);
}
