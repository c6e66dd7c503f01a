/* skl_filter, a stable compaction. An element's place in the output is the number of kept elements
 * before it, which is a scan of the predicate's results. The survivors stay on their devices: only
 * the counts are gathered, and they become the cuts of the new vector. */
#include <stdlib.h>

#include "kernels/cache.cl.h"
#include "kernels/filter.cl.h"
#include "kernels/look_back.cl.h"
#include "kernels/packet.cl.h"
#include "kernels/warp.cl.h"
#include "skeleton/array.h"
#include "skeleton/buffers.h"
#include "skeleton/prepare.h"
#include "skeleton/scan_device.h"
#include "skeleton/tile.h"

enum {
    GPU_GROUP = 256,
    CPU_SPANS_PER_UNIT = 4,
    CPU_SHORTEST_SPAN = 16384,
    SHRINK_FACTOR =
        4 /* survivors move to a smaller buffer if theirs is this many times too large */
};

static const kernel_template filter_tiles = {
    .name = "filter_tiles",
    .files = {packet_cl, cache_cl, warp_cl, look_back_cl, filter_cl},
    .may_contract = true};
static const kernel_template filter_spans = {
    .name = "filter_spans", .files = {packet_cl, filter_cl}, .may_contract = true};

typedef struct {
    const skeleton_task *task;
    int local;
    device *on;
    uint64_t count, tile, tiles;
    tile_shape shape;
    const element_type *value_type; /* holds a count of elements */
    buffer keep_flags;              /* without look-back: the predicate's result for each element */
    buffer scratch; /* the tile states for look-back, or else a count for each tile */
    buffer survivors;
    buffer total; /* gets their number */
} filter_plan;

static skl_status plan_filter(filter_plan *plan)
{
    const skeleton_task *task = plan->task;
    size_t size = task->x->store.type->size;
    plan->value_type = type_find(task->context, plan->count <= UINT32_MAX ? "uint" : "ulong");
    if (plan->on->gpu_shapes) {
        size_t group = cooperative_group(plan->on, task->f.function->work_group, GPU_GROUP);
        plan->shape = register_tile(task_fit_group(task, plan->on, group), size, task->widest,
                                    task->is_costly);
        RETURN_IF_ERROR(tile_fit(plan->on, local_budget(plan->on, task->local_bytes),
                                 plan->value_type->size + plan->shape.pack * size,
                                 plan->value_type->size, &plan->shape));
        plan->tile = tile_length(plan->shape);
    } else {
        plan->shape = (tile_shape){1, 1, 1};
        plan->tile = span_length(plan->on, plan->count, CPU_SPANS_PER_UNIT,
                                 task->is_costly ? 1 : CPU_SHORTEST_SPAN);
    }
    plan->tiles = divide_up(plan->count, plan->tile);
    return SKL_OK;
}

static skl_status launch_pass(const filter_plan *plan, bool only_counts)
{
    const skeleton_task *task = plan->task;
    tile_shape shape = plan->shape;
    kernel_inputs inputs = {.x = task->x, .f = &task->f, .value_type = plan->value_type};
    launch kernel;
    if (plan->on->gpu_shapes)
        RETURN_IF_ERROR(task_start_kernel(
            task, plan->local, &filter_tiles,
            SETTINGS({"SKL_GROUP", shape.group}, {"SKL_PACK", shape.pack}, {"SKL_ROWS", shape.rows},
                     {"SKL_LOOKS_BACK", plan->on->look_back},
                     {"SKL_BYTES_AHEAD", bytes_ahead(plan->on)}),
            &inputs, &kernel));
    else
        RETURN_IF_ERROR(
            task_start_kernel(task, plan->local, &filter_spans, NULL, &inputs, &kernel));
    launch_ulong(&kernel, plan->count);
    launch_uint(&kernel, only_counts);
    launch_buffer(&kernel, plan->keep_flags);
    launch_buffer(&kernel, plan->scratch);
    launch_buffer(&kernel, plan->survivors);
    launch_buffer(&kernel, plan->total);
    if (!plan->on->gpu_shapes)
        launch_ulong(&kernel, plan->tile);
    return launch_run(&kernel, plan->tiles, shape.group);
}

/* Without look-back it takes two passes, with a scan of the tiles' counts between them. The first
 * keeps the predicate's results, since a function must be applied to each element only once. */
