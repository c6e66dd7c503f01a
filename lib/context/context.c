#include "context/context.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "context/call.h"
#include "context/trace_file.h"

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
    return cuts_owner(&context->ranks, (uint64_t)device_number);
}

skl_status context_keep_reserve(skl_context *context)
{
    if (context->reserve || context->comm.size == 1 || context->aborts)
        return SKL_OK;
    context->reserve = malloc(RESERVE_BYTES);
    return context->reserve ? SKL_OK : FAIL_MEMORY(RESERVE_BYTES);
}

skl_status context_finish(skl_context *context)
{
    skl_status status = SKL_OK;
    for (int d = 0; d < context->local_count; d++) {
        skl_status finished = device_finish(&context->devices[d]);
        if (status == SKL_OK)
            status = finished;
    }
    return status;
}

static transport_kind best_transport(const options *settings)
{
    if (options_is(settings, OPTION_TRANSPORT, "mpi") ||
        options_is(settings, OPTION_SHARED_MEMORY, "off"))
        return TRANSPORT_MPI;
    return options_is(settings, OPTION_TRANSPORT, "host") ? TRANSPORT_HOST : TRANSPORT_PEER;
}

/* Options that change which messages are sent must be alike on all ranks. The ranks take the
 * smallest chunk, the plainest transport, and errors=return's agreements if any of them asks. */
static skl_status settle_options(skl_context *context, skl_status status, transport_kind *best)
{
    const options *settings = &context->options;
    bool checks = options_is(settings, OPTION_CHECK, "on");
    bool traces = *options_get(settings, OPTION_TRACE);
    enum { CHECKS, NO_CHECKS, TRACES, NO_TRACES, CHUNK_SHORTFALL, TRANSPORT, RETURNS, GOES_ON };
    uint64_t any[] = {[CHECKS] = checks,
                      [NO_CHECKS] = !checks,
                      [TRACES] = traces,
                      [NO_TRACES] = !traces,
                      [CHUNK_SHORTFALL] =
                          LARGEST_MESSAGE -
                          min_of(options_number(settings, OPTION_CHUNK), LARGEST_MESSAGE),
                      [TRANSPORT] = best_transport(settings),
                      [RETURNS] = options_is(settings, OPTION_ERRORS, "return"),
                      [GOES_ON] = !context->aborts};
    if (status == SKL_OK)
        status = context_keep_reserve(context);
    RETURN_IF_ERROR(comm_agree_max(&context->comm, status, any, COUNT_OF(any)));
    bool checks_differ = any[CHECKS] && any[NO_CHECKS];
    if (checks_differ || (any[TRACES] && any[NO_TRACES]))
        return FAIL(SKL_ERR_ARGUMENT, "option %s is set on some ranks only; set it on all or none",
                    checks_differ ? "check" : "trace");
    context->checks = checks;
    context->all_abort = !any[GOES_ON];
    context->confirms = any[RETURNS];
    context->chunk = LARGEST_MESSAGE - any[CHUNK_SHORTFALL];
    *best = (transport_kind)any[TRANSPORT];
    context->monitor.logging = options_is(settings, OPTION_LOG, "info");
    context->monitor.warns = !options_is(settings, OPTION_LOG, "quiet");
    if (context->comm.rank == 0 && context->monitor.warns)
        options_warn_of_environment();
    return traces ? trace_file_start(context) : SKL_OK;
}

static skl_status open_devices(skl_context *context, const device_candidate *candidates)
{
    int count = placement_device_count(context->placement);
    RETURN_IF_ERROR(ALLOCATE(context->devices, (size_t)count));
    context->local_count = count;
    for (int d = 0; d < count; d++)
        RETURN_IF_ERROR(device_open(&candidates[placement_candidate(context->placement, d)], d,
                                    &context->options, &context->monitor, &context->devices[d]));
    return SKL_OK;
}

static skl_status place_devices(skl_context *context, bool started_mpi)
{
    device_candidate *candidates;
    int count;
    skl_status status = comm_agree(&context->comm, discovery_list(&candidates, &count));
    if (status == SKL_OK)
        status = placement_create(&context->comm, &context->options, candidates, count, started_mpi,
                                  &context->placement);
    if (status == SKL_OK)
        status = comm_agree(&context->comm, open_devices(context, candidates));
    free(candidates);
    return status;
}

