/* An all-gather of a few values between the hosts: every rank gets the values of all ranks. The
 * same collective tells whether any rank has failed. */
#ifndef EXCHANGE_ALL_GATHER_H
#define EXCHANGE_ALL_GATHER_H

#include "context/call.h"

typedef struct {
    api_call *call;
    const struct cuts *cuts; /* which device has which values; NULL for one value each */
    range wanted;            /* with cuts: the values to gather */
    size_t size;             /* of a value */

    /* Whether another rank's failure stops this call even under errors=defer, as it does in reduce,
     * read and wait. If not, all_gather_end still returns NULL, but the failure stays deferred. */
    bool reports;

    char *values; /* set by all_gather_begin */
} all_gather;

/* Returns where this rank is to put its own values; NULL if it has failed. */
void *all_gather_begin(all_gather *gathering);

/* Collective, unless the call has stopped. Returns all values, in order, for the caller to free.
 * That is NULL on all ranks if any has failed. */
void *all_gather_end(all_gather *gathering);

#endif
