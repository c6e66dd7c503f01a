/* A context: its ranks, their devices, and the objects that live in it. */
#ifndef CONTEXT_CONTEXT_H
#define CONTEXT_CONTEXT_H

#include "base/options.h"
#include "comm/collective.h"
#include "device/device.h"
#include "placement/placement.h"
#include "transport/transport.h"

/* A link in the context's list of the objects that it owns, such as vectors and functions.
 * skl_finalize destroys those that are still in the list, the latest first. `destroy` frees the
 * object's own memory and touches no other object. */
typedef struct owned {
    struct owned *earlier, *later;
    void (*destroy)(struct owned *);
} owned;

struct skl_context {
    comm comm;
    options options;
    monitor monitor;

    /* The error modes, which call.h explains. Ranks may have different ones. */
    bool aborts; /* this rank has errors=abort */
    bool all_ranks_abort;
    bool some_rank_returns; /* some rank has errors=return, so all make that mode's agreements */
    void *reserve; /* host memory to free in a shortage: see RETRY_WITH_RESERVE in call.h */

    /* These options are the same on all ranks. */
    bool checks;
    size_t chunk;

    placement *placement;
    device *devices; /* this rank's */
    int local_count;

    /* Devices are numbered over all ranks, in rank order. */
    int device_count;
    int first_device;                 /* the number of devices[0] */
    struct cuts ranks;                /* the devices' numbers, with a part for each rank */
    uint64_t *allocation_limits;      /* LIMIT_ALLOCATION of each device, by its number */
    uint64_t min_limits[LIMIT_COUNT]; /* the minimum of each limit over all devices */
    transport transport;              /* zeroed if the job has one device */
    bool serves_cuda;                 /* skl_cuda_init has succeeded */

    owned *latest;   /* the end of the list of owned objects */
    uint64_t serial; /* numbers the handles, alike on all ranks, so that check=on can name them */

    /* Higher layers make these when they first need them, and add them to the owned objects. */
    struct type_registry *types;
    struct plan_cache *plans;
};

/* Adds an object to the list, or takes it out without destroying it. */
void context_own(skl_context *context, owned *object, void (*destroy)(owned *));
void context_disown(skl_context *context, owned *object);

/* Allocates the reserve if it is missing. A context with one rank or with errors=abort needs none,
 * since it never goes on after a failure. */
enum { RESERVE_BYTES = 4 << 20 };
skl_status context_keep_reserve(skl_context *context);

/* The rank that drives a device. */
int context_rank_of(const skl_context *context, int device_number);

/* Waits for all of this rank's devices, even if one fails. */
skl_status context_finish(skl_context *context);

/* Prints the thread's message and ends the job if the context has errors=abort. For an error that
 * belongs to no context, pass NULL. The job then ends only if the process has registered contexts,
 * and all of them have errors=abort. */
void context_abort_if_asked(const skl_context *context);
void context_register(const skl_context *context);
void context_unregister(const skl_context *context);

#endif
