/* Exclusive and inclusive scan. A tile is scanned by itself, and the fold of everything before it
 * is joined to each result from the left, which needs only associativity. With look-back a tile
 * learns that fold from the earlier ones as they run (look_back.cl); otherwise a first pass finds
 * the tiles' totals. Across devices, each part is reduced first, and starts from the totals of
 * those before. */
#include "skeleton/scan.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/cache.cl.h"
#include "kernels/look_back.cl.h"
#include "kernels/packet.cl.h"
#include "kernels/scan.cl.h"
#include "kernels/warp.cl.h"
#include "skeleton/buffers.h"
#include "skeleton/reduce.h"
#include "skeleton/tile.h"

enum {
    GPU_GROUP = 512,
    CPU_PACK = 8,

    CPU_SHORTEST_SPAN = 32768,
    BATCH = 32 /* as in look_back.cl */
};

/* As in scan.cl. */
enum { WANTS_TOTALS = 1, IS_INCLUSIVE = 2, HAS_CARRIES = 4 };

static const kernel_template scan_tiles = {
    "scan_tiles",
    {packet_cl, cache_cl, warp_cl, look_back_cl, scan_cl},
    {"SKL_GROUP", "SKL_PACK", "SKL_ROWS", "SKL_CHAINED", "SKL_BYTES_AHEAD"},
    false,
    NULL};
static const kernel_template scan_spans = {
    "scan_spans", {packet_cl, scan_cl}, {"SKL_PACK"}, false, NULL};

typedef struct {
    const skeleton_task *task;
    int local;
    const kernel_body *body;
    uint64_t count;
    tile_shape shape;
    uint64_t tile, tiles; /* a CPU's tiles are its spans */
} scan_plan;

