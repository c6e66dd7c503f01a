#include "skeleton/pattern_create.h"

#include "skeleton/prepare.h"

static skl_status check_vectors(const skl_context *context, const skl_vector *integers,
                                const char *what, const skl_vector *other, const char *what_other)
{
    RETURN_IF_ERROR(vector_check_use(context, integers, TO_COMPUTE, what));
    RETURN_IF_ERROR(vector_check_use(context, other, TO_COMPUTE, what_other));
    return check_integers(integers, what);
}

void pattern_begin_creation(skeleton_task *task, api_call *call, skl_vector *integers,
                            const char *what, const skl_vector *other, const char *what_other)
{
    task_begin(task, call);
    if (!call->stopped)
        call_record_shared(call, check_vectors(call->context, integers, what, other, what_other));
    task_set_input(task, integers);
    task->cuts = call->stopped ? NULL : vector_block_cuts(integers);
    task_prepare(task);
}

void pattern_connect(skl_pattern *pattern, route *pieces, route_direction to_ghosts)
{
    api_call *call = pieces->call;
    /* The cuts are not needed. Gathering them lets the plans use larger rounds. */
    struct cuts arrived = {0};
    bool is_routed = route_exchange_lengths(pieces) && route_gather_cuts(pieces, &arrived);
    cuts_release(&arrived);
    if (!is_routed)
        call_agree(call);
    if (call->stopped || pieces->max_streams == 0)
        return;
    const skl_context *context = call->context;
    for (int d = 0; d < context->local_count; d++) {
        const uint64_t *leaving = route_leaving(pieces, d), *arriving = route_arriving(pieces, d);
        const uint64_t *ghosts = to_ghosts == FORWARDS ? arriving : leaving;
        pattern_part *on_device = &pattern->parts[d];
        int own = context->first_device + d;
        on_device->counts.below = route_sum(ghosts, own);
        on_device->counts.above =
            route_sum(ghosts, context->device_count) - on_device->counts.below;
        on_device->exports_below = route_sum(to_ghosts == FORWARDS ? leaving : arriving, own);
    }
    pattern->to_ghosts = route_plan(pieces, to_ghosts);
    pattern->from_ghosts = route_plan(pieces, to_ghosts == FORWARDS ? BACKWARDS : FORWARDS);
}

skl_status pattern_hand_over(api_call *call, skl_pattern *pattern, skl_pattern **result)
{
    if (call_agree_unless_abort_mode(call) && result)
        *result = pattern;
    else
        pattern_release(pattern);
    return call_end_collective(call);
}
