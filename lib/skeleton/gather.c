/* skl_gather_view and skl_gather, which only stores such a view. The work is done when a task reads
 * the view: task_prepare fetches the ghosts (ghosts.h), and the kernel then reads every element
 * where it lies, through its slot (glue.c, gather.cl). */
#include "skeleton/pattern.h"
#include "skeleton/prepare.h"

static void release_inputs(skl_vector *view)
{
    vector_release(view->gathered);
    pattern_release(view->pattern);
}

/* NULL if the call has stopped. */
static skl_vector *create_view(api_call *call, skl_pattern *pattern, skl_vector *x)
{
    if (!call->stopped && view_binding_count(x) + GATHER_BINDINGS > MAX_BINDINGS)
        call_record_shared(call, FAIL(SKL_ERR_ARGUMENT,
                                      "the views under the input nest too deeply; map one of "
                                      "them into a vector"));
    if (call->stopped)
        return NULL;
    skl_vector *view =
        vector_create(call, x->store.type, pattern->source.length, &pattern->source, true);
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
    api_call call = pattern_open_call("skl_gather_view", pattern, NULL, x, NULL, NULL);
    /* As for other views, the input's state is checked when the view is used. */
    if (!call.stopped)
        call_record_shared(&call, vector_check_use(call.context, x, TO_COMPUTE, "the input"));
    if (!call.stopped)
        call_record_shared(&call, pattern_check_length(pattern, PATTERN_TARGET, x, "the input"));
    if (call.status == SKL_OK)
        call_record_local(&call, REQUIRED(view, "the place for the view"));
    return vector_hand_over(&call, create_view(&call, pattern, x), view);
}

skl_status skl_gather(skl_pattern *pattern, skl_vector *x, skl_vector *out)
{
    api_call call = pattern_open_call("skl_gather", pattern, NULL, x, NULL, out);
    pattern_require_vector(&call, pattern, PATTERN_TARGET, x, TO_COMPUTE, "the input");
    pattern_require_vector(&call, pattern, PATTERN_SOURCE, out, TO_WRITE, "the output");
    if (!call.stopped && x == out)
        call_record_shared(
            &call, FAIL(SKL_ERR_ARGUMENT, "the output is the input; gather into another vector"));
    skl_vector *view = create_view(&call, pattern, x);
    skeleton_task task;
    task_begin(&task, &call);
    task_set_input(&task, view);
    task_set_output(&task, out, x ? x->store.type : NULL);
    task_execute_map(&task);
    vector_release(view);
    return call_end_collective(&call);
}
