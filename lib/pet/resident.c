/* The number of subsets is known only when the list ends, so each chunk waits as a vector of rays.
 * Then its rays are copied into the subsets' batches, and the chunk is freed.
 *
 * Copying all chunks at once would need memory for every ray twice. So it is done in rounds. A
 * round takes as many chunks as the free memory can hold a second time, and makes one batch of each
 * subset from them; the memory of its chunks then serves the next round. Mostly one round is
 * enough. All rounds are planned before any is run, from numbers that are the same on all ranks, so
 * events that do not fit can still be streamed. */
#include "pet/resident.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* More rays in a batch make it no faster to project. */
enum { DENSE_BATCH = 1 << 25 };

static void drop_chunks(resident_events *self)
{
    for (size_t i = 0; i < self->chunk_count; i++)
        discard(&self->chunks[i].rays);
    free(self->chunks);
    self->chunks = NULL;
    self->chunk_count = self->chunk_capacity = 0;
}

void resident_clear(resident_events *self)
{
    drop_chunks(self);
    for (size_t i = 0; i < self->batch_count; i++)
        batch_destroy(&self->batches[i]);
    free(self->batches);
    *self = (resident_events){.model = self->model, .settings = self->settings};
}

/* ---- Adding ----------------------------------------------------------------------------- */

bool resident_has_room(const resident_events *self, const skl_vector *events, uint64_t budget)
{
    return self->held + even_share(self->model, events) <= budget / BATCH_BYTES;
}

static skl_status make_room_for_chunk(resident_events *self)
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

skl_status resident_add(resident_events *self, skl_vector *events, uint64_t first)
{
    assert(self->batch_count == 0 && skl_vector_length(events) > 0);
    RETURN_IF_ERROR(make_room_for_chunk(self));
    chunk part = {.first = first};
    skl_status status =
        chunk_make_rays(self->model, self->settings, events, (subset_id){0, 1}, &part);
    if (status != SKL_OK) {
        discard(&part.rays);
        return status;
    }
    self->chunks[self->chunk_count++] = part;
    self->held += even_share(self->model, events);
    return SKL_OK;
}

/* ---- Planning the rounds ---------------------------------------------------------------- */

/* Sizes are for each device. Bytes are doubles, as their products could overflow an integer. */
typedef struct {
    size_t first, end; /* its chunks */
    uint64_t slots;    /* that they need in each subset's batch */
    double free_bytes; /* before its batches are made, but counting its chunks as freed */
} round_plan;

/* Of one batch of every subset. */
static double batch_bytes(const resident_events *self, uint64_t slots)
{
    return (double)batch_capacity(&self->model->devices, slots) * self->subsets * BATCH_BYTES;
}

/* A round also needs room to sort one of its batches, as each update will to project it. */
static double round_bytes(const resident_events *self, uint64_t slots)
{
    return batch_bytes(self, slots) +
           (double)batch_capacity(&self->model->devices, slots) * WORK_BYTES;
}

/* Takes as many chunks from `first` on as fit in free_bytes, which may be none. */
static round_plan plan_round(const resident_events *self, size_t first, double free_bytes)
{
    round_plan round = {.first = first, .end = first, .free_bytes = free_bytes};
    uint64_t limit = batch_capacity_limit(&self->model->devices);
    for (; round.end < self->chunk_count; round.end++) {
        const chunk *part = &self->chunks[round.end];
        uint64_t slots = round.slots + chunk_slots(self->model, part, self->subsets);
        if (slots > limit || (round.slots > 0 && slots > DENSE_BATCH) ||
            round_bytes(self, slots) > free_bytes)
            break;
        round.slots = slots;
        round.free_bytes += (double)(even_share(self->model, part->rays) * BATCH_BYTES);
    }
    return round;
}

