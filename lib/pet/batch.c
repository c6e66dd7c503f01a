#include "pet/batch.h"

#include <assert.h>

uint64_t batch_capacity(const device_set *devices, uint64_t rays)
{
    return divide_up(max_of(rays, 1), devices->group_rays) * devices->group_rays;
}

uint64_t batch_capacity_limit(const device_set *devices)
{
    /* A sort key must hold the number of any run of rays that order.c sorts. With tiles, the
     * shortest runs are single groups. */
    uint64_t sortable = devices->tiled ? devices->group_rays << (32 - FEATURE_KEY_BITS) : 1 << 28;
    uint64_t groups = devices->allocation / sizeof(skl_pet_ray) / devices->group_rays;
    return min_of(groups * devices->group_rays, sortable);
}

/* The tiled kernels have a work-group for each segment of each group of rays. */
static uint64_t work_groups(const skl_pet_model *model, const batch *self)
{
    assert(self->capacity % model->devices.group_rays == 0);
    return self->capacity / model->devices.group_rays * model->devices.segments;
}

skl_status batch_create(skl_pet_model *model, uint64_t rays, batch *created)
{
    *created = (batch){.capacity = batch_capacity(&model->devices, rays)};
    RETURN_IF_ERROR(skl_vector_create_per_device(model->context, "skl_pet_ray", created->capacity,
                                                 &created->rays));
    if (!model->devices.tiled)
        return SKL_OK;
    return skl_vector_create_per_device(model->context, "int8", work_groups(model, created) * 3,
                                        &created->boxes);
}

void batch_destroy(batch *self)
{
    discard(&self->rays);
    discard(&self->boxes);
}

skl_status workspace_fit(skl_pet_model *model, const batch *rays, workspace *work)
{
    if (work->capacity == rays->capacity)
        return SKL_OK;
    workspace_destroy(work);
    RETURN_IF_ERROR(skl_index_view(model->context, skl_vector_length(rays->rays), &work->slots));
    RETURN_IF_ERROR(skl_vector_create_per_device(
        model->context, "float", model->devices.segments * rays->capacity, &work->partial_sums));
    RETURN_IF_ERROR(skl_vector_create_like(rays->rays, "float", &work->coefficients));
    work->capacity = rays->capacity;
    return SKL_OK;
}

void workspace_destroy(workspace *work)
{
    discard(&work->slots);
    discard(&work->partial_sums);
    discard(&work->coefficients);
    work->capacity = 0;
}

skl_status batch_select(skl_pet_model *model, skl_vector *rays, ray_selection chosen,
                        const batch *self)
{
    assert(chosen.residue < chosen.stride);
    assert(chosen.first_slot + chosen.count <= self->capacity);
    return kernel_launch(
        &model->kernels, SELECT_RAYS, 0, chosen.count, 1, model->devices.small_group,
        SKL_ARGS(skl_own(rays), skl_own_first(rays), skl_own_count(rays), skl_uint(chosen.residue),
                 skl_uint(chosen.stride), skl_uint(chosen.skipped), skl_uint(chosen.count),
                 skl_own(self->rays), skl_uint(chosen.first_slot)));
}

skl_status batch_find_boxes(skl_pet_model *model, const batch *self)
{
    if (!model->devices.tiled)
        return SKL_OK;
    size_t group = min_of(model->devices.forward_group, 256);
    return kernel_launch(
        &model->kernels, FIND_BOXES, 0, work_groups(model, self) * group, 1, group,
        SKL_ARGS(skl_own(self->rays), BY_VALUE(model->size), skl_own(self->boxes)));
}

static skl_status launch_tiles(skl_pet_model *model, kernel_name name, int weighting,
                               const batch *self, const skl_arg *args)
{
    size_t group = source_group_size(&model->devices, name);
    return kernel_launch(&model->kernels, name, weighting, work_groups(model, self) * group, 1,
                         group, args);
}

skl_status batch_forward(skl_pet_model *model, const batch *self, skl_vector *image,
                         const workspace *work)
{
    assert(work->capacity == self->capacity);
    int weighting = model->grid.weighting;
    if (model->devices.tiled)
        return launch_tiles(model, FORWARD_TILES, weighting, self,
                            SKL_ARGS(skl_own(self->rays), skl_own(self->boxes),
                                     BY_VALUE(model->size), skl_whole(image),
                                     skl_own(work->partial_sums)));
    return kernel_launch(&model->kernels, FORWARD_LOOPS, weighting, self->capacity,
                         model->devices.segments, model->devices.small_group,
                         SKL_ARGS(skl_own(self->rays), BY_VALUE(model->size), skl_whole(image),
                                  skl_own(work->partial_sums)));
}

/* The planes that a work-item of the loops owns. More would outgrow a core's cache, and with fewer
 * the rays would be read too often. */
enum { SLAB_PLANES = 24 };

skl_status batch_back(skl_pet_model *model, int weighting, const batch *self, const workspace *work)
{
    assert(work->capacity == self->capacity);
    if (model->devices.tiled)
        return launch_tiles(model, BACK_TILES, weighting, self,
                            SKL_ARGS(skl_own(self->rays), skl_own(self->boxes),
                                     skl_own(work->coefficients), BY_VALUE(model->size),
                                     skl_whole(model->sums)));
    uint64_t cores = model->devices.compute_units;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t planes = (uint64_t)model->size[axis];
        uint64_t slabs = min_of(divide_up(planes, SLAB_PLANES * cores) * cores, planes);
        RETURN_IF_ERROR(kernel_launch(&model->kernels, BACK_LOOPS, weighting, slabs, 1, 1,
                                      SKL_ARGS(skl_own(self->rays), skl_own(work->coefficients),
                                               skl_uint(self->capacity), skl_int(axis),
                                               BY_VALUE(model->size), skl_whole(model->sums))));
    }
    return SKL_OK;
}
