/* One exchange: what its caller asks for, and how it is divided into rounds. exchange.h runs it. */
#ifndef EXCHANGE_STATE_H
#define EXCHANGE_STATE_H

#include "device/launch.h"
#include "exchange/kept_plan.h"

/* Returns the buffer, and the element in it, from which the plan's offsets count on one of this
 * rank's devices. It is not called once the rank has failed, when the buffer may not exist. */
typedef place place_function(const void *subject, int local);

/* Queues kernels that combine what several senders have sent for the same elements. The arrivals
 * are in the order of their senders. Only the commands that this call queues may read them. */
typedef skl_status fold_function(const void *subject, int local, range elements,
                                 const arrival *arrivals, size_t count);

/* One of several vectors whose elements travel together. The place functions get its subject. */
typedef struct {
    size_t size;
    const void *subject;
} exchange_field;

typedef struct {
    api_call *call;
    kept_plan *kept;     /* may be NULL if the call has stopped */
    size_t size;         /* of an element */
    const void *subject; /* is passed to the functions below */
    place_function *source;

    /* Optional: several vectors that travel by the same plan, in the same messages. They replace
     * `subject`, and `size` is the sum of their sizes. A parcel holds all its elements of the first
     * field, then those of the second, and so on. Fields need a target, and no self-copies. */
    const exchange_field *fields;
    size_t field_count;

    /* Set exactly one of these two: arrivals are either copied to the target, or folded. For a
     * fold, all streams to one device must have the same pieces. */
    place_function *target;
    fold_function *fold;
    const buffer *scratch; /* for a fold: one for each device, of exchange_scratch_bytes */

    /* Unpack on the devices' second queues, so that the copies to the target run at the same time
     * as the kernels that the caller queues between exchange_begin and exchange_end. */
    bool overlaps;

    /* Set by exchange_begin; the first two by exchange_choose_rounds too. */
    uint64_t round_length; /* how many elements of each stream a round carries, on all ranks */
    uint64_t rounds;       /* on this rank; others may need more or fewer */
    int first_slot;        /* the slot of round 0 */
} exchange;

static inline transport *exchange_transports(const exchange *moving)
{
    return &moving->call->context->transport;
}

#endif
