/* Events that stay on the devices.
 *
 * The number of subsets is known only when the list ends, so each chunk waits as a vector of rays.
 * Then the chunks are dealt into the subsets' batches. That is done in rounds, each with as many
 * chunks as the free memory can hold a second time, and a round's chunks are freed before the next
 * one starts. Mostly there is a single round, and so a single batch for each subset. */
#include "pet/events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* More rays in a batch make it no faster to project. */
enum { DENSE_BATCH = 1 << 25 };

uint64_t events_budget(const event_list *self)
{
    uint64_t spare = model_spare_memory(self->model);
    return self->settings.event_memory ? min_of(spare, self->settings.event_memory) : spare;
}

skl_status events_make_rays(const event_list *self, skl_vector *events, uint64_t residue,
                            uint64_t stride, skl_vector **rays)
{
    skl_pet_model *model = self->model;
    uint32_t map_count = self->settings.events_hold_attenuation ? 0 : model->map_count;
    skl_vector *indices;
    RETURN_IF_ERROR(skl_vector_create_like(events, "skl_pet_ray", rays));
    RETURN_IF_ERROR(skl_index_view(model->context, skl_vector_length(events), &indices));
    skl_status status =
        kernel_zip(model, map_count ? RAY_OF_ATTENUATED_EVENT : RAY_OF_EVENT, events, indices,
                   SKL_ARGS(skl_uint(residue), skl_uint(stride), BY_VALUE(model->grid),
                            skl_whole(model->maps), skl_uint(map_count), skl_whole(model->mu)),
                   *rays);
    discard(&indices);
    RETURN_IF_ERROR(status);
    return skl_vector_balance(*rays);
}

static uint64_t rays_on_each_device(const event_list *self, const skl_vector *rays)
{
    return divide_up(skl_vector_length(rays), self->model->devices.count);
}

uint64_t chunk_slots(const event_list *self, const chunk *part)
{
    return divide_up(rays_on_each_device(self, part->rays), self->subsets);
}

uint64_t chunk_residue(const event_list *self, const chunk *part, uint32_t subset)
{
    return ((uint64_t)subset + self->subsets - part->first % self->subsets) % self->subsets;
}

static void drop_chunks(event_list *self)
{
    for (size_t i = 0; i < self->chunk_count; i++)
        discard(&self->chunks[i].rays);
    free(self->chunks);
    self->chunks = NULL;
    self->chunk_count = self->chunk_capacity = 0;
}

void events_destroy(event_list *self)
{
    drop_chunks(self);
    for (size_t i = 0; i < self->batch_count; i++)
        batch_destroy(&self->batches[i]);
    free(self->batches);
}

static skl_status start_streaming(event_list *self)
{
    if (!self->settings.replay)
        return FAIL(self->model->context, SKL_ERR_MEMORY,
                    "the events do not fit in the %" PRIu64 " bytes that each device has for them; "
                    "use more devices, or give skl_pet_osem_create a function to replay them",
                    events_budget(self));
    drop_chunks(self);
    self->is_streaming = true;
    return SKL_OK;
}

static skl_status check_open(const event_list *self, const char *call)
{
    if (self->is_broken)
        return FAIL(self->model->context, SKL_ERR_STATE,
                    "%s: an earlier failure has lost events; destroy this list", call);
    if (self->subsets > 0)
        return FAIL(self->model->context, SKL_ERR_STATE,
                    "%s: the subsets are made already; call skl_pet_osem_create for another list",
                    call);
    return SKL_OK;
}

/* ---- Adding ----------------------------------------------------------------------------- */

static skl_status make_room_for_chunk(event_list *self)
{
    if (self->chunk_count < self->chunk_capacity)
        return SKL_OK;
    size_t capacity = 2 * self->chunk_capacity + 64;
    chunk *larger;
    RETURN_IF_ERROR(ALLOCATE(self->model->context, larger, capacity));
    if (self->chunks)
        memcpy(larger, self->chunks, self->chunk_count * sizeof *larger);
    free(self->chunks);
    self->chunks = larger;
    self->chunk_capacity = capacity;
    return SKL_OK;
}

static skl_status keep_chunk(event_list *self, skl_vector *events)
{
    uint64_t held = self->held + rays_on_each_device(self, events);
    if (held > events_budget(self) / BATCH_BYTES)
        return start_streaming(self);
    RETURN_IF_ERROR(make_room_for_chunk(self));
    chunk part = {.first = self->count};
    skl_status status = events_make_rays(self, events, 0, 1, &part.rays);
    if (status != SKL_OK) {
        discard(&part.rays);
        return status;
    }
    self->chunks[self->chunk_count++] = part;
    self->held = held;
    return SKL_OK;
}

skl_status events_add(event_list *self, skl_vector *events)
{
    if (self->replay.visitor)
        return stream_add(self, events);
    RETURN_IF_ERROR(check_open(self, "skl_pet_osem_add_events"));
    double start = MPI_Wtime();
    if (!self->is_streaming && skl_vector_length(events) > 0)
        RETURN_IF_ERROR(keep_chunk(self, events));
    self->count += skl_vector_length(events);
    self->seconds.prepare += MPI_Wtime() - start;
    return SKL_OK;
}

/* ---- Making the subsets ----------------------------------------------------------------- */

/* Chunks from `first` up to `end`, which become one batch of each subset. */
typedef struct {
    size_t first, end;
    uint64_t slots;
    double free_bytes; /* on each device, before the round */
} deal_round;

