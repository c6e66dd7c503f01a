/* From the source's events to batches of lines on the devices. */
#include "state.h"

#include <inttypes.h>
#include <stdlib.h>

/* Events on each device in one round. Loading wants little pinned memory, which is slow to get;
 * streaming wants dense batches, which project faster. */
enum { LOAD_EVENTS = 1 << 18, STREAM_EVENTS = 1 << 21 };

static uint64_t local_devices(const engine *self)
{
    return (uint64_t)skl_local_device_count(self->devices.context);
}

/* How far it is from the start of this rank's share to its first event of a subset. */
static uint64_t offset_of_subset(const event_store *events, uint32_t subset)
{
    return ((uint64_t)subset + events->subsets - events->source.first % events->subsets) %
           events->subsets;
}

/* Events on the devices, in the places of a vector up to `end`. */
typedef struct {
    skl_vector *events;
    uint64_t end;
} upload;

/* Fills this rank's part of the next staging vector with every stride-th event of its share, from
 * an offset, as far as they go. A failure is this rank's alone, and leaves no events. */
static bool read_round(engine *self, uint64_t offset, uint64_t stride, upload *staged)
{
    event_store *events = &self->events;
    const engine_source *source = &events->source;
    *staged = (upload){.events = events->staging[events->turn++ % 2]};
    skl_part part;
    bool acquired = skelter_ok(skl_vector_acquire(staged->events, SKL_WRITE, &part));
    bool ok = acquired;
    if (ok) {
        uint64_t left = offset < source->count ? divide_up(source->count - offset, stride) : 0;
        uint64_t count = lesser(left, part.count);
        double start = MPI_Wtime();
        ok = !events->has_failed &&
             (count == 0 ||
              source->read(source->state, source->first + offset, stride, count, part.data));
        self->seconds.read += MPI_Wtime() - start;
        staged->end = ok ? part.first + count : 0;
    }
    if (acquired)
        ok = skelter_ok(skl_vector_release(staged->events)) && ok;
    return ok;
}

typedef struct {
    uint64_t offset, stride, count; /* among each device's events */
    uint64_t first_slot;
    bool for_update;
} selection;

static bool make_lines(engine *self, const upload *staged, selection chosen, const batch *lines)
{
    uint32_t map_count = self->attenuate_events ? self->map_count : 0;
    return devices_launch(
        &self->devices, LINES_FROM_EVENTS, 0, chosen.count, 1, self->devices.small_group,
        SKL_ARGS(skl_own(staged->events), skl_own_first(staged->events),
                 skl_own_count(staged->events), skl_uint(staged->end), skl_uint(chosen.offset),
                 skl_uint(chosen.stride), skl_uint(chosen.count), BY_VALUE(self->grid),
                 skl_whole(self->maps), skl_uint(map_count), skl_whole(self->mu),
                 skl_int(chosen.for_update), skl_own(lines->lines), skl_uint(chosen.first_slot)));
}

static bool arrange(event_store *events, batch *lines)
{
    return projector_sort(&events->work, lines) && projector_frame(&events->work, lines);
}

/* ---- Events that stay on the devices ---------------------------------------------------- */

/* Each device gets whole turns of the subsets, so a subset has the same offset on all of a rank's
 * devices and in all rounds. */
static bool load_all(engine *self)
{
    event_store *events = &self->events;
    for (uint64_t round = 0; round < events->rounds; round++) {
        upload staged;
        uint64_t offset = round * events->portion * events->subsets * local_devices(self);
        REQUIRE(all_ok(read_round(self, offset, 1, &staged)));
        for (uint32_t subset = 0; subset < events->subsets; subset++) {
            selection chosen = {offset_of_subset(events, subset), events->subsets, events->portion,
                                round * events->portion, true};
            REQUIRE(make_lines(self, &staged, chosen, &events->batches[subset]));
        }
    }
    for (uint32_t subset = 0; subset < events->subsets; subset++)
        REQUIRE(arrange(events, &events->batches[subset]));
    SKL(skl_wait(self->devices.context));
    discard(&events->staging[0]);
    discard(&events->staging[1]);
    return true;
}

/* ---- Choosing between loading and streaming --------------------------------------------- */

/* Splits a device's lines of one subset into equal rounds of at most `most`. */
static void plan_rounds(event_store *events, uint64_t lines, uint64_t most)
{
    events->rounds = divide_up(lines, greater(most, 1));
    events->portion = divide_up(lines, events->rounds);
}

/* Dealing lines by their place costs about 0.7 of a pass over them. Each pass then gains 0.1 of a
 * pass on 2 devices, 0.2 on 4 and 0.5 on 8. Over any transport but peer, it costs
 * far more. */
static bool dealing_pays(const engine *self)
{
    enum { BREAK_EVEN = 12 };
    uint64_t devices = (uint64_t)skl_device_count(self->devices.context);
    return self->devices.are_peers && devices > 1 &&
           self->settings.iterations >= divide_up(BREAK_EVEN, devices);
}

