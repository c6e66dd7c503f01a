/* A pattern's life, and what all calls on patterns share. */
#include "skeleton/pattern.h"

#include <stdlib.h>

#include "kernels/index.cl.h"
#include "kernels/packet.cl.h"
#include "kernels/patterns.cl.h"

static const kernel_template clip_positions = PATTERN_KERNEL("clip");

static void release_side(device *on, pattern_side *side)
{
    list *lists[] = {&side->served,           &side->slots,
                     &side->block_starts,     &side->order,
                     &side->arrivals.offsets, &side->arrivals.order,
                     &side->arrivals.has_own, &side->last.positions,
                     &side->last.slots};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        list_release(on, lists[i]);
    runs_release(on, &side->groups);
}

static void free_pattern(owned *link)
{
    skl_pattern *pattern = (skl_pattern *)link;
    skl_context *context = pattern->context;
    for (int d = 0; d < context->local_count; d++)
        release_side(&context->devices[d], &pattern->sides[d]);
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

void pattern_begin_creation(skeleton_task *task, api_call *opened, skl_vector *integers,
                            const char *what, const skl_vector *other, const char *what_other)
{
    task_begin(task, opened);
    if (!opened->stopped)
        call_record_shared(opened, vector_check_use(opened->context, integers, TO_COMPUTE, what));
    if (!opened->stopped)
        call_record_shared(opened,
                           vector_check_use(opened->context, other, TO_COMPUTE, what_other));
    if (!opened->stopped)
        call_record_shared(opened, check_integers(integers, what));
    task_set_input(task, integers);
    task->cuts = opened->stopped ? NULL : vector_block_cuts(integers);
    task_prepare(task);
}

/* One allocation holds the pattern and its sides. */
static skl_status allocate_pattern(const skl_context *context, skl_pattern **pattern)
{
    *pattern =
        allocate_zeroed(1, sizeof **pattern + (size_t)context->local_count * sizeof(pattern_side));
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
                             .sides = (pattern_side *)(pattern + 1)};
    cuts_assign(&pattern->source, source);
    cuts_assign(&pattern->target, target);
    for (int d = 0; d < context->local_count; d++)
        pattern->sides[d].counts.own = range_count(cuts_part(target, context->first_device + d));
    context_own(context, &pattern->link, free_pattern);
    return pattern;
}

void pattern_connect(skl_pattern *pattern, route *pieces, route_way to_ghosts)
{
    api_call *call = pieces->call;
    struct cuts arrived = {0};
    bool is_told = route_tell(pieces) && route_gather_cuts(pieces, &arrived);
    cuts_release(&arrived);
    if (!is_told)
        call_agree(call);
    if (call->stopped || pieces->max_streams == 0)
        return;
    const skl_context *context = call->context;
    for (int d = 0; d < context->local_count; d++) {
        const uint64_t *leaving = route_leaving(pieces, d), *arriving = route_arriving(pieces, d);
        const uint64_t *ghosts = to_ghosts == FORWARDS ? arriving : leaving;
        pattern_side *side = &pattern->sides[d];
        int own = context->first_device + d;
        side->counts.below = route_sum(ghosts, own);
        side->counts.above = route_sum(ghosts, context->device_count) - side->counts.below;
        side->served_below = route_sum(to_ghosts == FORWARDS ? leaving : arriving, own);
    }
    pattern->to_ghosts = route_plan(pieces, to_ghosts);
    pattern->from_ghosts = route_plan(pieces, to_ghosts == FORWARDS ? BACKWARDS : FORWARDS);
}

skl_status pattern_hand_over(api_call *call, skl_pattern *pattern, skl_pattern **result)
{
    if (call_report(call) && result)
        *result = pattern;
    else
        pattern_release(pattern);
    return call_end(call);
}

skl_status skl_pattern_destroy(skl_pattern *pattern)
{
    api_call call = call_open(pattern ? pattern->context : NULL, "skl_pattern_destroy");
    call_check(&call, "#%" PRIu64, pattern ? pattern->serial : 0);
    if (!call.stopped)
        pattern_release(pattern);
    return call_end(&call);
}

api_call pattern_open_call(const char *name, const skl_pattern *pattern, const skl_function *op,
                           const skl_vector *x, const skl_arg *args, const skl_vector *out)
{
    api_call opened = skeleton_open_call(name, NULL, op, x, NULL, args, out, "");
    if (!opened.context && pattern)
        opened = call_open(pattern->context, name);
    call_check(&opened, "pattern #%" PRIu64, pattern ? pattern->serial : 0);
    if (!opened.stopped)
        call_record_shared(&opened, REQUIRED(pattern, "the pattern"));
    if (pattern && pattern->context != opened.context)
        if (!opened.stopped)
            call_record_shared(&opened,
                               FAIL(SKL_ERR_ARGUMENT, "the pattern belongs to another context"));
    return opened;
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

skl_status pattern_start_kernel(device_work work, const skl_pattern *pattern,
                                const kernel_template *template, kernel_body body, launch *started)
{
    return body_start(work.task, work.local, template,
                      SETTINGS(1, is_long_index(pattern->index_type)), &body, started);
}

skl_status pattern_clip(device_work work, const skl_pattern *pattern, list positions,
                        uint64_t added, range part, list to)
{
    if (to.count == 0)
        return SKL_OK;
    launch run;
    RETURN_IF_ERROR(pattern_start_kernel(work, pattern, &clip_positions, (kernel_body){0}, &run));
    launch_place(&run, positions.at);
    launch_ulong(&run, added);
    launch_ulong(&run, part.first);
    launch_ulong(&run, part.end);
    launch_place(&run, to.at);
    return launch_for_each(work, &run, to.count);
}
