/* Each tile is scanned by itself, and the fold of everything before the tile, its carry, is joined
 * to each result from the left. That needs only associativity. There are three ways to find the
 * carries:
 *
 *     look-back         On a GPU that allows it, one pass. A tile learns its carry from the
 *                       earlier tiles while they run (look_back.cl).
 *     reduce-then-scan  On other GPUs, a first pass finds the tiles' totals. Scanning those gives
 *                       the carries for a second pass.
 *     spans             On a CPU, two passes over long spans, about one for each compute unit
 *                       (skl_scan_spans in scan.cl).
 */
#include "skeleton/scan_device.h"

#include "kernels/cache.cl.h"
#include "kernels/look_back.cl.h"
#include "kernels/packet.cl.h"
#include "kernels/scan.cl.h"
#include "kernels/warp.cl.h"
#include "skeleton/tile.h"

enum { GPU_GROUP = 512, CPU_PACK = 8, CPU_SHORTEST_SPAN = 32768 };

static const kernel_template scan_tiles = {
    .name = "scan_tiles", .files = {packet_cl, cache_cl, warp_cl, look_back_cl, scan_cl}};
static const kernel_template scan_spans = {.name = "scan_spans", .files = {packet_cl, scan_cl}};

typedef struct {
    const skeleton_task *task;
    int local;
    const kernel_inputs *inputs;
    uint64_t count;
    tile_shape shape;
    uint64_t tile, tiles; /* a CPU's tiles are its spans */
} scan_plan;

static skl_status plan_scan(scan_plan *plan)
{
    const device *on = &plan->task->context->devices[plan->local];
    const kernel_inputs *inputs = plan->inputs;
    size_t size = inputs_value_type(inputs)->size;

    bool is_costly = inputs->x && plan->task->is_costly;
    if (on->gpu_shapes) {
        size_t group =
            cooperative_group(on, inputs->op ? inputs->op->function->work_group : 0, GPU_GROUP);
        group = task_fit_group(plan->task, on, group);
        plan->shape = register_tile(group, size, inputs->x ? plan->task->widest : 0, is_costly);
        RETURN_IF_ERROR(tile_fit(on, local_budget(on, 0), size, size, &plan->shape));
        plan->tile = tile_length(plan->shape);
    } else {
        plan->shape = (tile_shape){1, is_costly || size > 16 ? 1 : CPU_PACK, 1};
        uint64_t units = on->limits[LIMIT_COMPUTE_UNITS];
        plan->tile = max_of(divide_up(plan->count, units > 1 ? units + 1 : 1), CPU_SHORTEST_SPAN);
    }
    plan->tiles = divide_up(plan->count, plan->tile);
    return SKL_OK;
}

/* `scratch` has the tile states for look-back, or the spans' totals on a CPU. */
static skl_status launch_pass(const scan_plan *plan, uint64_t flags, place carries, buffer scratch,
                              place out)
{
    const device *on = &plan->task->context->devices[plan->local];
    tile_shape shape = plan->shape;
    launch kernel;
    if (on->gpu_shapes)
        RETURN_IF_ERROR(task_start_kernel(
            plan->task, plan->local, &scan_tiles,
            SETTINGS({"SKL_GROUP", shape.group}, {"SKL_PACK", shape.pack}, {"SKL_ROWS", shape.rows},
                     {"SKL_LOOKS_BACK", on->look_back}, {"SKL_BYTES_AHEAD", bytes_ahead(on)}),
            plan->inputs, &kernel));
    else
        RETURN_IF_ERROR(task_start_kernel(plan->task, plan->local, &scan_spans,
                                          SETTINGS({"SKL_PACK", shape.pack}), plan->inputs,
                                          &kernel));
    launch_ulong(&kernel, plan->count);
    launch_uint(&kernel, flags | (carries.in.memory ? SKL_HAS_CARRIES : 0));
    launch_place(&kernel, carries);
    launch_place(&kernel, out);
    launch_buffer(&kernel, scratch);
    if (!on->gpu_shapes)
        launch_ulong(&kernel, plan->tile);
    return launch_run(&kernel, on->gpu_shapes ? plan->tiles : max_of(plan->tiles - 1, 1),
                      shape.group);
}

