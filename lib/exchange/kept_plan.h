/* A plan with everything that running it needs, so that a run takes no memory on the host. The
 * context keeps the plans that were used last. */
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
    int local;       /* the device at this end, counted from this rank's first */
    int rank;        /* at the other end */
    arena *box;      /* where this rank puts it, or finds it */
    uint64_t offset; /* in the box, in bytes */
    bool is_shared;  /* it is the very bytes of the parcel before it, and is not packed again */
} parcel;

/* A parcel that has reached a device's memory, or memory that its kernels can read. */
typedef struct {
    int sender;
    buffer in;
    uint64_t offset; /* in bytes, and aligned for any element */
} arrival;

typedef struct {
    plan plan;
    parcel *parcels[SLOTS][DIRECTIONS]; /* one for each stream */
    int *tables[SLOTS][DIRECTIONS];     /* a collective's counts and offsets, and scratch */
    arrival *arrivals;                  /* one for each stream that is received */
    uint64_t *votes;                    /* likewise */
    pending travelling;
} kept_plan;

/* Fills in a plan that has only `own` set. */
typedef skl_status plan_maker(const void *subject, plan *made);

/* None of these communicates. A plan is returned even if this rank has failed, since the others
 * count on its messages; it is NULL only if the call has stopped. */

/* For a plan that its caller keeps, or uses once. kept_plan_destroy accepts NULL. */
kept_plan *kept_plan_create(api_call *call, plan_maker *make, const void *subject);
void kept_plan_destroy(kept_plan *destroyed);

/* The plan is made only if the context has none with that maker and key, which stands for the
 * subject. It is borrowed until the next plan is looked for. */
kept_plan *kept_plan_find(api_call *call, plan_maker *make, const void *subject, digest key);

#endif
