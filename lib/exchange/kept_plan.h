/* A kept plan is a finished plan together with the arrays that running it needs. It can be run any
 * number of times without allocating, so a rank cannot drop out of an exchange for want of host
 * memory. The context has a cache of the kept plans that were used most recently. */
#ifndef EXCHANGE_KEPT_PLAN_H
#define EXCHANGE_KEPT_PLAN_H

#include "context/call.h"
#include "layout/plan.h"

/* What a stream carries in one round. */
typedef struct {
    const stream *stream;
    range positions; /* in the stream; empty once it has ended */
    size_t bytes;
    transport_kind kind;
    int local;            /* the device at this end, counted from this rank's first */
    int rank;             /* at the other end */
    arena *box;           /* where this rank puts it, or finds it */
    uint64_t offset;      /* in the box, in bytes */
    bool reuses_previous; /* it shares the bytes of the parcel before it, and is not packed */
} parcel;

/* A parcel that has reached a device's memory, or memory that its kernels can read. */
typedef struct {
    int sender;
    buffer in;
    uint64_t offset; /* in bytes, and aligned for any element */
} arrival;

/* A collective's table has three columns, each with an entry for every rank: MPI's counts, MPI's
 * offsets, and the bytes that have been placed so far. */
enum { TABLE_COLUMNS = 3 };

typedef struct {
    plan plan;
    parcel *parcels[SLOTS][DIRECTIONS]; /* one for each stream */
    int *tables[SLOTS][DIRECTIONS];     /* only if the plan is collective */
    arrival *arrivals;                  /* one for each stream that is received */
    uint64_t *votes;                    /* likewise */
    pending in_flight;                  /* the MPI requests of one round */
} kept_plan;

/* Fills in a plan that has only `own` set. */
typedef skl_status plan_maker(const void *subject, plan *made);

/* None of these communicates. A plan is returned even if this rank has failed, since the others
 * count on its messages; it is NULL only if the call has stopped. */

/* For a plan that its caller keeps, or uses once. kept_plan_destroy accepts NULL. */
kept_plan *kept_plan_create(api_call *call, plan_maker *make, const void *subject);
void kept_plan_destroy(kept_plan *destroyed);

/* Looks in the context's cache for a plan with this maker and key, and makes one if there is none.
 * The key must cover all that the maker reads of the subject. The cache owns the plan, and may
 * destroy it at the next call of kept_plan_find. */
kept_plan *kept_plan_find(api_call *call, plan_maker *make, const void *subject, digest key);

#endif