skl_status tile_states_create(device *on, uint64_t tiles, size_t value_size, buffer *tile_states)
{
    uint64_t batches = tiles / SKL_LOOK_BACK_BATCH, blocks = batches / SKL_LOOK_BACK_BATCH;
    uint64_t entry_words = divide_up(value_size, sizeof(cl_uint));
    size_t bytes =
        (SKL_LOOK_BACK_HEADER + (tiles + batches + blocks) * entry_words) * sizeof(cl_ulong);
    RETURN_IF_ERROR(buffer_create(on, bytes, tile_states));
    return buffer_fill(on, *tile_states, 0, bytes, NULL, 0);
}

static skl_status scan_in_spans(const scan_plan *plan, device *on, uint64_t flags, place carry,
                                place out)
{
    buffer totals;
    RETURN_IF_ERROR(
        buffer_create(on, (plan->tiles - 1) * inputs_value_type(plan->inputs)->size, &totals));
    skl_status status = launch_pass(plan, flags | SKL_WANTS_TOTALS, carry, totals, out);
    if (status == SKL_OK && plan->tiles > 1)
        status = launch_pass(plan, flags, carry, totals, out);
    buffer_release(on, &totals);
    return status;
}

/* With look-back, or for a single tile, which has nothing to look back at. */
static skl_status scan_in_one_pass(const scan_plan *plan, device *on, uint64_t flags, place carry,
                                   place out)
{
    buffer tile_states = {0};
    skl_status status = SKL_OK;
    if (plan->tiles > 1)
        status = tile_states_create(on, plan->tiles, inputs_value_type(plan->inputs)->size,
                                    &tile_states);
    if (status == SKL_OK)
        status = launch_pass(plan, flags, carry, tile_states, out);
    buffer_release(on, &tile_states);
    return status;
}

static skl_status reduce_then_scan(const scan_plan *plan, device *on, uint64_t flags, place carry,
                                   place out)
{
    place totals = {0}; /* an exclusive scan turns them into the tiles' carries */
    RETURN_IF_ERROR(
        buffer_create(on, plan->tiles * inputs_value_type(plan->inputs)->size, &totals.in));
    kernel_inputs of_totals = inputs_for_partials(plan->inputs, &totals);
    skl_status status = launch_pass(plan, SKL_WANTS_TOTALS, (place){0}, (buffer){0}, totals);
    if (status == SKL_OK)
        status =
            scan_on_device(plan->task, plan->local, &of_totals, plan->tiles, false, carry, totals);
    if (status == SKL_OK)
        status = launch_pass(plan, flags, totals, (buffer){0}, out);
    buffer_release(on, &totals.in);
    return status;
}

skl_status scan_on_device(const skeleton_task *task, int local, const kernel_inputs *inputs,
                          uint64_t count, bool inclusive, place carry, place out)
{
    if (count == 0)
        return SKL_OK;
    device *on = &task->context->devices[local];
    scan_plan plan = {.task = task, .local = local, .inputs = inputs, .count = count};
    RETURN_IF_ERROR(plan_scan(&plan));
    uint64_t flags = inclusive ? SKL_IS_INCLUSIVE : 0;
    if (!on->gpu_shapes)
        return scan_in_spans(&plan, on, flags, carry, out);
    if (on->look_back || plan.tiles == 1)
        return scan_in_one_pass(&plan, on, flags, carry, out);
    return reduce_then_scan(&plan, on, flags, carry, out);
}

skl_status scan_sums(const skeleton_task *task, int local, const element_type *type, buffer values,
                     uint64_t count, bool inclusive)
{
    place all = {values, 0};
    return scan_on_device(task, local,
                          &(kernel_inputs){.x_type = type, .array = &all, .value_type = type},
                          count, inclusive, (place){0}, all);
}
