/* The one way by which elements move between devices: halos, redistribution, merging, all-pairs and
 * sort each make a plan, and run it here.
 *
 *     exchange moving = {.call = call, .kept = kept, .size = ..., .source = ..., .target = ...};
 *     exchange_begin(&moving);
 *     ... queue kernels that neither write the source nor use the target ...
 *     exchange_end(&moving);
 *
 * A rank talks only to those that it shares a stream with, and makes no agreement. If it has
 * failed, it leaves its devices alone but still sends and takes every message, so that nobody waits
 * for it. Its neighbours then get undefined elements, and the call's error mode says when they hear
 * of it. A context runs one exchange at a time. */
#ifndef EXCHANGE_EXCHANGE_H
#define EXCHANGE_EXCHANGE_H

#include "device/launch.h"
#include "exchange/kept_plan.h"

/* Where the plan's offset 0 is on one of this rank's devices. Not called once the rank has failed.
 */
typedef place place_function(const void *subject, int local);

/* Queues work on what several senders have sent for the same elements. The arrivals are in the
 * order of their senders, and may be read by what is queued now. */
typedef skl_status fold_function(const void *subject, int local, range elements,
                                 const arrival *arrivals, size_t count);

/* One of several vectors whose elements travel together. The place functions get its subject. */
typedef struct {
    size_t size;
    const void *subject;
} exchange_field;

typedef struct {
    api_call *call;
    kept_plan *kept; /* may be NULL if the call has stopped */
    size_t size;     /* of an element */
    const void *subject;
    place_function *source;

    /* Optional, in place of `subject`, for a target and a plan of ranges that keeps none on their
     * device. `size` is then the sum of theirs. A parcel has one field's elements after another's.
     */
    const exchange_field *fields;
    size_t field_count;

    /* One of these two. To be folded, all streams to a device must have the same ranges. */
    place_function *target;
    fold_function *fold;
    const buffer *scratch; /* for a fold: one for each device, of exchange_scratch_bytes */

    /* Arrivals go to the target beside the kernels that were queued since exchange_begin. */
    bool overlaps;

    /* Set by exchange_begin; the first two by exchange_choose_rounds too. */
    uint64_t quota, rounds; /* a stream carries `quota` elements in a round */
    int first_slot;
} exchange;

/* Has the same outcome on all ranks. A caller needs it only to size its buffers. */
skl_status exchange_choose_rounds(exchange *moving);

/* The room that a device needs for arrivals that its kernels cannot read where they are. */
size_t exchange_scratch_bytes(const exchange *moving, int local);

/* Queues the packing of the first round, and the copies of what stays on its device. */
void exchange_begin(exchange *moving);

/* Returns when the last unpacking has been queued. Work that is queued later finds all in place. */
void exchange_end(exchange *moving);

/* After an exchange that no agreement follows. With errors=return, a rank that has failed or has
 * heard of a failure tells the ranks that it has sent to. They keep that as a deferred failure, so
 * that no acquire gives them undefined elements without a word. */
void exchange_warn_receivers(const exchange *moved);

static inline void exchange_run(exchange *moving)
{
    exchange_begin(moving);
    exchange_end(moving);
}

#endif