/* A batch's worth of work is set aside in every round, as each update will need that too. */
static double round_bytes(const event_list *self, uint64_t slots)
{
    return (double)batch_capacity(&self->model->devices, slots) *
           ((double)self->subsets * BATCH_BYTES + WORK_BYTES);
}

/* Takes as many chunks as fit, which may be none. `before` is zeroed for the first round. */
static deal_round next_round(const event_list *self, deal_round before)
{
    deal_round round = {.first = before.end, .end = before.end, .free_bytes = before.free_bytes};
    if (before.end == 0)
        round.free_bytes = (double)events_budget(self) - (double)(self->held * BATCH_BYTES);
    else
        round.free_bytes -= (double)batch_capacity(&self->model->devices, before.slots) *
                            (double)self->subsets * BATCH_BYTES;
    uint64_t limit = batch_capacity_limit(&self->model->devices);
    for (; round.end < self->chunk_count; round.end++) {
        uint64_t slots = round.slots + chunk_slots(self, &self->chunks[round.end]);
        if (slots > limit || (round.slots > 0 && slots > DENSE_BATCH) ||
            round_bytes(self, slots) > round.free_bytes)
            break;
        round.slots = slots;
    }
    /* What the next round finds: this one's chunks are gone. */
    for (size_t i = round.first; i < round.end; i++)
        round.free_bytes += (double)(rays_on_each_device(self, self->chunks[i].rays) * BATCH_BYTES);
    return round;
}

/* 0 if the events do not fit. */
static size_t plan_rounds(const event_list *self, deal_round *rounds)
{
    size_t count = 0;
    for (deal_round round = {0}; round.end < self->chunk_count; rounds[count++] = round) {
        round = next_round(self, round);
        if (round.end == round.first)
            return 0;
    }
    return count;
}

/* Dealing rays by their place costs about 0.7 of a pass over them. Each pass then gains 0.1 of a
 * pass on 2 devices, 0.2 on 4 and 0.5 on 8. Over any transport but peer, it costs far more. */
static bool dealing_pays(const event_list *self, const deal_round *round)
{
    enum { BREAK_EVEN = 12 };
    const device_set *devices = &self->model->devices;
    return devices->are_peers && devices->count > 1 &&
           self->settings.iterations >= divide_up(BREAK_EVEN, devices->count) &&
           round_bytes(self, round->slots) + (double)round->slots * DEALING_BYTES <=
               round->free_bytes;
}

static skl_status run_round(event_list *self, const deal_round *round)
{
    skl_pet_model *model = self->model;
    batch *batches = self->batches + self->batch_count;
    for (uint32_t subset = 0; subset < self->subsets; subset++)
        RETURN_IF_ERROR(batch_create(model, round->slots, &self->batches[self->batch_count++]));

    deal chosen = {.stride = self->subsets};
    for (size_t i = round->first; i < round->end; i++) {
        chunk *part = &self->chunks[i];
        chosen.count = chunk_slots(self, part);
        for (uint32_t subset = 0; subset < self->subsets; subset++) {
            chosen.residue = chunk_residue(self, part, subset);
            RETURN_IF_ERROR(batch_deal(model, part->rays, chosen, &batches[subset]));
        }
        chosen.first_slot += chosen.count;
        discard(&part->rays);
    }
    for (uint32_t subset = 0; subset < self->subsets; subset++) {
        RETURN_IF_ERROR(
            batch_sort(model, model->grid.form, dealing_pays(self, round), &batches[subset], NULL));
        RETURN_IF_ERROR(batch_find_windows(model, &batches[subset]));
    }
    /* A freed chunk's memory is free only once the devices have done with it. */
    return skl_wait(model->context);
}

static skl_status run_rounds(event_list *self, const deal_round *rounds, size_t count)
{
    RETURN_IF_ERROR(ALLOCATE(self->model->context, self->batches, count * self->subsets));
    for (size_t i = 0; i < count; i++)
        RETURN_IF_ERROR(run_round(self, &rounds[i]));
    drop_chunks(self);
    return SKL_OK;
}

static skl_status make_batches(event_list *self)
{
    deal_round *rounds;
    RETURN_IF_ERROR(ALLOCATE(self->model->context, rounds, self->chunk_count));
    size_t count = plan_rounds(self, rounds);
    skl_status status = count > 0 ? run_rounds(self, rounds, count) : start_streaming(self);
    free(rounds);
    RETURN_IF_ERROR(status);
    return self->is_streaming ? stream_create(self) : SKL_OK;
}

skl_status events_make_subsets(event_list *self, uint32_t subsets)
{
    RETURN_IF_ERROR(check_open(self, "skl_pet_osem_make_subsets"));
    if (subsets == 0 || subsets > self->count)
        return FAIL(self->model->context, SKL_ERR_ARGUMENT,
                    "%" PRIu64 " events cannot make %" PRIu32 " subsets", self->count, subsets);
    double start = MPI_Wtime();
    self->subsets = subsets;
    skl_status status = make_batches(self);
    self->is_broken = status != SKL_OK;
    self->seconds.prepare += MPI_Wtime() - start;
    return status;
}

skl_status events_visit(event_list *self, uint32_t subset, const batch_visitor *visitor)
{
    if (self->is_streaming)
        return stream_visit(self, subset, visitor);
    for (size_t i = subset; i < self->batch_count; i += self->subsets)
        RETURN_IF_ERROR(visitor->visit(visitor->state, &self->batches[i]));
    return SKL_OK;
}
