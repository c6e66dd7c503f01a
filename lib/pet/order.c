/* Sorts a batch, so that rays which are projected together touch the same voxels.
 *
 * Rays are large, so what is sorted is an entry for each: a key and the ray's slot. The first sort
 * orders all entries by one feature of their rays. Each later one cuts that order into runs, and
 * orders each run by another feature. The rays themselves move once, at the end. No order can make
 * a result wrong: a poor one only gives large bounding boxes. */
#include "pet/batch.h"

#include <assert.h>
#include <math.h>

typedef struct {
    skl_pet_model *model;
    batch *rays;
    skl_vector *slots, *entries;
} sorting;

/* Sorts each run of that many entries by a feature. A run of 0 makes new entries, and sorts them
 * all. */
static skl_status sort_runs(const sorting *job, int feature, uint64_t run)
{
    assert(run == 0 || divide_up(job->rays->capacity, run) <= 1u << (32 - FEATURE_KEY_BITS));
    skl_function *key;
    RETURN_IF_ERROR(
        kernel_zip(&job->model->kernels, NEXT_SORT_ENTRY, job->entries, job->slots,
                   SKL_ARGS(skl_own(job->rays->rays), skl_own_first(job->rays->rays),
                            BY_VALUE(job->model->size), skl_int(feature), skl_uint(run)),
                   job->entries));
    RETURN_IF_ERROR(kernel_get(&job->model->kernels, KEY_OF_ENTRY, 0, &key));
    return skl_sort_own(key, job->entries, NULL, job->entries);
}

/* If each of n devices had a random n-th of the rays, its groups would be spread n times as thinly,
 * and need larger boxes for the same work. So the rays are sorted across all devices, by the
 * position that strips are cut by. Each device's groups are then as tight as a single device's
 * would be. */
static skl_status sort_across_devices(const sorting *job)
{
    skl_function *key;
    RETURN_IF_ERROR(kernel_get(&job->model->kernels, POSITION_KEY, 0, &key));
    return skl_sort(key, job->rays->rays, SKL_ARGS(BY_VALUE(job->model->size)), job->rays->rays);
}

/* A group's box is as wide as its strip in the middle plane, and widens towards the ends with the
 * spread of its slopes. With s groups in a strip, the first goes as side * s / groups, and the
 * second as planes / s. Their sum is least where s goes as the root below; the factor of a half
 * was found by timing. Nearly all rays have x or y as their main axis. */
static uint64_t groups_in_strip(const skl_pet_model *model, uint64_t groups)
{
    double planes = fmax(model->size[0], model->size[1]), side = fmax(planes, model->size[2]);
    return (uint64_t)lround(ceil(sqrt((double)groups * planes / side) / 2));
}

/* Cuts the rays into strips by where they cross the middle plane, and each strip into groups by
 * slope. All cuts are by count, so they adapt to the data. */
static skl_status sort_for_tiles(const sorting *job, int weighting, bool across_devices)
{
    const device_set *devices = &job->model->devices;
    uint64_t group = devices->group_rays, groups = job->rays->capacity / group;
    if (across_devices) {
        RETURN_IF_ERROR(sort_across_devices(job));
        groups *= devices->count;
    }
    RETURN_IF_ERROR(sort_runs(job, BY_POSITION, 0));
    RETURN_IF_ERROR(sort_runs(job, BY_SLOPE, groups_in_strip(job->model, groups) * group));
    /* With time of flight a ray touches few planes. Neighbouring work-items should be busy in the
     * same ones. */
    return weighting & WEIGHTING_TOF ? sort_runs(job, BY_MIDDLE, group) : SKL_OK;
}

/* Rays that follow each other should share cache lines. */
static skl_status sort_for_loops(const sorting *job)
{
    uint64_t run = (uint64_t)lround(ceil(pow((double)job->rays->capacity, 0.75)));
    RETURN_IF_ERROR(sort_runs(job, BY_POSITION, 0));
    return sort_runs(job, BY_SLOPE, run);
}

static skl_status sort(sorting *job, int weighting, bool across_devices)
{
    skl_pet_model *model = job->model;
    skl_vector **rays = &job->rays->rays, *sorted;
    RETURN_IF_ERROR(skl_index_view(model->context, skl_vector_length(*rays), &job->slots));
    RETURN_IF_ERROR(skl_vector_create_like(*rays, "uint2", &job->entries));
    RETURN_IF_ERROR(model->devices.tiled ? sort_for_tiles(job, weighting, across_devices)
                                         : sort_for_loops(job));

    RETURN_IF_ERROR(skl_vector_create_like(*rays, "skl_pet_ray", &sorted));
    skl_status status =
        kernel_map(&model->kernels, RAY_OF_ENTRY, job->entries, SKL_ARGS(skl_own(*rays)), sorted);
    discard(rays);
    *rays = sorted;
    return status;
}

skl_status batch_sort(skl_pet_model *model, int weighting, bool across_devices, batch *self,
                      skl_vector **permutation)
{
    assert(!(across_devices && permutation));
    /* The order within a single group does not change its box. */
    if (self->capacity == model->devices.group_rays && !permutation)
        return SKL_OK;
    sorting job = {.model = model, .rays = self};
    skl_status status = sort(&job, weighting, across_devices);
    discard(&job.slots);
    if (permutation)
        *permutation = job.entries;
    else
        discard(&job.entries);
    return status;
}
