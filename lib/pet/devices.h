/* What the context's devices offer, and the kernel shapes that suit them. */
#ifndef PET_DEVICES_H
#define PET_DEVICES_H

#include "pet/internal.h"

enum { MAX_SEGMENTS = 8 };

/* The same on all ranks. */
typedef struct {
    uint64_t count;              /* over all ranks */
    uint64_t memory, allocation; /* what a rank may take of a device: in all, and in one vector */
    bool are_gpus;
    bool are_peers; /* every pair of devices reads each other's memory */
    bool tiled;     /* the projectors work through local memory, and not in plain loops */
    size_t compute_units;
    size_t small_group;               /* work-items, in kernels that share little */
    size_t forward_group, back_group; /* work-items of the tiled projectors */
    size_t group_rays;                /* the rays in a group; a batch is made of whole groups */
    size_t tile_cells;                /* the floats of local memory that a tiled projector uses */
    size_t segments; /* parts of the planes, over which a ray is summed separately */
} device_set;

skl_status devices_describe(skl_context *context, device_set *devices);

#endif
