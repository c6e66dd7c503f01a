#include "skeleton/pattern.h"

#include <stdlib.h>

#include "kernels/index.cl.h"
#include "kernels/packet.cl.h"
#include "kernels/patterns.cl.h"

static const kernel_template clip_positions = {.name = "clip", .files = {PATTERN_FILES}};

static void release_part(device *on, pattern_part *on_device)
{
    device_array *arrays[] = {&on_device->exports,          &on_device->slots,
                              &on_device->block_starts,     &on_device->order,
                              &on_device->arrivals.offsets, &on_device->arrivals.order,
                              &on_device->arrivals.has_own, &on_device->last.positions,
                              &on_device->last.slots};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        array_release(on, arrays[i]);
    runs_release(on, &on_device->groups);
}

static void free_pattern(owned *link)
{
    skl_pattern *pattern = (skl_pattern *)link;
    skl_context *context = pattern->context;
    for (int d = 0; d < context->local_count; d++)
        release_part(&context->devices[d], &pattern->parts[d]);
    kept_plan_destroy(pattern->to_ghosts);
    kept_plan_destroy(pattern->from_ghosts);
    cuts_release(&pattern->source);
    cuts_release(&pattern->target);
    free(pattern);
}

void pattern_release(skl_pattern *pattern)
{
    if (!pattern || --pattern->references > 0)
        return;
    context_disown(pattern->context, &pattern->link);
    free_pattern(&pattern->link);
}

/* One allocation holds the pattern and its parts. */
static skl_status allocate_pattern(const skl_context *context, skl_pattern **pattern)
{
    *pattern =
        allocate_zeroed(1, sizeof **pattern + (size_t)context->local_count * sizeof(pattern_part));
    return *pattern ? SKL_OK : SKL_ERR_MEMORY;
}

skl_pattern *pattern_create(api_call *call, const struct cuts *source, const struct cuts *target)
{
    skl_context *context = call->context;
    skl_pattern *pattern = NULL;
    if (!call->stopped)
        RETRY_WITH_RESERVE(call, allocate_pattern(context, &pattern));
    if (!pattern)
        return NULL;
    /* A device has no more ghosts than positions. */
    uint64_t max_slots = cuts_longest(source) + cuts_longest(target);
    *pattern = (skl_pattern){.context = context,
                             .references = 1,
                             .serial = ++context->serial,
                             .index_type = index_type_for(context, max_slots),
                             .parts = (pattern_part *)(pattern + 1)};
    cuts_assign(&pattern->source, source);
    cuts_assign(&pattern->target, target);
    for (int d = 0; d < context->local_count; d++)
        pattern->parts[d].counts.own = range_count(cuts_part(target, context->first_device + d));
    context_own(context, &pattern->link, free_pattern);
    return pattern;
}

skl_status skl_pattern_destroy(skl_pattern *pattern)
{
    api_call call = call_open(pattern ? pattern->context : NULL, "skl_pattern_destroy");
    call_check_same(&call, "#%" PRIu64, pattern ? pattern->serial : 0);
    if (!call.stopped)
        pattern_release(pattern);
    return call_end_collective(&call);
}

api_call pattern_open_call(const char *name, const skl_pattern *pattern, const skl_function *op,
                           const skl_vector *x, const skl_arg *args, const skl_vector *out)
{
    api_call call = skeleton_open_call(name, NULL, op, x, NULL, args, out, "");
    if (!call.context && pattern)
        call = call_open(pattern->context, name);
    call_check_same(&call, "pattern #%" PRIu64, pattern ? pattern->serial : 0);
    if (!call.stopped)
        call_record_shared(&call, REQUIRED(pattern, "the pattern"));
    if (!call.stopped && pattern && pattern->context != call.context)
        call_record_shared(&call, FAIL(SKL_ERR_ARGUMENT, "the pattern belongs to another context"));
    return call;
}

skl_status pattern_check_length(const skl_pattern *pattern, pattern_end end,
                                const skl_vector *vector, const char *what)
{
    uint64_t length = end == PATTERN_SOURCE ? pattern->source.length : pattern->target.length;
    if (vector->store.length != length)
        return FAIL(SKL_ERR_ARGUMENT,
                    "%s has %" PRIu64 " elements, but the pattern's %s has %" PRIu64, what,
                    vector->store.length, end == PATTERN_SOURCE ? "source" : "target", length);
    return SKL_OK;
}

void pattern_require_vector(api_call *call, const skl_pattern *pattern, pattern_end end,
                            skl_vector *vector, vector_use use, const char *what)
{
    vector_require(call, vector, use, what);
    if (!call->stopped)
        call_record_shared(call, pattern_check_length(pattern, end, vector, what));
}

skl_status pattern_start_kernel(device_task here, const skl_pattern *pattern,
                                const kernel_template *template, kernel_inputs inputs,
                                launch *started)
{
    return task_start_kernel(here.task, here.local, template,
                             SETTINGS({"SKL_LONG_INDEX", is_long_index(pattern->index_type)}),
                             &inputs, started);
}

skl_status pattern_clip(device_task here, const skl_pattern *pattern, device_array positions,
                        uint64_t added, range part, device_array to)
{
    if (to.count == 0)
        return SKL_OK;
    launch kernel;
    RETURN_IF_ERROR(
        pattern_start_kernel(here, pattern, &clip_positions, (kernel_inputs){0}, &kernel));
    launch_place(&kernel, positions.at);
    launch_ulong(&kernel, added);
    launch_ulong(&kernel, part.first);
    launch_ulong(&kernel, part.end);
    launch_place(&kernel, to.at);
    return launch_for_each(here.task, &kernel, to.count);
}
