#include "context/context.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "context/entry.h"
#include "context/trace_file.h"
#include "layout/cuts.h"

static atomic_int aborting_contexts, returning_contexts;

bool context_all_abort(void)
{
    return aborting_contexts > 0 && returning_contexts == 0;
}

void context_own(skl_context *context, owned *object, void (*destroy)(owned *))
{
    *object = (owned){.earlier = context->latest, .destroy = destroy};
    if (context->latest)
        context->latest->later = object;
    context->latest = object;
}

void context_disown(skl_context *context, owned *object)
{
    if (object->earlier)
        object->earlier->later = object->later;
    *(object->later ? &object->later->earlier : &context->latest) = object->earlier;
}

int context_rank_of(const skl_context *context, int device_number)
{
    return cuts_owner(context->rank_cuts, context->comm.size, (uint64_t)device_number);
}

skl_status context_finish(skl_context *context)
{
    skl_status status = SKL_OK;
    for (int d = 0; d < context->local_count; d++) {
        skl_status finished = device_finish(&context->devices[d]);
        THEN(status, finished);
    }
    return status;
}

void context_drain(skl_context *context)
{
    for (int d = 0; d < context->local_count; d++)
        device_drain(&context->devices[d]);
}

/* Options that change which collectives are made must be alike on all ranks. */
static skl_status settle_options(skl_context *context, skl_status status)
{
    const options *settings = &context->options;
    bool checks = options_is(settings, OPTION_CHECK, "on");
    bool traces = *options_get(settings, OPTION_TRACE);
    uint64_t agreed[] = {checks,
                         !checks,
                         traces,
                         !traces,
                         LARGEST_MESSAGE -
                             least(options_number(settings, OPTION_CHUNK), LARGEST_MESSAGE),
                         options_is(settings, OPTION_SHARED_MEMORY, "off")};
    TRY(comm_agree_most(&context->comm, status, agreed, COUNT_OF(agreed)));
    if ((agreed[0] && agreed[1]) || (agreed[2] && agreed[3]))
        return FAIL(SKL_ERR_ARGUMENT, "option %s is set on some ranks only; set it on all or none",
                    agreed[0] && agreed[1] ? "check" : "trace");
    context->checks = checks;
    context->shares_memory = !agreed[5];
    context->chunk = LARGEST_MESSAGE - agreed[4];
    context->monitor.logging = options_is(settings, OPTION_LOG, "info");
    context->monitor.warns = !options_is(settings, OPTION_LOG, "quiet");
    if (context->comm.rank == 0 && context->monitor.warns)
        options_warn_of_environment();
    return traces ? trace_file_start(context) : SKL_OK;
}

static skl_status open_devices(skl_context *context, const device_candidate *candidates)
{
    int count = placement_device_count(context->placement);
    TRY(ALLOCATE(context->devices, (size_t)count));
    context->local_count = count;
    for (int d = 0; d < count; d++)
        TRY(device_open(&candidates[placement_candidate(context->placement, d)], d,
                        &context->options, &context->monitor, &context->devices[d]));
    return ALLOCATE(context->rank_cuts, (size_t)context->comm.size + 1);
}

static skl_status place_devices(skl_context *context, bool started_mpi)
{
    device_candidate *candidates;
    int count;
    skl_status status = comm_agree(&context->comm, discovery_list(&candidates, &count));
    THEN(status, placement_create(&context->comm, &context->options, candidates, count, started_mpi,
                                  &context->placement));
    THEN(status, comm_agree(&context->comm, open_devices(context, candidates)));
    free(candidates);
    return status;
}

