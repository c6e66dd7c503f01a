/* How ranks tell each other of failures, so that all of them return the same status.
 *
 * An *agreement* is a collective in which each rank contributes its status. If any has failed, all
 * get the status and the message of one that has. A failure that happens between agreements is
 * *deferred*: the rank keeps it in its `comm`, and contributes it to the next agreement. */
#ifndef COMM_AGREEMENT_H
#define COMM_AGREEMENT_H

#include "comm/comm.h"

/* Collective. Replaces each value, which is below 2^63, by its maximum over the ranks. */
void comm_max(comm *group, uint64_t *values, int count);

/* comm_agree, which also replaces each of up to AGREED_VALUES values by its maximum over the ranks.
 * They are as for comm_max. */
enum { AGREED_VALUES = 8 };
skl_status comm_agree_max(comm *group, skl_status status, uint64_t *values, int count);

/* Collective. An agreement: SKL_OK if no rank has a failure, given here or deferred. A deferred one
 * is reported first, since it came first, and among equals that of the lowest rank. */
static inline skl_status comm_agree(comm *group, skl_status status)
{
    skl_status agreed = comm_agree_max(group, status, NULL, 0);
    /* `agreed` is a failure whenever `status` is. This says so to the compiler, which would
     * otherwise warn that the caller uses the results of a failed step. */
    return agreed != SKL_OK ? agreed : status;
}

/* An agreement in two halves, for a caller that can carry a word from each rank in a collective
 * that it makes anyway. comm_vote gives this rank's word, which is 0 if it has no failure. Given
 * the largest of all ranks' votes, comm_conclude returns what comm_agree would. It communicates
 * only if there was a failure. */
uint64_t comm_vote(const comm *group, skl_status status);
skl_status comm_conclude(comm *group, uint64_t largest_vote);

/* Local. Defers this rank's failure in the named public call, unless it has deferred one of its own
 * already. */
void comm_defer(comm *group, skl_status status, const char *call);

/* Local. Defers the failure of another rank, of which this one has only seen the vote. */
void comm_defer_foreign(comm *group, uint64_t vote);

/* Local. Returns the deferred failure with its message, and leaves it deferred. */
skl_status comm_deferred(const comm *group);

/* Collective. Fails on all ranks, naming two that differ, unless all give the same text. */
skl_status comm_check_same(comm *group, const char *description);

#endif
