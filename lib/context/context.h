/* A context: its ranks, their devices, and the objects that live in it. */
#ifndef CONTEXT_CONTEXT_H
#define CONTEXT_CONTEXT_H

#include "base/options.h"
#include "comm/collective.h"
#include "device/device.h"
#include "placement/placement.h"
#include "transport/transport.h"

/* Something that the context destroys at its end, unless it has been disowned by then. The
 * destructor frees the object's own memory and touches no other object. */
typedef struct owned {
    struct owned *earlier, *later;
    void (*destroy)(struct owned *);
} owned;

struct skl_context {
    comm comm;
    options options;
    monitor monitor;
    bool aborts; /* this rank has errors=abort */
    bool all_abort;
    bool confirms; /* some rank has errors=return, so all make the agreements that it promises */
    bool checks;
    size_t chunk;  /* the same on all ranks */
    void *reserve; /* host memory to give up in a shortage: see RETRY_WITH_RESERVE in call.h */

    placement *placement;
    device *devices; /* this rank's */
    int local_count;

    /* Devices are numbered over all ranks, in rank order. */
    int device_count, first_device;
    struct cuts ranks;           /* the devices' numbers, with a part for each rank */
    uint64_t *allocation_limits; /* for each device */
    uint64_t least_limits[LIMIT_COUNT];
    transport transport; /* zeroed if the job has one device */

    owned *latest;
    uint64_t serial; /* numbers the handles, alike on all ranks */

    /* Made when first needed, by the code that uses them, and owned. */
    struct type_registry *types;
    struct plan_cache *plans;
};

void context_own(skl_context *context, owned *object, void (*destroy)(owned *));
void context_disown(skl_context *context, owned *object);

/* Takes the reserve, if the context needs one and lacks it. */
enum { RESERVE_BYTES = 4 << 20 };
skl_status context_keep_reserve(skl_context *context);

/* The rank that drives a device. */
int context_rank_of(const skl_context *context, int device_number);

/* Waits for all of this rank's devices, even if one fails. */
skl_status context_finish(skl_context *context);

/* Whether an error that belongs to no context ends the job: only if every live one would. */
bool context_all_abort(void);

#endif