static skl_status launch_passes(filter_plan *plan)
{
    if (plan->on->look_back) {
        if (plan->tiles > 1)
            RETURN_IF_ERROR(
                tile_states_create(plan->on, plan->tiles, plan->value_type->size, &plan->scratch));
        return launch_pass(plan, false);
    }
    RETURN_IF_ERROR(buffer_create(plan->on, plan->count, &plan->keep_flags));
    RETURN_IF_ERROR(buffer_create(plan->on, plan->tiles * plan->value_type->size, &plan->scratch));
    RETURN_IF_ERROR(launch_pass(plan, true));
    RETURN_IF_ERROR(
        scan_sums(plan->task, plan->local, plan->value_type, plan->scratch, plan->tiles, true));
    return launch_pass(plan, false);
}

static skl_status filter_part(const skeleton_task *task, int local, buffer total, buffer *survivors)
{
    filter_plan plan = {.task = task,
                        .local = local,
                        .on = &task->context->devices[local],
                        .count = range_count(task_part(task, local)),
                        .total = total};
    if (plan.count == 0)
        return SKL_OK;
    RETURN_IF_ERROR(plan_filter(&plan));
    RETURN_IF_ERROR(buffer_create(plan.on, plan.count * task->x->store.type->size, survivors));
    plan.survivors = *survivors;
    skl_status status = launch_passes(&plan);
    buffer_release(plan.on, &plan.keep_flags);
    buffer_release(plan.on, &plan.scratch);
    return status;
}

static skl_status shrink(device *on, size_t bytes, buffer *survivors)
{
    if (bytes >= survivors->bytes / SHRINK_FACTOR)
        return SKL_OK;
    buffer smaller;
    RETURN_IF_ERROR(buffer_create(on, bytes, &smaller));
    skl_status status = buffer_copy(on, *survivors, 0, smaller, 0, bytes);
    buffer_release(on, survivors);
    *survivors = smaller;
    return status;
}

/* Collective. Makes the new vector from the devices' buffers of survivors, which it takes over. If
 * a rank has failed and the call goes on, the vector is empty. */
static skl_vector *collect_survivors(const skeleton_task *task, const buffer *totals,
                                     buffer *survivors)
{
    skl_context *context = task->context;
    const element_type *type = task->x->store.type;
    uint64_t *counts = gather_from_devices(task, totals, sizeof(uint64_t), false);
    struct cuts cuts = cuts_even(context->device_count, 0);
    if (!task->call->stopped && counts)
        RETRY_WITH_RESERVE(task->call, cuts_from_counts(context->device_count, counts, &cuts));
    skl_vector *out = vector_create(task->call, type, cuts.length, &cuts, false);
    for (int d = 0; out && counts && d < context->local_count; d++) {
        range part = storage_part(&out->store, d);
        if (task->call->status == SKL_OK)
            call_record_local(task->call, shrink(&context->devices[d],
                                                 range_count(part) * type->size, &survivors[d]));
        storage_adopt_buffer(&out->store, d, part.first, &survivors[d]);
    }
    cuts_release(&cuts);
    free(counts);
    return out;
}

static skl_status check_predicate(const skl_function *keep)
{
    const parameter *result = &keep->result;
    if (result->as->passed != BY_VALUE || !(result->is_bool || is_integer(result->type)))
        return FAIL(SKL_ERR_TYPE, "\"%s\" must return bool or an integer, not %s",
                    function_name(keep), result->as->declared);
    return SKL_OK;
}

skl_status skl_filter(skl_function *keep, skl_vector *x, const skl_arg *args, skl_vector **out)
{
    api_call call = skeleton_open_call("skl_filter", keep, NULL, x, NULL, args, NULL, "");
    skeleton_task task;
    task_begin(&task, &call);
    task_set_input(&task, x);
    task_set_function(&task, keep,
                      &(leading_parameters){.unbound = 1, .types = {x ? x->store.type : NULL}},
                      args);
    if (!call.stopped)
        call_record_shared(&call, check_predicate(keep));
    if (call.status == SKL_OK)
        call_record_local(&call, REQUIRED(out, "the place for the output"));
    task_prepare(&task);

    buffer *totals = buffers_create(&task, sizeof(uint64_t));
    buffer *survivors = buffers_create(&task, 0);
    FOR_EACH_DEVICE (d, &task)
        call_record_local(&call, filter_part(&task, d, totals[d], &survivors[d]));
    skl_vector *kept = call.stopped ? NULL : collect_survivors(&task, totals, survivors);
    buffers_release(&task, totals);
    buffers_release(&task, survivors);
    task_finish(&task);
    return vector_hand_over(&call, kept, out);
}
