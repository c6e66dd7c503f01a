/* A list starts out resident on the devices. As soon as its events are seen not to fit, while they
 * are added or when the subsets are made, it drops them and streams for good. From then on, added
 * events are only counted. Each update calls the caller's `replay`, which gives them all to
 * events_add again, and those calls go to the stream.
 *
 * The choice rests on lengths and on a budget that are the same on all ranks, so all choose alike.
 */
#include "pet/events.h"

#include <assert.h>
#include <inttypes.h>

void events_init(event_list *self, skl_pet_model *model, const skl_pet_osem_settings *settings,
                 skl_pet_osem *owner)
{
    *self = (event_list){.model = model,
                         .owner = owner,
                         .resident = {.model = model, .settings = &self->settings},
                         .stream = {.model = model, .settings = &self->settings}};
    if (settings)
        self->settings = *settings;
}

void events_destroy(event_list *self)
{
    resident_clear(&self->resident);
    stream_destroy(&self->stream);
}

/* The bytes of each device that the list may take. */
static uint64_t memory_budget(const event_list *self)
{
    uint64_t spare = model_spare_memory(self->model);
    return self->settings.event_memory ? min_of(spare, self->settings.event_memory) : spare;
}

static skl_status start_streaming(event_list *self)
{
    if (!self->settings.replay)
        return FAIL(self->model->context, SKL_ERR_MEMORY,
                    "the events do not fit in the %" PRIu64 " bytes that each device has for them; "
                    "use more devices, or give skl_pet_osem_create a function to replay them",
                    memory_budget(self));
    resident_clear(&self->resident);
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

static skl_status add_replayed(event_list *self, skl_vector *events)
{
    double start = MPI_Wtime();
    /* A failure is kept, in case the caller's function does not pass it on. */
    if (self->replay_status == SKL_OK)
        self->replay_status = stream_add(&self->stream, events);
    /* The time for replay leaves out what the library does within it. */
    self->seconds.replay -= MPI_Wtime() - start;
    return self->replay_status;
}

skl_status events_add(event_list *self, skl_vector *events)
{
    if (self->is_replaying)
        return add_replayed(self, events);
    RETURN_IF_ERROR(check_open(self, "skl_pet_osem_add_events"));
    double start = MPI_Wtime();
    if (!self->is_streaming && skl_vector_length(events) > 0) {
        if (resident_has_room(&self->resident, events, memory_budget(self)))
            RETURN_IF_ERROR(resident_add(&self->resident, events, self->count));
        else
            RETURN_IF_ERROR(start_streaming(self));
    }
    self->count += skl_vector_length(events);
    self->seconds.prepare += MPI_Wtime() - start;
    return SKL_OK;
}

/* ---- Making the subsets ----------------------------------------------------------------- */

static skl_status make_batches(event_list *self)
{
    uint64_t budget = memory_budget(self);
    if (!self->is_streaming) {
        bool fits = false;
        RETURN_IF_ERROR(resident_make_subsets(&self->resident, self->subsets, budget, &fits));
        if (fits)
            return SKL_OK;
        RETURN_IF_ERROR(start_streaming(self));
    }
    return stream_create(&self->stream, self->count, self->subsets, budget);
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

/* ---- Visiting a subset ------------------------------------------------------------------ */

static skl_status replay_subset(event_list *self, uint32_t subset, const batch_visitor *visitor)
{
    skl_context *context = self->model->context;
    RETURN_IF_ERROR(stream_begin(&self->stream, (subset_id){subset, self->subsets}, visitor));

    double start = MPI_Wtime();
    self->replay_status = SKL_OK;
    self->is_replaying = true;
    skl_status status = self->settings.replay(self->settings.state, self->owner);
    self->is_replaying = false;
    self->seconds.replay += MPI_Wtime() - start;

    /* The library's own failure is the same on all ranks. The caller's need not be. */
    RETURN_IF_ERROR(self->replay_status);
    RETURN_IF_ERROR(skl_agree(context, status));
    if (self->stream.seen != self->count)
        return FAIL(context, SKL_ERR_STATE,
                    "skl_pet_osem_update: the replay gave %" PRIu64
                    " events, but the list has %" PRIu64,
                    self->stream.seen, self->count);
    return stream_end(&self->stream);
}

skl_status events_visit(event_list *self, uint32_t subset, const batch_visitor *visitor)
{
    assert(subset < self->subsets && !self->is_broken && !self->is_replaying);
    return self->is_streaming ? replay_subset(self, subset, visitor)
                              : resident_visit(&self->resident, subset, visitor);
}