static void plan(engine *self, uint64_t lines)
{
    event_store *events = &self->events;
    const device_set *devices = &self->devices;
    uint64_t budget = engine_spare_memory(self);
    if (self->settings.event_memory)
        budget = lesser(budget, self->settings.event_memory);
    uint64_t staging_bytes = 2 * sizeof(engine_event);

    plan_rounds(events, lines, LOAD_EVENTS / events->subsets);
    uint64_t capacity = projector_capacity(devices, events->rounds * events->portion);
    double needed = (double)capacity * ((double)events->subsets * BATCH_BYTES + PROJECTOR_BYTES) +
                    (double)(events->portion * events->subsets * staging_bytes);
    events->streaming = capacity > projector_capacity_limit(devices) || needed > (double)budget;
    events->deals_by_place = !events->streaming && dealing_pays(self) &&
                             needed + (double)capacity * DEALING_BYTES <= (double)budget;
    if (events->streaming) {
        uint64_t most = lesser(budget / (BATCH_BYTES + PROJECTOR_BYTES + staging_bytes),
                               lesser(STREAM_EVENTS, projector_capacity_limit(devices)));
        plan_rounds(events, lines, greater(most / devices->group_lines, 1) * devices->group_lines);
    }
}

static bool make_room(engine *self)
{
    event_store *events = &self->events;
    uint64_t lines = events->portion * (events->streaming ? 1 : events->rounds);
    uint32_t batch_count = events->streaming ? 1 : events->subsets;
    REQUIRE(projector_create(&self->devices, &self->grid, lines, &events->work));
    events->work.deals_by_place = events->deals_by_place;
    events->batches = allocate(batch_count, sizeof *events->batches, "the subsets");
    REQUIRE(all_ok(events->batches != NULL));
    while (events->batch_count < batch_count)
        REQUIRE(batch_create(&events->work, &events->batches[events->batch_count++]));
    for (int i = 0; i < 2; i++)
        SKL(skl_vector_create_per_device(self->devices.context, "engine_event",
                                         events->portion * batch_count, &events->staging[i]));
    return true;
}

bool engine_set_events(engine *self, const engine_source *source, uint32_t subsets)
{
    double start = MPI_Wtime() - self->seconds.read;
    event_store *events = &self->events;
    events_destroy(events);
    *events = (event_store){.source = *source, .subsets = subsets};
    REQUIRE(mpi_ok(
        MPI_Allreduce(&source->count, &events->total, 1, MPI_UINT64_T, MPI_SUM, job_ranks())));
    if (subsets == 0 || subsets > events->total)
        return FAIL("%" PRIu64 " events cannot make %" PRIu32 " subsets", events->total, subsets);

    uint64_t lines = divide_up(divide_up(source->count, subsets), local_devices(self));
    REQUIRE(mpi_ok(MPI_Allreduce(MPI_IN_PLACE, &lines, 1, MPI_UINT64_T, MPI_MAX, job_ranks())));
    plan(self, lines);
    REQUIRE(make_room(self) && (events->streaming || load_all(self)));
    self->seconds.prepare += MPI_Wtime() - self->seconds.read - start;
    return true;
}

void events_destroy(event_store *events)
{
    for (uint32_t i = 0; i < events->batch_count; i++)
        batch_destroy(&events->batches[i]);
    free(events->batches);
    discard(&events->staging[0]);
    discard(&events->staging[1]);
    projector_destroy(&events->work);
}

bool engine_is_streaming(const engine *self)
{
    return self->events.streaming;
}

uint64_t events_batch_count(const engine *self)
{
    return self->events.streaming ? self->events.rounds : 1;
}

bool events_get_batch(engine *self, uint32_t subset, uint64_t number, const batch **lines)
{
    event_store *events = &self->events;
    if (!events->streaming) {
        *lines = &events->batches[subset];
        return true;
    }
    /* The devices are still at work on the last batch. */
    upload staged;
    uint64_t done = number * events->portion * local_devices(self);
    /* The other ranks hear of a failure with the subset's outcome. */
    events->has_failed = !read_round(
        self, offset_of_subset(events, subset) + done * events->subsets, events->subsets, &staged);
    *lines = events->batches;
    /* Sorting may have left lines anywhere, so every slot is written. */
    selection chosen = {0, 1, events->work.capacity, 0, true};
    return make_lines(self, &staged, chosen, *lines) && arrange(events, events->batches);
}

/* ---- Projecting given events ------------------------------------------------------------ */

bool engine_project(engine *self, const float *image, const engine_event *events, size_t count,
                    float *sums)
{
    skl_context *context = self->devices.context;
    const engine_grid *grid = &self->settings.grid;
    projector work;
    batch lines = {0};
    skl_vector *values = NULL;
    upload staged = {.end = count};
    bool ok = projector_create(&self->devices, &self->grid,
                               divide_up(count, (uint64_t)skl_device_count(context)), &work) &&
              batch_create(&work, &lines) &&
              make_table(context, "float", voxel_count(grid->size), NULL, &values) &&
              image_write(grid, image, values) &&
              skelter_ok(skl_vector_create_like(lines.lines, "engine_event", &staged.events)) &&
              skelter_ok(skl_vector_write(staged.events, 0, count, events)) &&
              make_lines(self, &staged, (selection){0, 1, work.capacity, 0, false}, &lines) &&
              projector_frame(&work, &lines) && projector_forward(&work, &lines, values) &&
              projector_each_line(&work, TOTAL_SUMS,
                                  SKL_ARGS(skl_own(lines.lines), skl_own(work.partial_sums),
                                           skl_own(work.amounts))) &&
              skelter_ok(skl_vector_read(work.amounts, 0, count, sums));
    discard(&staged.events);
    discard(&values);
    batch_destroy(&lines);
    projector_destroy(&work);
    return ok;
}
