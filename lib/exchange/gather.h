/* Gives every rank's host a few values from all ranks, in one collective that also carries their
 * statuses. */
#ifndef EXCHANGE_GATHER_H
#define EXCHANGE_GATHER_H

#include "context/call.h"

typedef struct {
    api_call *call;
    const struct cuts *cuts; /* which device has which values; NULL for one value each */
    range wanted;            /* with cuts: the values to gather */
    size_t size;             /* of a value */

    /* Under errors=defer, only reduce, read and wait report a failure. In any other call, the ranks
     * learn that the values are missing, and the failure stays deferred. */
    bool reports;

    char *values; /* set by gather_begin */
} gather;

/* Returns where this rank is to put its own values; NULL if it has failed. */
void *gather_begin(gather *gathering);

/* Collective, unless the call has stopped. Returns all values, in order, for the caller to free.
 * That is NULL on all ranks if any has failed. */
void *gather_end(gather *gathering);

#endif
