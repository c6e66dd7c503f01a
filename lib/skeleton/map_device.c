/* Chooses between the two kernels of map.cl, and launches one. */
#include "skeleton/map_device.h"

#include "function/stack.h"
#include "kernels/map.cl.h"
#include "kernels/packet.cl.h"
#include "skeleton/glue.h"
#include "skeleton/tile.h"

/* On a CPU, each work-item loops over a span. There are enough spans to balance uneven work between
 * the compute units, but not so many that scheduling them costs more than a cheap function does. */
enum { SPANS_PER_UNIT = 8, COSTLY_SPANS_PER_UNIT = 256, SHORTEST_CHEAP_SPAN = 16384 };

static const kernel_template map_packets = {
    .name = "map_packets", .files = {packet_cl, map_cl}, .may_contract = true};
static const kernel_template map_spans = {
    .name = "map_spans", .files = {packet_cl, map_cl}, .may_contract = true};

static kernel_inputs inputs_of(const skeleton_task *task, bool finds_in_place)
{
    bool has_f = task->f.function != NULL;
    return (kernel_inputs){.x = has_f ? NULL : task->x,
                           .f = has_f ? &task->f : NULL,
                           .finds_in_place = finds_in_place};
}

static skl_status launch_spans(const skeleton_task *task, int local, place out, uint64_t count)
{
    const device *on = &task->context->devices[local];
    uint64_t span = task->is_costly ? span_length(on, count, COSTLY_SPANS_PER_UNIT, 1)
                                    : span_length(on, count, SPANS_PER_UNIT, SHORTEST_CHEAP_SPAN);
    kernel_inputs inputs = inputs_of(task, true);
    launch kernel;
    RETURN_IF_ERROR(task_start_kernel(task, local, &map_spans,
                                      SETTINGS({"SKL_INDEPENDENT", !task->writes_arguments}),
                                      &inputs, &kernel));
    launch_place(&kernel, out);
    launch_ulong(&kernel, count);
    launch_ulong(&kernel, span);
    return launch_run(&kernel, divide_up(count, span), 1);
}

/* One packet for each work-item is enough, as a map is bound by memory bandwidth. On NVIDIA's
 * data-centre GPUs, saxpy is no faster with other work-group sizes, more packets, cache hints or
 * prefetching. */
static skl_status launch_packets(const skeleton_task *task, int local, place out, uint64_t count,
                                 uint64_t pack)
{
    const device *on = &task->context->devices[local];
    const skl_function *f = task->f.function;
    size_t group =
        f && f->work_group > 0 ? f->work_group : task_fit_group(task, on, usual_group(on));
    kernel_inputs inputs = inputs_of(task, false);
    launch kernel;
    RETURN_IF_ERROR(task_start_kernel(
        task, local, &map_packets,
        SETTINGS({"SKL_PACK", pack}, {"SKL_LONG_INDEX", count > INT32_MAX}), &inputs, &kernel));
    launch_place(&kernel, out);
    launch_ulong(&kernel, count);
    RETURN_IF_ERROR(stack_check(on, task->private_bytes, group));
    return launch_run(&kernel, divide_up(count, pack * group), group);
}

skl_status map_on_device(const skeleton_task *task, int local)
{
    uint64_t count = range_count(task_part(task, local));
    if (count == 0)
        return SKL_OK;
    place out = task->output ? task_place(task, task->output->store, local) : (place){0};

    /* A function that asks for its work-item's id, uses local memory or has a work-group size
     * expects one work-item for each element. */
    const skl_function *f = task->f.function;
    if (task->uses_work_item_ids || task->local_bytes > 0 || (f && f->work_group > 0))
        return launch_packets(task, local, out, count, 1);
    if (!task->context->devices[local].gpu_shapes)
        return launch_spans(task, local, out, count);
    bool uses_packets = !task->is_costly && !task->writes_arguments;
    return launch_packets(task, local, out, count,
                          uses_packets ? packet_length(task_widest_with_output(task)) : 1);
}
