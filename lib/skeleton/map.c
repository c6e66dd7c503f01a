/* Map and zip. */
#include "skeleton/map.h"

#include "function/stack.h"
#include "kernels/map.cl.h"
#include "kernels/packet.cl.h"
#include "skeleton/body.h"
#include "skeleton/tile.h"

/* A CPU's work-items each loop over a span: enough of them to balance uneven work, but not so many
 * that handing them out costs more than cheap work does. */
enum { SPANS_PER_UNIT = 8, COSTLY_SPANS_PER_UNIT = 256, SHORTEST_CHEAP_SPAN = 16384 };

static const kernel_template map_packets = {
    "map_packets", {packet_cl, map_cl}, {"SKL_PACK", "SKL_LONG_INDEX"}, true, NULL};
static const kernel_template map_spans = {
    "map_spans", {packet_cl, map_cl}, {"SKL_PACK", "SKL_INDEPENDENT"}, true, NULL};

static skl_status map_part(const skeleton_task *task, int local)
{
    const device *on = &task->context->devices[local];
    const skl_function *f = task->f.function;
    uint64_t count = range_count(task_part(task, local));
    if (count == 0)
        return SKL_OK;

    /* A function that knows of work-items gets one for each element. */
    bool sees_items = task->asks_ids || task->local_bytes > 0 || (f && f->work_group > 0);
    bool in_spans = !on->gpu_shapes && !sees_items;
    size_t widest = max_of(task->widest, task->output ? task->output->store->type->size : 0);
    uint64_t pack = in_spans || sees_items || task->is_costly || task->writes_arguments
                        ? 1
                        : packet_length(widest);
    kernel_body body = {
        .x = f ? NULL : task->x, .f = f ? &task->f : NULL, .finds_in_place = in_spans};
    launch run;
    RETURN_IF_ERROR(in_spans ? body_start(task, local, &map_spans,
                                          SETTINGS(1, !task->writes_arguments), &body, &run)
                             : body_start(task, local, &map_packets,
                                          SETTINGS(pack, count > INT32_MAX), &body, &run));
    launch_place(&run, task->output ? task_place(task, task->output->store, local) : (place){0});
    launch_ulong(&run, count);
    if (!in_spans) {
        size_t group =
            f && f->work_group > 0 ? f->work_group : task_fit_group(task, on, usual_group(on));
        RETURN_IF_ERROR(stack_check(on, task->private_bytes, group));
        return launch_run(&run, divide_up(count, pack * group), group);
    }
    uint64_t span = task->is_costly ? span_length(on, count, COSTLY_SPANS_PER_UNIT, 1)
                                    : span_length(on, count, SPANS_PER_UNIT, SHORTEST_CHEAP_SPAN);
    launch_ulong(&run, span);
    return launch_run(&run, divide_up(count, span), 1);
}

void map_run(skeleton_task *task)
{
    task_prepare(task);
    FOR_EACH_DEVICE (d, task)
        if (task->call->status == SKL_OK)
            call_record_local(task->call, map_part(task, d));
    task_finish(task);
}

static skl_status map_or_zip(api_call *opened, skl_function *f, const recipe_head *head,
                             const skl_arg *args, skl_vector *out)
{
    skeleton_task task;
    task_begin(&task, opened);
    for (int i = 0; i < head->elements; i++)
        vector_require(opened, head->vectors[i], TO_COMPUTE,
                       i == 0 ? "the input" : "the second input");
    task.x = head->vectors[0];
    task_set_function(&task, f, head, args);
    task_set_result(&task, out);
    map_run(&task);
    return call_end(opened);
}

skl_status skl_map(skl_function *f, skl_vector *x, const skl_arg *args, skl_vector *out)
{
    api_call opened = skeleton_open_call("skl_map", f, NULL, x, NULL, args, out, "");
    return map_or_zip(&opened, f, &(recipe_head){.elements = 1, .vectors = {x}}, args, out);
}

skl_status skl_zip(skl_function *f, skl_vector *x, skl_vector *y, const skl_arg *args,
                   skl_vector *out)
{
    api_call opened = skeleton_open_call("skl_zip", f, NULL, x, y, args, out, "");
    return map_or_zip(&opened, f, &(recipe_head){.elements = 2, .vectors = {x, y}}, args, out);
}
