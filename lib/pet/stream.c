/* Each update sees all events again. The rays of its subset are gathered in a single batch, which
 * is sorted and projected whenever it is full, and once more at the end.
 *
 * The image has the same bits as with resident events: a ray's contribution does not depend on the
 * other rays of its batch, and contributions are added as integers. Every device fills the same
 * number of slots, with misses where it has fewer rays, so all ranks project at the same time. */
#include "pet/stream.h"

#include <assert.h>

/* Denser batches project faster, but each must be gathered before the devices can start on it. */
enum { STREAM_BATCH = 1 << 23 };

skl_status stream_create(event_stream *self, uint64_t count, uint32_t subsets, uint64_t budget)
{
    assert(subsets > 0 && count >= subsets);
    const device_set *devices = &self->model->devices;
    uint64_t limit = min_of(budget / (BATCH_BYTES + WORK_BYTES),
                            min_of(STREAM_BATCH, batch_capacity_limit(devices)));
    limit = max_of(limit / devices->group_rays, 1) * devices->group_rays;
    /* Each chunk may leave a slot empty, so a little more than the subset's share is asked for. */
    uint64_t rays = divide_up(count, subsets * devices->count);
    rays += rays / 256;
    return batch_create(self->model, even_batch_size(rays, limit), &self->rays);
}

void stream_destroy(event_stream *self)
{
    batch_destroy(&self->rays);
}

static skl_status clear_batch(event_stream *self)
{
    const skl_pet_ray miss = {0};
    self->filled = 0;
    return skl_vector_fill(self->rays.rays, &miss, sizeof miss);
}

static skl_status flush_batch(event_stream *self)
{
    skl_pet_model *model = self->model;
    RETURN_IF_ERROR(batch_sort(model, model->grid.weighting, false, &self->rays, NULL));
    RETURN_IF_ERROR(batch_find_boxes(model, &self->rays));
    RETURN_IF_ERROR(self->visitor->visit(self->visitor->state, &self->rays));
    return clear_batch(self);
}

skl_status stream_begin(event_stream *self, subset_id subset, const batch_visitor *visitor)
{
    self->visitor = visitor;
    self->subset = subset;
    self->seen = 0;
    return clear_batch(self);
}

/* A chunk's rays may fill the batch several times over. */
static skl_status gather_rays(event_stream *self, const chunk *part)
{
    ray_selection chosen = chunk_select(self->model, part, self->subset);
    const uint64_t slots = chosen.count;
    while (chosen.skipped < slots) {
        assert(self->filled < self->rays.capacity);
        chosen.first_slot = self->filled;
        chosen.count = min_of(slots - chosen.skipped, self->rays.capacity - self->filled);
        RETURN_IF_ERROR(batch_select(self->model, part->rays, chosen, &self->rays));
        chosen.skipped += chosen.count;
        self->filled += chosen.count;
        if (self->filled == self->rays.capacity)
            RETURN_IF_ERROR(flush_batch(self));
    }
    return SKL_OK;
}

skl_status stream_add(event_stream *self, skl_vector *events)
{
    if (skl_vector_length(events) == 0)
        return SKL_OK;
    chunk part = {.first = self->seen};
    self->seen += skl_vector_length(events);
    skl_status status = chunk_make_rays(self->model, self->settings, events, self->subset, &part);
    if (status == SKL_OK)
        status = gather_rays(self, &part);
    discard(&part.rays);
    return status;
}

skl_status stream_end(event_stream *self)
{
    return self->filled > 0 ? flush_batch(self) : SKL_OK;
}
