/* skl_init and skl_finalize, and skl_wait, which does the first half of finalizing.
 *
 * Start-up is a series of collective steps. Each gives the same status on all ranks, because
 * whatever may fail on one rank alone is followed by an agreement. So all ranks stop at the same
 * step, and none is left waiting in the next one. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "context/call.h"
#include "context/trace_file.h"
#include "device/setup.h"

static transport_kind best_transport(const options *settings)
{
    if (options_is(settings, OPTION_TRANSPORT, "mpi") ||
        options_is(settings, OPTION_SHARED_MEMORY, "off"))
        return TRANSPORT_MPI;
    return options_is(settings, OPTION_TRANSPORT, "host") ? TRANSPORT_HOST : TRANSPORT_PEER;
}

/* What the ranks tell each other of their options. The agreement takes the maximum of each, which
 * for a flag means "on some rank". A minimum is found as the largest shortfall from a constant. */
enum {
    SOME_CHECK,
    SOME_DO_NOT_CHECK,
    SOME_TRACE,
    SOME_DO_NOT_TRACE,
    SOME_RETURN,
    SOME_DO_NOT_ABORT,
    CHUNK_SHORTFALL,
    PLAINEST_TRANSPORT,
    OPTION_WORDS
};

/* Options that change which messages are sent must be alike on all ranks. The ranks take the
 * smallest chunk, the plainest transport, and errors=return's agreements if any of them asks. This
 * is the first agreement, so it also reports `status`, which is this rank's so far. */
static skl_status agree_on_options(skl_context *context, skl_status status, transport_kind *best)
{
    const options *settings = &context->options;
    bool checks = options_is(settings, OPTION_CHECK, "on");
    bool traces = *options_get(settings, OPTION_TRACE);
    uint64_t chunk = min_of(options_number(settings, OPTION_CHUNK), LARGEST_MESSAGE);
    uint64_t all[OPTION_WORDS] = {
        [SOME_CHECK] = checks,
        [SOME_DO_NOT_CHECK] = !checks,
        [SOME_TRACE] = traces,
        [SOME_DO_NOT_TRACE] = !traces,
        [SOME_RETURN] = options_is(settings, OPTION_ERRORS, "return"),
        [SOME_DO_NOT_ABORT] = !context->aborts,
        [CHUNK_SHORTFALL] = LARGEST_MESSAGE - chunk,
        [PLAINEST_TRANSPORT] = best_transport(settings),
    };
    RETURN_IF_ERROR(comm_agree_max(&context->comm, status, all, OPTION_WORDS));
    bool checks_differ = all[SOME_CHECK] && all[SOME_DO_NOT_CHECK];
    if (checks_differ || (all[SOME_TRACE] && all[SOME_DO_NOT_TRACE]))
        return FAIL(SKL_ERR_ARGUMENT, "option %s is set on some ranks only; set it on all or none",
                    checks_differ ? "check" : "trace");
    context->checks = checks;
    context->all_ranks_abort = !all[SOME_DO_NOT_ABORT];
    context->some_rank_returns = all[SOME_RETURN];
    context->chunk = LARGEST_MESSAGE - all[CHUNK_SHORTFALL];
    *best = (transport_kind)all[PLAINEST_TRANSPORT];
    return SKL_OK;
}

static skl_status start_monitor(skl_context *context)
{
    const options *settings = &context->options;
    context->monitor.logging = options_is(settings, OPTION_LOG, "info");
    context->monitor.warns = !options_is(settings, OPTION_LOG, "quiet");
    if (context->comm.rank == 0 && context->monitor.warns)
        options_warn_of_environment();
    return *options_get(settings, OPTION_TRACE) ? trace_file_start(context) : SKL_OK;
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
        comm_all_gather(group, counts, sizeof *counts);
        status = comm_agree(group, cuts_from_counts(group->size, counts, &context->ranks));
    }
    free(counts);
    RETURN_IF_ERROR(status);
    context->first_device = (int)cuts_start(&context->ranks, group->rank);
    context->device_count = (int)context->ranks.length;
    return SKL_OK;
}

/* Finds each limit's minimum over all devices, and every device's limit on one buffer. */
static skl_status gather_limits(skl_context *context)
{
    comm *group = &context->comm;
    uint64_t shortfalls[LIMIT_COUNT] = {0};
    for (int d = 0; d < context->local_count; d++)
        for (limit_id id = 0; id < LIMIT_COUNT; id++)
            shortfalls[id] = max_of(shortfalls[id], INT64_MAX - context->devices[d].limits[id]);
    skl_status status = ALLOCATE(context->allocation_limits, (size_t)context->device_count);
    RETURN_IF_ERROR(comm_agree_max(group, status, shortfalls, LIMIT_COUNT));
    for (limit_id id = 0; id < LIMIT_COUNT; id++)
        context->min_limits[id] = INT64_MAX - shortfalls[id];
    for (int d = 0; d < context->local_count; d++)
        context->allocation_limits[context->first_device + d] =
            context->devices[d].limits[LIMIT_ALLOCATION];
    /* Each entry is 0 on all ranks but one, so the sum gathers them. */
    comm_sum(group, context->allocation_limits, context->device_count);
    return SKL_OK;
}