/* `rounds` has room for one for each chunk. Returns their number, or 0 if the events do not fit. */
static size_t plan_rounds(const resident_events *self, uint64_t budget, round_plan *rounds)
{
    double free_bytes = (double)budget - (double)(self->held * BATCH_BYTES);
    size_t count = 0;
    for (size_t first = 0; first < self->chunk_count;) {
        round_plan round = plan_round(self, first, free_bytes);
        if (round.end == first)
            return 0;
        rounds[count++] = round;
        first = round.end;
        free_bytes = round.free_bytes - batch_bytes(self, round.slots);
    }
    return count;
}

/* ---- Running them ----------------------------------------------------------------------- */

/* Sorting rays across the devices costs about half a pass over them, and over any transport but
 * peer far more. Every pass then gains, and the more so the more devices there are. The break-even
 * is an estimate from ranks that shared one GPU. */
static bool sorting_across_devices_pays(const resident_events *self, const round_plan *round)
{
    enum { BREAK_EVEN = 12 }; /* iterations times devices */
    const device_set *devices = &self->model->devices;
    double bytes = round_bytes(self, round->slots) + (double)round->slots * GLOBAL_SORT_BYTES;
    return devices->are_peers && devices->count > 1 &&
           self->settings->iterations >= divide_up(BREAK_EVEN, devices->count) &&
           bytes <= round->free_bytes;
}

static skl_status run_round(resident_events *self, const round_plan *round)
{
    skl_pet_model *model = self->model;
    batch *batches = self->batches + self->batch_count;
    for (uint32_t subset = 0; subset < self->subsets; subset++)
        RETURN_IF_ERROR(batch_create(model, round->slots, &self->batches[self->batch_count++]));

    uint64_t filled = 0;
    for (chunk *part = self->chunks + round->first; part < self->chunks + round->end; part++) {
        for (uint32_t subset = 0; subset < self->subsets; subset++) {
            ray_selection chosen = chunk_select(model, part, (subset_id){subset, self->subsets});
            chosen.first_slot = filled;
            RETURN_IF_ERROR(batch_select(model, part->rays, chosen, &batches[subset]));
        }
        filled += chunk_slots(model, part, self->subsets);
        discard(&part->rays);
    }
    assert(filled == round->slots);

    bool across_devices = sorting_across_devices_pays(self, round);
    for (uint32_t subset = 0; subset < self->subsets; subset++) {
        RETURN_IF_ERROR(
            batch_sort(model, model->grid.weighting, across_devices, &batches[subset], NULL));
        RETURN_IF_ERROR(batch_find_boxes(model, &batches[subset]));
    }
    /* A freed chunk's memory is free only once the devices have done with it. */
    return skl_wait(model->context);
}

static skl_status run_rounds(resident_events *self, const round_plan *rounds, size_t count)
{
    RETURN_IF_ERROR(ALLOCATE(self->model->context, self->batches, count * self->subsets));
    for (size_t i = 0; i < count; i++)
        RETURN_IF_ERROR(run_round(self, &rounds[i]));
    assert(self->batch_count == count * self->subsets);
    drop_chunks(self);
    return SKL_OK;
}

skl_status resident_make_subsets(resident_events *self, uint32_t subsets, uint64_t budget,
                                 bool *fits)
{
    assert(self->batch_count == 0 && subsets > 0);
    self->subsets = subsets;
    round_plan *rounds;
    RETURN_IF_ERROR(ALLOCATE(self->model->context, rounds, self->chunk_count));
    size_t count = plan_rounds(self, budget, rounds);
    *fits = count > 0;
    skl_status status = *fits ? run_rounds(self, rounds, count) : SKL_OK;
    free(rounds);
    return status;
}

skl_status resident_visit(const resident_events *self, uint32_t subset,
                          const batch_visitor *visitor)
{
    assert(subset < self->subsets);
    for (size_t i = subset; i < self->batch_count; i += self->subsets)
        RETURN_IF_ERROR(visitor->visit(visitor->state, &self->batches[i]));
    return SKL_OK;
}
