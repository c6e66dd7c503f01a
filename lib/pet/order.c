/* Sorting a batch, so that rays which are projected together touch the same voxels.
 *
 * Rays are large, so what is sorted is a ticket for each: a key and the ray's slot. Each round
 * orders the tickets by one feature of their rays, within runs that the round before has made. The
 * rays themselves move once, at the end. */
#include "pet/batch.h"

#include <math.h>

typedef struct {
    skl_pet_model *model;
    batch *rays;
    skl_vector *slots, *tickets;
} sorting;

/* Sorts each run of that many tickets by a feature; a run of 0 starts anew, with all of them. */
static skl_status sort_runs(const sorting *job, int feature, uint64_t run)
{
    skl_function *key;
    RETURN_IF_ERROR(
        kernel_zip(job->model, NEXT_TICKET, job->tickets, job->slots,
                   SKL_ARGS(skl_own(job->rays->rays), skl_own_first(job->rays->rays),
                            BY_VALUE(job->model->size), skl_int(feature), skl_uint(run)),
                   job->tickets));
    RETURN_IF_ERROR(kernel_get(job->model, TICKET_KEY, 0, &key));
    return skl_sort_own(key, job->tickets, NULL, job->tickets);
}

/* A device with every n-th ray would have groups that are spread n times as thinly, and larger
 * windows for the same work. So all rays are sorted across the devices, by the key that strips are
 * cut by, and each device gets the very groups that a single one would have made of its share. */
static skl_status deal_by_place(const sorting *job)
{
    skl_function *key;
    RETURN_IF_ERROR(kernel_get(job->model, PLACE_KEY, 0, &key));
    return skl_sort(key, job->rays->rays, SKL_ARGS(BY_VALUE(job->model->size)), job->rays->rays);
}

/* Cuts the rays into strips by where they cross the middle plane, and each strip into groups by
 * slope. Cutting by count fits the groups to the data, and this strip length makes them about as
 * narrow in the middle as at the ends. */
static skl_status sort_for_tiles(const sorting *job, int form, bool across_devices)
{
    const device_set *devices = &job->model->devices;
    uint64_t group = devices->group_rays, groups = job->rays->capacity / group;
    if (across_devices) {
        RETURN_IF_ERROR(deal_by_place(job));
        groups *= devices->count;
    }
    uint64_t strip = (uint64_t)lround(ceil(sqrt((double)groups) / 2));
    RETURN_IF_ERROR(sort_runs(job, BY_PLACE, 0));
    RETURN_IF_ERROR(sort_runs(job, BY_SLOPE, strip * group));
    /* Neighbouring work-items should be busy in the same planes. */
    return form & FORM_TOF ? sort_runs(job, BY_MIDDLE, group) : SKL_OK;
}

/* Rays that follow each other should share cache lines. */
static skl_status sort_for_loops(const sorting *job)
{
    uint64_t run = (uint64_t)lround(ceil(pow((double)job->rays->capacity, 0.75)));
    RETURN_IF_ERROR(sort_runs(job, BY_PLACE, 0));
    return sort_runs(job, BY_SLOPE, run);
}

static skl_status sort(sorting *job, int form, bool across_devices)
{
    skl_pet_model *model = job->model;
    skl_vector **rays = &job->rays->rays, *sorted;
    RETURN_IF_ERROR(skl_index_view(model->context, skl_vector_length(*rays), &job->slots));
    RETURN_IF_ERROR(skl_vector_create_like(*rays, "uint2", &job->tickets));
    RETURN_IF_ERROR(model->devices.tiled ? sort_for_tiles(job, form, across_devices)
                                         : sort_for_loops(job));

    RETURN_IF_ERROR(skl_vector_create_like(*rays, "skl_pet_ray", &sorted));
    skl_status status =
        kernel_map(model, RAY_OF_TICKET, job->tickets, SKL_ARGS(skl_own(*rays)), sorted);
    discard(rays);
    *rays = sorted;
    return status;
}

skl_status batch_sort(skl_pet_model *model, int form, bool across_devices, batch *self,
                      skl_vector **tickets)
{
    if (self->capacity == model->devices.group_rays && !tickets)
        return SKL_OK;
    sorting job = {.model = model, .rays = self};
    skl_status status = sort(&job, form, across_devices);
    discard(&job.slots);
    if (tickets)
        *tickets = job.tickets;
    else
        discard(&job.tickets);
    return status;
}
