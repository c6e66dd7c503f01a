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

static skl_status map_part(const skeleton_call *call, int local)
{
    const device *on = &call->context->devices[local];
    const skl_function *f = call->f.function;
    uint64_t count = range_count(call_part(call, local));
    if (count == 0)
        return SKL_OK;

    /* A function that knows of work-items gets one for each element. */
    bool sees_items = call->asks_ids || call->local_bytes > 0 || (f && f->work_group > 0);
    bool in_spans = !on->gpu_shapes && !sees_items;
    size_t widest = most(call->widest, call->output ? call->output->store->type->size : 0);
    uint64_t pack = in_spans || sees_items || call->is_costly || call->writes_arguments
                        ? 1
                        : packet_length(widest);
    kernel_body body = {
        .x = f ? NULL : call->x, .f = f ? &call->f : NULL, .finds_in_place = in_spans};
    launch run;
    TRY(in_spans
            ? body_start(call, local, &map_spans, SETTINGS(1, !call->writes_arguments), &body, &run)
            : body_start(call, local, &map_packets, SETTINGS(pack, count > INT32_MAX), &body,
                         &run));
    launch_place(&run, call->output ? call_place(call, call->output->store, local) : (place){0});
    launch_ulong(&run, count);
    if (!in_spans) {
        size_t group =
            f && f->work_group > 0 ? f->work_group : call_fit_group(call, on, usual_group(on));
        TRY(stack_check(on, call->private_bytes, group));
        return launch_run(&run, divide_up(count, pack * group), group);
    }
    uint64_t span = call->is_costly ? span_length(on, count, COSTLY_SPANS_PER_UNIT, 1)
                                    : span_length(on, count, SPANS_PER_UNIT, SHORTEST_CHEAP_SPAN);
    launch_ulong(&run, span);
    return launch_run(&run, divide_up(count, span), 1);
}

void map_run(skeleton_call *call)
{
    call_prepare(call);
    FOR_EACH_DEVICE (d, call)
        LOCAL(call->entry, map_part(call, d));
    call_finish(call);
}

static skl_status map_or_zip(entry *opened, skl_function *f, const recipe_head *head,
                             const skl_arg *args, skl_vector *out)
{
    skeleton_call call;
    call_begin(&call, opened);
    for (int i = 0; i < head->elements; i++)
        vector_require(opened, head->vectors[i], TO_COMPUTE,
                       i == 0 ? "the input" : "the second input");
    call.x = head->vectors[0];
    call_set_function(&call, f, head, args);
    call_set_result(&call, out);
    map_run(&call);
    return entry_end(opened);
}

skl_status skl_map(skl_function *f, skl_vector *x, const skl_arg *args, skl_vector *out)
{
    entry opened = skeleton_entry("skl_map", f, NULL, x, NULL, args, out, "");
    return map_or_zip(&opened, f, &(recipe_head){.elements = 1, .vectors = {x}}, args, out);
}

skl_status skl_zip(skl_function *f, skl_vector *x, skl_vector *y, const skl_arg *args,
                   skl_vector *out)
{
    entry opened = skeleton_entry("skl_zip", f, NULL, x, y, args, out, "");
    return map_or_zip(&opened, f, &(recipe_head){.elements = 2, .vectors = {x, y}}, args, out);
}
