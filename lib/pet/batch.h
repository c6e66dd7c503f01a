/* Batches of rays on the devices: sorting them, and projecting them forward and back.
 *
 * A batch has the same number of places for rays, its slots, on every device. Each device projects
 * its own rays through the whole image, so nothing here communicates but a sort across devices. A
 * GPU uses the tiled projectors of kernels/pet/tile.cl, and a CPU plain loops. */
#ifndef PET_BATCH_H
#define PET_BATCH_H

#include "pet/model.h"

typedef struct {
    uint64_t capacity; /* slots on each device; those without a ray hold a miss */
    skl_vector *rays;
    skl_vector *boxes; /* for tiles alone: a bounding_box for each [group][segment][main axis] */
} batch;

/* Something to be done with each of several batches. */
typedef struct {
    skl_status (*visit)(void *state, const batch *rays);
    void *state;
} batch_visitor;

/* The temporary vectors for projecting a batch. One workspace serves many batches in turn. */
typedef struct {
    uint64_t capacity;
    skl_vector *slots;        /* an index view over all devices' slots */
    skl_vector *partial_sums; /* [segment][slot] */
    skl_vector *coefficients; /* for each slot, what batch_back adds to a voxel of weight 1 */
} workspace;

/* Device memory for each slot. Every batch takes BATCH_BYTES, for the ray and its part of the
 * boxes. The one that is being sorted or projected takes WORK_BYTES more, for a second ray, the
 * sort's entries and the workspace. Sorting across devices takes three more copies of a ray and its
 * key. */
enum {
    BATCH_BYTES = sizeof(skl_pet_ray) + 1,
    WORK_BYTES = sizeof(skl_pet_ray) + 3 * sizeof(uint32_t[2]) + (MAX_SEGMENTS + 1) * sizeof(float),
    GLOBAL_SORT_BYTES = 3 * (sizeof(skl_pet_ray) + sizeof(uint64_t))
};

/* The smallest capacity that holds that many rays, and the largest that is possible. */
uint64_t batch_capacity(const device_set *devices, uint64_t rays);
uint64_t batch_capacity_limit(const device_set *devices);

/* Cuts that many rays into the fewest batches of at most `limit`, and gives their even size. */
static inline uint64_t even_batch_size(uint64_t rays, uint64_t limit)
{
    return divide_up(rays, divide_up(rays, limit));
}

/* Both may be destroyed when zeroed, or after a failure. A new batch is all misses. */
skl_status batch_create(skl_pet_model *model, uint64_t rays, batch *created);
void batch_destroy(batch *self);
skl_status workspace_fit(skl_pet_model *model, const batch *rays, workspace *work);
void workspace_destroy(workspace *work);

/* Each device copies from its own part of a block vector of rays into its slots of the batch. It
 * takes the rays whose global index is `residue` mod stride, leaves out the first `skipped` of
 * those, and fills `count` slots from first_slot on. Where the rays run out, it writes misses. */
typedef struct {
    uint64_t residue, stride, skipped;
    uint64_t first_slot, count;
} ray_selection;
skl_status batch_select(skl_pet_model *model, skl_vector *rays, ray_selection chosen,
                        const batch *self);

/* Sorts each device's rays, which changes the speed of projection and none of its results. With
 * across_devices, it first moves neighbouring rays to the same device. Otherwise `permutation`,
 * unless NULL, becomes a new vector of uint2, whose y is the slot in which each ray was before. */
skl_status batch_sort(skl_pet_model *model, int weighting, bool across_devices, batch *self,
                      skl_vector **permutation);

/* Must follow any change to the rays. */
skl_status batch_find_boxes(skl_pet_model *model, const batch *self);

/* Leaves each ray's projection of the SKL_COPY image in the workspace's partial_sums. */
skl_status batch_forward(skl_pet_model *model, const batch *self, skl_vector *image,
                         const workspace *work);

/* Back-projects the workspace's coefficients along the rays, and adds the result to the model's
 * sums, which are SKL_REDUCE. */
skl_status batch_back(skl_pet_model *model, int weighting, const batch *self,
                      const workspace *work);

#endif
