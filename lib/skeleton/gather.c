/* Gather. Each device sends the elements that it serves, and receives its ghosts. The kernel that
 * takes the view then reads every element where it lies, through its slot (body.c, gather.cl). */
#include "skeleton/gather.h"

#include "skeleton/grouping.h"
#include "skeleton/map.h"
#include "skeleton/view.h"

static bool is_written(const skeleton_task *task, const skl_vector *vector)
{
    for (int i = 0; i < task->operand_count; i++)
        if (task->operands[i].vector == vector && task->operands[i].writes)
            return true;
    return false;
}

static skl_status pack_served(const skeleton_task *task, const operand *view, int local,
                              list *packed)
{
    const pattern_side *side = &view->vector->pattern->sides[local];
    device_work work = work_on(task, local);
    range part = cuts_part(&view->vector->pattern->target, task->context->first_device + local);
    list own = {view->store->type, storage_place(view->store, local, part.first),
                range_count(part)};
    RETURN_IF_ERROR(
        list_create(work.on, own.type, count_ghosts(side->counts), &view->ghosts[local]));
    return list_create_taken(work, list_body(&own), side->served, own.type, packed);
}

static void fetch_ghosts(const skeleton_task *task, operand *view)
{
    list *packed = lists_create(task);
    view->ghosts = lists_create(task);
    FOR_EACH_DEVICE (d, task)
        if (task->call->status == SKL_OK)
            call_record_local(task->call, pack_served(task, view, d, &packed[d]));
    lists_exchange(task->call, view->vector->pattern->to_ghosts, view->store->type->size, packed,
                   view->ghosts);
    lists_release(task, packed);
}

/* A vector that the call also writes is copied first, since any element may be read at any time. */
void gather_prepare(skeleton_task *task, operand *view)
{
    skl_pattern *pattern = view->vector->pattern;
    bool is_in_place = gathers_in_place(task, view->vector);
    skl_vector *read = is_in_place ? view->vector->gathered : view->vector;
    const struct cuts *cuts = is_in_place ? &pattern->target : task->cuts;
    if (is_in_place) {
        view->held = view_store_in(task->call, read, cuts, is_written(task, read));
    } else {
        skl_vector *stored = view_store(task->call, read, "a gather view");
        view->held = view_store_in(task->call, stored, cuts, false);
        vector_release(stored);
    }
    if (!view->held)
        return;
    view->store = &view->held->store;
    FOR_EACH_DEVICE (d, task) {
        if (task->call->status == SKL_OK)
            call_record_local(task->call,
                              storage_to_device(view->store, d,
                                                cuts_part(cuts, task->context->first_device + d)));
        if (is_in_place)
            if (task->call->status == SKL_OK)
                call_record_local(task->call, pattern_require_blocks(work_on(task, d), pattern));
    }
    if (is_in_place && pattern->to_ghosts)
        fetch_ghosts(task, view);
}

void gather_finish(const skeleton_task *task, const operand *view)
{
    lists_release(task, view->ghosts);
    vector_release(view->held);
}

static void release_inputs(skl_vector *view)
{
    vector_release(view->gathered);
    pattern_release(view->pattern);
}

/* NULL if the call has stopped. */
static skl_vector *create_view(api_call *opened, skl_pattern *pattern, skl_vector *x)
{
    if (!opened->stopped && view_weight(x) + GATHER_WEIGHT > MAX_WEIGHT)
        if (!opened->stopped)
            call_record_shared(opened, FAIL(SKL_ERR_ARGUMENT,
                                            "the views under the input nest too deeply; map one of "
                                            "them into a vector"));
    if (opened->stopped)
        return NULL;
    skl_vector *view =
        vector_create(opened, x->store.type, pattern->source.length, &pattern->source, true);
    if (!view)
        return NULL;
    view->cut_like = view;
    view->pattern = pattern;
    view->gathered = x;
    view->release_inputs = release_inputs;
    pattern->references++;
    x->references++;
    return view;
}

skl_status skl_gather_view(skl_pattern *pattern, skl_vector *x, skl_vector **view)
{
    api_call opened = pattern_open_call("skl_gather_view", pattern, NULL, x, NULL, NULL);
    /* As for other views, the input's state is checked when the view is used. */
    if (!opened.stopped)
        call_record_shared(&opened, vector_check_use(opened.context, x, TO_COMPUTE, "the input"));
    if (!opened.stopped)
        call_record_shared(&opened, pattern_check_length(pattern, PATTERN_TARGET, x, "the input"));
    if (opened.status == SKL_OK)
        call_record_local(&opened, REQUIRED(view, "the place for the view"));
    return vector_hand_over(&opened, create_view(&opened, pattern, x), view);
}

skl_status skl_gather(skl_pattern *pattern, skl_vector *x, skl_vector *out)
{
    api_call opened = pattern_open_call("skl_gather", pattern, NULL, x, NULL, out);
    pattern_require_vector(&opened, pattern, PATTERN_TARGET, x, TO_COMPUTE, "the input");
    pattern_require_vector(&opened, pattern, PATTERN_SOURCE, out, TO_WRITE, "the output");
    if (x == out)
        if (!opened.stopped)
            call_record_shared(
                &opened,
                FAIL(SKL_ERR_ARGUMENT, "the output is the input; gather into another vector"));
    skl_vector *view = create_view(&opened, pattern, x);
    skeleton_task task;
    task_begin(&task, &opened);
    task_set_input(&task, view);
    task_set_output(&task, out, x ? x->store.type : NULL);
    map_run(&task);
    vector_release(view);
    return call_end(&opened);
}