static skl_status number_devices(skl_context *context)
{
    comm *group = &context->comm;
    uint64_t *counts;
    skl_status status = comm_agree(group, ALLOCATE(counts, (size_t)group->size));
    if (status == SKL_OK) {
        counts[group->rank] = (uint64_t)context->local_count;
        comm_gather(group, counts, sizeof *counts);
        status = comm_agree(group, cuts_from_counts(group->size, counts, &context->ranks));
    }
    free(counts);
    RETURN_IF_ERROR(status);
    context->first_device = (int)cuts_start(&context->ranks, group->rank);
    context->device_count = (int)context->ranks.length;
    return SKL_OK;
}

static skl_status gather_limits(skl_context *context)
{
    comm *group = &context->comm;
    uint64_t shortfalls[LIMIT_COUNT] = {0};
    for (int d = 0; d < context->local_count; d++)
        for (limit_id id = 0; id < LIMIT_COUNT; id++)
            shortfalls[id] = max_of(shortfalls[id], INT64_MAX - context->devices[d].limits[id]);
    skl_status status = ALLOCATE(context->allocation_limits, (size_t)context->device_count);
    RETURN_IF_ERROR(comm_agree_max(group, status, shortfalls, LIMIT_COUNT));
    RETURN_IF_ERROR(status);
    for (limit_id id = 0; id < LIMIT_COUNT; id++)
        context->least_limits[id] = INT64_MAX - shortfalls[id];
    for (int d = 0; d < context->local_count; d++)
        context->allocation_limits[context->first_device + d] =
            context->devices[d].limits[LIMIT_ALLOCATION];
    comm_sum(group, context->allocation_limits, context->device_count);
    return SKL_OK;
}

static skl_status connect_devices(skl_context *context, transport_kind best)
{
    if (context->device_count == 1)
        return SKL_OK;
    uint64_t others = 0;
    for (int d = 0; d < context->local_count; d++)
        others += context->devices[d].identity.kind != DEVICE_GPU;
    comm_sum(&context->comm, &others, 1);
    transport_options chosen = {.best = best,
                                .chunk = context->chunk,
                                .allows_gpu_aware_mpi =
                                    options_is(&context->options, OPTION_GPU_AWARE_MPI, "auto"),
                                .device_memory = context->least_limits[LIMIT_GLOBAL_MEMORY],
                                .all_are_gpus = others == 0};
    /* This may start CUDA's driver. */
    guest_state program;
    guest_enter(&program);
    skl_status status = transport_open(&context->comm, context->devices, &context->ranks, &chosen,
                                       &context->transport);
    guest_leave(&program);
    return status;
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
    transport_close(&context->transport);
    for (int d = 0; d < context->local_count; d++)
        device_close(&context->devices[d]);
    free(context->devices);
    cuts_release(&context->ranks);
    free(context->reserve);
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
    if (status == SKL_OK)
        status = parsed;
    if (status == SKL_OK)
        status = REQUIRED(result, "the place for the context");
    context->aborts = options_is(&context->options, OPTION_ERRORS, "abort");

    bool started_mpi;
    transport_kind best = TRANSPORT_PEER;
    /* MPI may start the OpenCL drivers, through hwloc. */
    guest_state program;
    guest_enter(&program);
    skl_status joined = comm_start_mpi(&started_mpi);
    guest_leave(&program);
    if (joined == SKL_OK)
        joined = comm_open(parent, &context->monitor, &context->comm);
    status = joined == SKL_OK ? settle_options(context, status, &best) : joined;
    if (status == SKL_OK)
        status = place_devices(context, started_mpi);
    if (status == SKL_OK)
        status = number_devices(context);
    if (status == SKL_OK)
        status = gather_limits(context);
    if (status == SKL_OK)
        status = connect_devices(context, best);
    /* The counters are of the program's work, and not of starting up. */
    memset(context->monitor.counters, 0, sizeof context->monitor.counters);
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
    api_call call = call_open(context, "skl_finalize");
    if (!call.stopped)
        call_record_shared(&call, REQUIRED(context, "the context"));
    if (!call.stopped && !comm_mpi_is_running())
        return call_close(
            &call, FAIL(SKL_ERR_MPI, "MPI is already finalized; finalize every context first"));
    call_check(&call, "%s", "");
    if (call.stopped)
        return call_end(&call);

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
    api_call call = call_open(context, "skl_wait");
    if (!call.stopped)
        call_record_shared(&call, REQUIRED(context, "the context"));
    call_check(&call, "%s", "");
    if (call.status == SKL_OK)
        call_record_local(&call, context_finish(context));
    call_agree(&call);
    return call_end(&call);
}