static skl_status plan_scan(scan_plan *plan)
{
    const device *on = &plan->task->context->devices[plan->local];
    const kernel_body *body = plan->body;
    size_t size = body_value_type(body)->size;

    bool is_costly = body->x && plan->task->is_costly;
    if (on->gpu_shapes) {
        size_t group =
            cooperative_group(on, body->op ? body->op->function->work_group : 0, GPU_GROUP);
        group = task_fit_group(plan->task, on, group);
        plan->shape = held_tile(group, size, body->x ? plan->task->widest : 0, is_costly);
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

static skl_status run_pass(const scan_plan *plan, uint64_t flags, place carries, buffer scratch,
                           place out)
{
    const device *on = &plan->task->context->devices[plan->local];
    tile_shape shape = plan->shape;
    launch run;
    RETURN_IF_ERROR(on->gpu_shapes ? body_start(plan->task, plan->local, &scan_tiles,
                                                SETTINGS(shape.group, shape.pack, shape.rows,
                                                         on->look_back, bytes_ahead(on)),
                                                plan->body, &run)
                                   : body_start(plan->task, plan->local, &scan_spans,
                                                SETTINGS(shape.pack), plan->body, &run));
    launch_ulong(&run, plan->count);
    launch_uint(&run, flags | (carries.in.memory ? HAS_CARRIES : 0));
    launch_place(&run, carries);
    launch_place(&run, out);
    launch_buffer(&run, scratch);
    if (!on->gpu_shapes)
        launch_ulong(&run, plan->tile);
    return launch_run(&run, on->gpu_shapes ? plan->tiles : max_of(plan->tiles - 1, 1), shape.group);
}

skl_status board_create(device *on, uint64_t tiles, size_t value_size, buffer *board)
{
    uint64_t entries = tiles + tiles / BATCH + tiles / BATCH / BATCH;
    size_t bytes = (BATCH + entries * divide_up(value_size, sizeof(cl_uint))) * sizeof(cl_ulong);
    RETURN_IF_ERROR(buffer_create(on, bytes, board));
    return buffer_fill(on, *board, 0, bytes, NULL, 0);
}

skl_status scan_on_device(const skeleton_task *task, int local, const kernel_body *body,
                          uint64_t count, bool inclusive, place carry, place out)
{
    if (count == 0)
        return SKL_OK;
    device *on = &task->context->devices[local];
    scan_plan plan = {.task = task, .local = local, .body = body, .count = count};
    RETURN_IF_ERROR(plan_scan(&plan));
    uint64_t flags = inclusive ? IS_INCLUSIVE : 0;
    size_t size = body_value_type(body)->size;
    place scratch = {0};
    skl_status status = SKL_OK;

    if (!on->gpu_shapes) {
        status = buffer_create(on, (plan.tiles - 1) * size, &scratch.in);
        if (status == SKL_OK)
            status = run_pass(&plan, flags | WANTS_TOTALS, carry, scratch.in, out);
        if (plan.tiles > 1)
            if (status == SKL_OK)
                status = run_pass(&plan, flags, carry, scratch.in, out);
    } else if (on->look_back || plan.tiles == 1) {
        if (plan.tiles > 1)
            status = board_create(on, plan.tiles, size, &scratch.in);
        if (status == SKL_OK)
            status = run_pass(&plan, flags, carry, scratch.in, out);
    } else {
        /* Reduce, then scan: the tiles' totals, scanned, are their carries. */
        kernel_body totals = body_for_plain(body, &scratch);
        status = buffer_create(on, plan.tiles * size, &scratch.in);
        if (status == SKL_OK)
            status = run_pass(&plan, WANTS_TOTALS, (place){0}, (buffer){0}, scratch);
        if (status == SKL_OK)
            status = scan_on_device(task, local, &totals, plan.tiles, false, carry, scratch);
        if (status == SKL_OK)
            status = run_pass(&plan, flags, scratch, (buffer){0}, out);
    }
    buffer_release(on, &scratch.in);
    return status;
}

skl_status scan_sums(const skeleton_task *task, int local, const element_type *type, buffer values,
                     uint64_t count, bool inclusive)
{
    place all = {values, 0};
    return scan_on_device(task, local,
                          &(kernel_body){.x_type = type, .plain = &all, .sum_type = type}, count,
                          inclusive, (place){0}, all);
}

/* Folds the totals of the parts before this device's, if there are any, into `carry`. */
static skl_status fold_carry(const skeleton_task *task, int local, const kernel_body *body,
                             const char *totals, buffer carry)
{
    device *on = &task->context->devices[local];
    size_t size = body_value_type(body)->size, count = 0;
    for (int number = 0; number < task->context->first_device + local; number++)
        count += !range_is_empty(cuts_part(task->cuts, number));
    place before = {0};
    kernel_body plain = body_for_plain(body, &before);
    RETURN_IF_ERROR(buffer_create(on, count * size, &before.in));
    skl_status status = buffer_write(on, before.in, 0, count * size, totals);
    if (status == SKL_OK)
        status = reduce_on_device(task, local, &plain, count, (place){carry, 0});
    buffer_release(on, &before.in);
    return status;
}

static bool needs_carry(const skeleton_task *task, int local)
{
    return task_part(task, local).first > 0 && !range_is_empty(task_part(task, local));
}

/* A part cannot start until it knows the total of the parts before it. False if a rank has failed.
 */
static bool gather_carries(const skeleton_task *task, const kernel_body *body,
                           const buffer *carries)
{
    size_t size = body_value_type(body)->size, kept = 0;
    FOR_EACH_DEVICE (d, task) {
        range part = task_part(task, d);
        if (!range_is_empty(part) && part.end < task->x->store.length)
            if (task->call->status == SKL_OK)
                call_record_local(task->call, reduce_on_device(task, d, body, range_count(part),
                                                               (place){carries[d], 0}));
    }
    char *totals = gather_from_devices(task, carries, size, false);
    if (!totals)
        return false;
    for (int number = 0; number < task->context->device_count; number++)
        if (!range_is_empty(cuts_part(task->cuts, number)))
            memmove(totals + size * kept++, totals + size * (size_t)number, size);
    FOR_EACH_DEVICE (d, task)
        if (needs_carry(task, d))
            if (task->call->status == SKL_OK)
                call_record_local(task->call, fold_carry(task, d, body, totals, carries[d]));
    free(totals);
    return true;
}

static void scan_parts(const skeleton_task *task, bool inclusive)
{
    kernel_body body = {.x = task->x, .op = &task->op};
    bool has_carries = task->context->device_count > 1;
    buffer *carries = has_carries ? buffers_create(task, body_value_type(&body)->size) : NULL;
    if (!has_carries || gather_carries(task, &body, carries))
        FOR_EACH_DEVICE (d, task) {
            place carry = carries && needs_carry(task, d) ? (place){carries[d], 0} : (place){0};
            if (task->call->status == SKL_OK)
                call_record_local(task->call,
                                  scan_on_device(task, d, &body, range_count(task_part(task, d)),
                                                 inclusive, carry,
                                                 task_place(task, task->output->store, d)));
        }
    buffers_release(task, carries);
}

static skl_status scan(const char *name, skl_function *op, skl_vector *x, const skl_arg *args,
                       skl_vector *out, bool inclusive)
{
    api_call opened = skeleton_open_call(name, NULL, op, x, NULL, args, out, "");
    const element_type *type = x ? x->store.type : NULL;
    skeleton_task task;
    task_begin(&task, &opened);
    task_set_input(&task, x);
    task_set_operator(&task, op, type, args);
    task_set_output(&task, out, type);
    task_prepare(&task);
    if (!opened.stopped)
        scan_parts(&task, inclusive);
    call_confirm(&opened);
    task_finish(&task);
    return call_end(&opened);
}

skl_status skl_scan(skl_function *op, skl_vector *x, const skl_arg *args, skl_vector *out)
{
    return scan("skl_scan", op, x, args, out, false);
}

skl_status skl_scan_inclusive(skl_function *op, skl_vector *x, const skl_arg *args, skl_vector *out)
{
    return scan("skl_scan_inclusive", op, x, args, out, true);
}