static skl_status connect_devices(skl_context *context, transport_kind best)
{
    if (context->device_count == 1)
        return SKL_OK;
    uint64_t non_gpus = 0;
    for (int d = 0; d < context->local_count; d++)
        non_gpus += context->devices[d].identity.kind != DEVICE_GPU;
    comm_sum(&context->comm, &non_gpus, 1);
    transport_options chosen = {.best = best,
                                .chunk = context->chunk,
                                .allows_gpu_aware_mpi =
                                    options_is(&context->options, OPTION_GPU_AWARE_MPI, "auto"),
                                .device_memory = context->min_limits[LIMIT_GLOBAL_MEMORY],
                                .all_are_gpus = non_gpus == 0};
    /* This may start CUDA's driver. */
    process_state saved;
    process_state_save(&saved);
    skl_status status = transport_open(&context->comm, context->devices, &context->ranks, &chosen,
                                       &context->transport);
    process_state_restore(&saved);
    return status;
}

/* Opens the context's communicator, and starts MPI first if need be. */
static skl_status join_ranks(skl_context *context, MPI_Comm parent, bool *started_mpi)
{
    /* MPI may start the OpenCL drivers, through hwloc. */
    process_state saved;
    process_state_save(&saved);
    skl_status status = comm_start_mpi(started_mpi);
    process_state_restore(&saved);
    RETURN_IF_ERROR(status);
    return comm_open(parent, &context->monitor, &context->comm);
}

/* `status` is this rank's so far. A rank that has failed still joins the others, to tell them. */
static skl_status start_up(skl_context *context, MPI_Comm parent, skl_status status)
{
    bool started_mpi;
    transport_kind best = TRANSPORT_PEER;
    RETURN_IF_ERROR(join_ranks(context, parent, &started_mpi));
    if (status == SKL_OK)
        status = context_keep_reserve(context);
    RETURN_IF_ERROR(agree_on_options(context, status, &best));
    RETURN_IF_ERROR(start_monitor(context));
    RETURN_IF_ERROR(place_devices(context, started_mpi));
    RETURN_IF_ERROR(number_devices(context));
    RETURN_IF_ERROR(gather_limits(context));
    RETURN_IF_ERROR(connect_devices(context, best));
    /* The counters are of the program's work, and not of starting up. */
    memset(context->monitor.counters, 0, sizeof context->monitor.counters);
    return SKL_OK;
}

/* Frees all that the context holds, however far its start-up got. */
static void shut_down(skl_context *context)
{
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
}

skl_status skl_init(MPI_Comm comm, const char *options, skl_context **context)
{
    /* Without memory for the context, this rank must still tell the others. */
    skl_context stand_in = {0}, *allocated;
    skl_status status = ALLOCATE(allocated, 1);
    skl_context *made = allocated ? allocated : &stand_in;
    skl_status parsed = options_parse(options, &made->options);
    if (status == SKL_OK)
        status = parsed;
    if (status == SKL_OK)
        status = REQUIRED(context, "the place for the context");
    made->aborts = options_is(&made->options, OPTION_ERRORS, "abort");

    status = start_up(made, comm, status);
    if (status != SKL_OK) {
        message_prefix("skl_init: ");
        context_abort_if_asked(made);
        shut_down(made);
        free(allocated);
        return status;
    }
    assert(allocated && context);
    context_register(allocated);
    *context = allocated;
    return SKL_OK;
}

skl_status skl_finalize(skl_context *context)
{
    api_call call = call_open(context, "skl_finalize");
    call_record_shared(&call, REQUIRED(context, "the context"));
    if (!call.stopped && !comm_mpi_is_running())
        return call_end_local(
            &call, FAIL(SKL_ERR_MPI, "MPI is already finalized; finalize every context first"));
    call_check_same(&call, "%s", "");
    if (call.stopped)
        return call_end_collective(&call);

    skl_status status = comm_agree(&context->comm, context_finish(context));
    if (context->monitor.tracing)
        status = trace_file_write(context, status);
    if (status != SKL_OK) {
        message_prefix("skl_finalize: ");
        context_abort_if_asked(context);
    }
    context_unregister(context);
    shut_down(context);
    free(context);
    return status;
}

skl_status skl_wait(skl_context *context)
{
    api_call call = call_open(context, "skl_wait");
    call_record_shared(&call, REQUIRED(context, "the context"));
    call_check_same(&call, "%s", "");
    if (call.status == SKL_OK)
        call_record_local(&call, context_finish(context));
    call_agree(&call);
    return call_end_collective(&call);
}