static skl_status number_devices(skl_context *context)
{
    comm *group = &context->comm;
    uint64_t *cuts = context->rank_cuts;
    cuts[group->rank + 1] = (uint64_t)context->local_count;
    comm_gather(group, cuts + 1, sizeof *cuts);
    for (int rank = 0; rank < group->size; rank++)
        cuts[rank + 1] += cuts[rank];
    context->first_device = (int)cuts[group->rank];
    context->device_count = (int)cuts[group->size];

    uint64_t shortfalls[LIMIT_COUNT] = {0};
    for (int d = 0; d < context->local_count; d++)
        for (limit_id id = 0; id < LIMIT_COUNT; id++)
            shortfalls[id] = most(shortfalls[id], INT64_MAX - context->devices[d].limits[id]);
    skl_status status = ALLOCATE(context->allocation_limits, (size_t)context->device_count);
    TRY(comm_agree_most(group, status, shortfalls, LIMIT_COUNT));
    TRY(status);
    for (limit_id id = 0; id < LIMIT_COUNT; id++)
        context->least_limits[id] = INT64_MAX - shortfalls[id];
    for (int d = 0; d < context->local_count; d++)
        context->allocation_limits[context->first_device + d] =
            context->devices[d].limits[LIMIT_ALLOCATION];
    comm_sum(group, context->allocation_limits, context->device_count);
    context->monitor.counters[BYTES_SENT] = 0;
    return SKL_OK;
}

/* Ends the job instead if the status is a failure and the options say so. */
static skl_status dismantle(skl_context *context, skl_status status, const char *call)
{
    if (status != SKL_OK) {
        message_prefix("%s: ", call);
        if (context->aborts)
            comm_abort(&context->comm);
    }
    while (context->latest) {
        owned *object = context->latest;
        context_disown(context, object);
        object->destroy(object);
    }
    for (int d = 0; d < context->local_count; d++)
        device_close(&context->devices[d]);
    free(context->devices);
    free(context->rank_cuts);
    free(context->allocation_limits);
    placement_destroy(context->placement);
    text_free(&context->monitor.timeline);
    options_free(&context->options);
    if (context->comm.size > 0)
        comm_close(&context->comm);
    return status;
}

static skl_status create(MPI_Comm parent, const char *option_string, skl_context **result)
{
    /* Without memory for the context, this rank must still tell the others. */
    skl_context stand_in = {0}, *allocated;
    skl_status status = ALLOCATE(allocated, 1);
    skl_context *context = allocated ? allocated : &stand_in;
    skl_status parsed = options_parse(option_string, &context->options);
    THEN(status, parsed);
    THEN(status, REQUIRED(result, "the place for the context"));
    context->aborts = options_is(&context->options, OPTION_ERRORS, "abort");

    bool started_mpi;
    skl_status joined = comm_start_mpi(&started_mpi);
    THEN(joined, comm_open(parent, &context->monitor, &context->comm));
    status = joined == SKL_OK ? settle_options(context, status) : joined;
    THEN(status, place_devices(context, started_mpi));
    THEN(status, number_devices(context));
    if (status != SKL_OK || !result) {
        status = dismantle(context, status, "skl_init");
        free(allocated);
        return status;
    }
    ++*(context->aborts ? &aborting_contexts : &returning_contexts);
    *result = allocated;
    return SKL_OK;
}

skl_status skl_init(MPI_Comm comm, const char *options, skl_context **context)
{
    return create(comm, options, context);
}

skl_status skl_finalize(skl_context *context)
{
    entry call = entry_open(context, "skl_finalize");
    SHARED(&call, REQUIRED(context, "the context"));
    if (!call.stopped && !comm_mpi_is_running())
        return entry_close(
            &call, FAIL(SKL_ERR_MPI, "MPI is already finalized; finalize every context first"));
    entry_check(&call, "%s", "");
    if (call.stopped)
        return entry_end(&call);

    skl_status status = comm_agree(&context->comm, context_finish(context));
    if (context->monitor.tracing)
        status = trace_file_write(context, status);
    --*(context->aborts ? &aborting_contexts : &returning_contexts);
    status = dismantle(context, status, call.name);
    free(context);
    return status;
}

skl_status skl_wait(skl_context *context)
{
    entry call = entry_open(context, "skl_wait");
    SHARED(&call, REQUIRED(context, "the context"));
    entry_check(&call, "%s", "");
    LOCAL(&call, context_finish(context));
    entry_agree(&call);
    return entry_end(&call);
}
