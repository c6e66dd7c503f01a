/* Batches of rays on the devices: sorting them, and projecting them forward and back. */
#ifndef PET_BATCH_H
#define PET_BATCH_H

#include "pet/model.h"

/* Each device's own rays, and the windows through which the tiled projectors take them. */
typedef struct {
    uint64_t capacity; /* slots on each device; those without a ray hold a miss */
    skl_vector *rays, *windows;
} batch;

/* What projecting a batch needs besides. It takes on the capacity of each batch that it meets. */
typedef struct {
    uint64_t capacity;
    skl_vector *slots;        /* an index view; slot i of a device is i mod capacity */
    skl_vector *partial_sums; /* [segment][slot] */
    skl_vector *amounts;      /* what batch_back spreads, for each slot */
} workspace;

/* Device memory for each slot of a batch, and for each slot of the one that is being sorted or
 * projected. Dealing by place takes three more copies of a ray and its key. */
enum {
    BATCH_BYTES = sizeof(skl_pet_ray) + 1,
    WORK_BYTES = sizeof(skl_pet_ray) + 3 * sizeof(uint32_t[2]) + (MAX_SEGMENTS + 1) * sizeof(float),
    DEALING_BYTES = 3 * (sizeof(skl_pet_ray) + sizeof(uint64_t))
};

/* The least capacity that holds that many rays, and the greatest that is possible. */
uint64_t batch_capacity(const device_set *devices, uint64_t rays);
uint64_t batch_capacity_limit(const device_set *devices);

/* Both may be destroyed when zeroed, or after a failure. A new batch is all misses. */
skl_status batch_create(skl_pet_model *model, uint64_t rays, batch *created);
void batch_destroy(batch *self);
skl_status workspace_fit(skl_pet_model *model, const batch *rays, workspace *work);
void workspace_destroy(workspace *work);

/* Fills `count` slots of each device, from first_slot, with its part of a block vector of rays. It
 * takes those whose global index is `residue` mod stride, without the first `skipped` of them, and
 * misses where they run out. */
typedef struct {
    uint64_t residue, stride, skipped;
    uint64_t first_slot, count;
} deal;
skl_status batch_deal(skl_pet_model *model, skl_vector *rays, deal chosen, const batch *self);

/* Sorts each device's rays, which changes no result but the speed. With across_devices it first
 * moves neighbouring rays to the same device. Otherwise tickets, unless NULL, becomes a new vector
 * of uint2 whose y is the slot in which each ray was before. */
skl_status batch_sort(skl_pet_model *model, int form, bool across_devices, batch *self,
                      skl_vector **tickets);

/* Must follow any change to the rays. */
skl_status batch_find_windows(skl_pet_model *model, const batch *self);

/* Leaves each ray's projection of the SKL_COPY image in the workspace's partial_sums. */
skl_status batch_forward(skl_pet_model *model, const batch *self, skl_vector *image,
                         const workspace *work);

/* Adds the workspace's amounts along the rays to the model's sums, which are SKL_REDUCE. */
skl_status batch_back(skl_pet_model *model, int form, const batch *self, const workspace *work);

#endif
