/* Events that do not fit on the devices. For each update the caller replays all of them. The
 * subset's are gathered in a single batch, which is projected whenever it is full. */
#include "pet/events.h"

#include <inttypes.h>

/* Denser batches project faster, but each must be gathered before the devices can start on it. */
enum { STREAM_BATCH = 1 << 23 };

skl_status stream_create(event_list *self)
{
    const device_set *devices = &self->model->devices;
    uint64_t limit = min_of(events_budget(self) / (BATCH_BYTES + WORK_BYTES),
                            min_of(STREAM_BATCH, batch_capacity_limit(devices)));
    limit = max_of(limit / devices->group_rays, 1) * devices->group_rays;
    /* Each chunk may leave a slot empty, so a little more than the subset's share is asked for. */
    uint64_t rays = divide_up(self->count, self->subsets * devices->count);
    rays += rays / 256;
    RETURN_IF_ERROR(ALLOCATE(self->model->context, self->batches, 1));
    self->batch_count = 1;
    return batch_create(self->model, divide_up(rays, divide_up(rays, limit)), self->batches);
}

static skl_status clear_batch(event_list *self)
{
    const skl_pet_ray miss = {0};
    self->replay.filled = 0;
    return skl_vector_fill(self->batches->rays, &miss, sizeof miss);
}

static skl_status project_batch(event_list *self)
{
    const batch_visitor *visitor = self->replay.visitor;
    RETURN_IF_ERROR(batch_sort(self->model, self->model->grid.form, false, self->batches, NULL));
    RETURN_IF_ERROR(batch_find_windows(self->model, self->batches));
    RETURN_IF_ERROR(visitor->visit(visitor->state, self->batches));
    return clear_batch(self);
}

static skl_status pass_chunk(event_list *self, skl_vector *events, chunk *part)
{
    stream *replay = &self->replay;
    deal chosen = {.residue = chunk_residue(self, part, replay->subset), .stride = self->subsets};
    RETURN_IF_ERROR(events_make_rays(self, events, chosen.residue, chosen.stride, &part->rays));
    for (uint64_t slots = chunk_slots(self, part); chosen.skipped < slots;) {
        chosen.first_slot = replay->filled;
        chosen.count = min_of(slots - chosen.skipped, self->batches->capacity - replay->filled);
        RETURN_IF_ERROR(batch_deal(self->model, part->rays, chosen, self->batches));
        chosen.skipped += chosen.count;
        replay->filled += chosen.count;
        if (replay->filled == self->batches->capacity)
            RETURN_IF_ERROR(project_batch(self));
    }
    return SKL_OK;
}

skl_status stream_add(event_list *self, skl_vector *events)
{
    stream *replay = &self->replay;
    double start = MPI_Wtime();
    chunk part = {.first = replay->count};
    replay->count += skl_vector_length(events);
    /* A failure is kept, in case the caller's function does not pass it on. */
    if (replay->status == SKL_OK && skl_vector_length(events) > 0)
        replay->status = pass_chunk(self, events, &part);
    discard(&part.rays);
    self->seconds.replay -= MPI_Wtime() - start;
    return replay->status;
}

static skl_status replay_all(event_list *self)
{
    skl_context *context = self->model->context;
    RETURN_IF_ERROR(clear_batch(self));
    double start = MPI_Wtime();
    skl_status status = self->settings.replay(self->settings.state, self->owner);
    self->seconds.replay += MPI_Wtime() - start;
    RETURN_IF_ERROR(self->replay.status);
    RETURN_IF_ERROR(skl_agree(context, status));
    if (self->replay.count != self->count)
        return FAIL(context, SKL_ERR_STATE,
                    "skl_pet_osem_update: the replay gave %" PRIu64
                    " events, but the list has %" PRIu64,
                    self->replay.count, self->count);
    return self->replay.filled > 0 ? project_batch(self) : SKL_OK;
}

skl_status stream_visit(event_list *self, uint32_t subset, const batch_visitor *visitor)
{
    self->replay = (stream){.visitor = visitor, .subset = subset};
    skl_status status = replay_all(self);
    self->replay.visitor = NULL;
    return status;
}
