#include "pet/chunk.h"

#include <assert.h>

/* The index within the chunk, mod the number of subsets, of the subset's events. */
static uint64_t residue_of(const chunk *self, subset_id wanted)
{
    assert(wanted.index < wanted.count);
    return ((uint64_t)wanted.index + wanted.count - self->first % wanted.count) % wanted.count;
}

skl_status chunk_make_rays(skl_pet_model *model, const skl_pet_osem_settings *settings,
                           skl_vector *events, subset_id wanted, chunk *self)
{
    uint32_t map_count = settings->events_hold_attenuation ? 0 : model->map_count;
    skl_vector *indices;
    RETURN_IF_ERROR(skl_vector_create_like(events, "skl_pet_ray", &self->rays));
    RETURN_IF_ERROR(skl_index_view(model->context, skl_vector_length(events), &indices));
    skl_status status = kernel_zip(
        &model->kernels, map_count ? RAY_OF_ATTENUATED_EVENT : RAY_OF_EVENT, events, indices,
        SKL_ARGS(skl_uint(residue_of(self, wanted)), skl_uint(wanted.count), BY_VALUE(model->grid),
                 skl_whole(model->maps), skl_uint(map_count), skl_whole(model->mu)),
        self->rays);
    discard(&indices);
    RETURN_IF_ERROR(status);
    return skl_vector_balance(self->rays);
}

uint64_t even_share(const skl_pet_model *model, const skl_vector *vector)
{
    return divide_up(skl_vector_length(vector), model->devices.count);
}

uint64_t chunk_slots(const skl_pet_model *model, const chunk *self, uint32_t subsets)
{
    return divide_up(even_share(model, self->rays), subsets);
}

ray_selection chunk_select(const skl_pet_model *model, const chunk *self, subset_id wanted)
{
    return (ray_selection){.residue = residue_of(self, wanted),
                           .stride = wanted.count,
                           .count = chunk_slots(model, self, wanted.count)};
}
