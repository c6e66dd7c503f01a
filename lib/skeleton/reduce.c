/* skl_reduce and skl_reduce_into.
 *
 * The operator is applied along one fixed binary tree over the global indices (layout/tree.h). So
 * the result's bits depend neither on the cuts nor on the kernels' shapes.
 *
 * A device climbs that tree in passes. Each pass takes a range of the nodes of one level, and each
 * work-group climbs several levels within one aligned tile of them (reduce.cl). A part's ends
 * seldom fall on a power of two, so some nodes have their sibling on another device. These are the
 * part's largest subtrees, at most two on each level, and the kernel sets their values aside.
 *
 * With several devices, every rank gathers all those subtrees, and one work-item joins them as the
 * tree prescribes. With one device, the passes reach the root by themselves. */
#include "skeleton/reduce.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "device/staging.h"
#include "kernels/packet.cl.h"
#include "kernels/reduce.cl.h"
#include "layout/tree.h"
#include "skeleton/buffers.h"
#include "skeleton/prepare.h"
#include "skeleton/tile.h"

enum {
    GPU_GROUP = 256,
    GPU_ROWS = 32,
    GPU_BATCH = 8, /* rows that a work-item loads before it joins any */
    GPU_TILES_PER_UNIT = 8,
    CPU_PACKET_BYTES = 128,
    CPU_MAX_PACK = 32,
    CPU_ROWS = 1024
};

static const kernel_template reduce_tiles = {.name = "reduce", .files = {packet_cl, reduce_cl}};
static const kernel_template reduce_subtrees = {.name = "reduce_subtrees", .files = {reduce_cl}};

/* What is left to reduce on a device: some nodes of one level. */
typedef struct {
    range nodes;
    int level;
    bool is_last;    /* nothing follows them in the vector */
    buffer subtrees; /* gets the values that are set aside, each at its tree_slot */
    place root;      /* gets the result, if the nodes are all that there are */
} reduction;

static bool is_first_pass(const kernel_inputs *inputs)
{
    return inputs->x != NULL;
}

/* The largest shape, for which the kernel is built. A launch may use fewer rows. */
static skl_status choose_shape(const skeleton_task *task, const device *on,
                               const kernel_inputs *inputs, tile_shape *shape, uint64_t *batch)
{
    size_t size = inputs_value_type(inputs)->size;
    size_t widest = is_first_pass(inputs) ? max_of(task->widest, size) : size;
    bool is_costly = is_first_pass(inputs) && task->is_costly;
    if (on->gpu_shapes)
        *shape = (tile_shape){cooperative_group(on, inputs->op->function->work_group, GPU_GROUP),
                              packet_length(widest), GPU_ROWS};
    else
        *shape = (tile_shape){
            1, power_of_two_floor(min_of(CPU_PACKET_BYTES / widest, CPU_MAX_PACK)), CPU_ROWS};
    shape->group = task_fit_group(task, on, shape->group);
    shape->pack = is_costly ? 1 : shape->pack;
    RETURN_IF_ERROR(tile_fit(on, local_budget(on, 0), size, 0, shape));
    /* A batch is kept in registers, so a large one needs small elements. On a CPU that runs a GPU's
     * shapes, it would only take longer to compile. */
    bool suits_large_batch = on->identity.kind != DEVICE_CPU && !is_costly && widest <= 16;
    uint64_t gpu_batch = suits_large_batch ? GPU_BATCH : 2;
    *batch = min_of(on->gpu_shapes ? gpu_batch : 1, shape->rows);
    return SKL_OK;
}

/* The rows of one launch's tiles. If one tile can cover all nodes, and so end the reduction, it has
 * just enough rows for that. Otherwise a GPU, or a costly function, gets tiles that are small
 * enough to keep all compute units busy. */
static uint64_t choose_rows(const device *on, tile_shape shape, uint64_t batch, range nodes,
                            bool is_costly)
{
    uint64_t row = shape.group * shape.pack;
    /* The highest bit in which the first and the last node differ decides the length of the
     * shortest aligned tile that holds both. */
    uint64_t covering_length = 2 * power_of_two_floor(nodes.first ^ (nodes.end - 1));
    uint64_t rows = shape.rows;
    if (!is_costly && covering_length <= tile_length(shape)) {
        rows = covering_length / row;
    } else if (is_costly || on->gpu_shapes) {
        uint64_t rows_per_unit = range_count(nodes) / row / on->limits[LIMIT_COMPUTE_UNITS];
        rows = power_of_two_floor(rows_per_unit / GPU_TILES_PER_UNIT);
    }
    uint64_t min_rows = max_of(batch, row > 1 ? 1 : 2); /* a tile has at least two nodes */
    return min_of(max_of(rows, min_rows), shape.rows);
}

/* Launches one pass, and calls itself for the nodes that it leaves, until it has the root or all
 * that remains has been set aside. Even a small last pass gets a launch of its own: on a GPU that
 * is faster than having the last work-group of the first pass finish the reduction. */
static skl_status reduce_passes(const skeleton_task *task, int local, const kernel_inputs *inputs,
                                reduction remaining)
{
    assert(!range_is_empty(remaining.nodes));
    device *on = &task->context->devices[local];
    tile_shape shape;
    uint64_t batch;
    RETURN_IF_ERROR(choose_shape(task, on, inputs, &shape, &batch));
    launch kernel;
    RETURN_IF_ERROR(task_start_kernel(task, local, &reduce_tiles,
                                      SETTINGS({"SKL_GROUP", shape.group}, {"SKL_PACK", shape.pack},
                                               {"SKL_ROWS", shape.rows}, {"SKL_BATCH", batch}),
                                      inputs, &kernel));
    shape.rows =
        choose_rows(on, shape, batch, remaining.nodes, is_first_pass(inputs) && task->is_costly);
    int levels = log2_floor(tile_length(shape));
    assert(levels > 0);
    range above = tree_ascend(remaining.nodes, levels, remaining.is_last);
    bool reaches_root = remaining.is_last && above.first == 0 && above.end == 1;

    place partials = remaining.root;
    if (!reaches_root) {
        partials = (place){0};
        RETURN_IF_ERROR(
            buffer_create(on, range_count(above) * inputs_value_type(inputs)->size, &partials.in));
    }
    launch_ulong(&kernel, remaining.nodes.first);
    launch_ulong(&kernel, remaining.nodes.end);
    launch_uint(&kernel, remaining.is_last);
    launch_uint(&kernel, (uint64_t)remaining.level);
    launch_uint(&kernel, (uint64_t)levels);
    launch_place(&kernel, partials);
    launch_buffer(&kernel, remaining.subtrees);
    uint64_t tiles = ((remaining.nodes.end - 1) >> levels) - (remaining.nodes.first >> levels) + 1;
    skl_status status = launch_run(&kernel, tiles, shape.group);
    if (reaches_root)
        return status;

    remaining.nodes = above;
    remaining.level += levels;
    kernel_inputs next = inputs_for_partials(inputs, &partials);
    if (status == SKL_OK && !range_is_empty(above))
        status = reduce_passes(task, local, &next, remaining);
    buffer_release(on, &partials.in);
    return status;
}

skl_status reduce_on_device(const skeleton_task *task, int local, const kernel_inputs *inputs,
                            uint64_t count, place total)
{
    return reduce_passes(task, local, inputs,
                         (reduction){.nodes = {0, count}, .is_last = true, .root = total});
}

/* ---- Several devices ---- */

/* The input of skl_reduce_subtrees, a stack machine. `values` has the `count` subtrees of all parts
 * from left to right, and after them a byte for each: the number of joins that follow its push. */
typedef struct {
    char *values;
    size_t count;
} subtree_program;

/* `slots` has `slot_count` values from each device, of which the cuts decide which are set. The
 * caller frees program->values, also after a failure. */
static skl_status order_subtrees(const skeleton_task *task, const char *slots, size_t slot_count,
                                 subtree_program *program)
{
    size_t size = task->x->store.type->size;
    size_t capacity = (size_t)task->context->device_count * slot_count;
    RETURN_IF_ERROR(ALLOCATE(program->values, capacity * (size + 1)));
    unsigned char *joins = (unsigned char *)program->values + capacity * size;
    tree_stack stack = {.length = task->x->store.length};
    for (int number = 0; number < task->context->device_count; number++) {
        range part = cuts_part(task->cuts, number);
        /* A part that is the whole vector has left its root in the first slot. */
        tree_node nodes[TREE_SLOTS] = {{0}};
        bool is_whole = range_count(part) == stack.length;
        int count = is_whole ? 1 : tree_subtrees(part, stack.length, nodes);
        for (int i = 0; i < count; i++, program->count++) {
            size_t from = (size_t)number * slot_count + (size_t)tree_slot(nodes[i]);
            memcpy(program->values + program->count * size, slots + from * size, size);
            joins[program->count] = is_whole ? 0 : (unsigned char)tree_push(&stack, nodes[i]);
        }
    }
    memmove(program->values + program->count * size, joins, program->count);
    return SKL_OK;
}

/* The upload is only queued, so that it and the kernel reach the device together. */
static skl_status fold_subtrees(const skeleton_task *task, int local,
                                const subtree_program *program, place total)
{
    device *on = &task->context->devices[local];
    size_t bytes = program->count * (task->x->store.type->size + 1);
    buffer both;
    RETURN_IF_ERROR(buffer_create(on, bytes, &both));
    launch kernel;
    skl_status status = buffer_upload(on, both, 0, bytes, program->values);
    if (status == SKL_OK)
        status = task_start_kernel(task, local, &reduce_subtrees, NULL,
                                   &(kernel_inputs){.op = &task->op}, &kernel);
    if (status == SKL_OK) {
        launch_buffer(&kernel, both);
        launch_ulong(&kernel, program->count);
        launch_place(&kernel, total);
        status = launch_run(&kernel, 1, 1);
    }
    buffer_release(on, &both);
    return status;
}

/* Two for each level that the tree can have. */
static size_t slots_per_device(const skeleton_task *task)
{
    return 2 * ((size_t)log2_floor(task->x->store.length) + 2);
}

/* Collective. The largest subtrees of all parts, for the caller to free. The same collective
 * reports any rank's failure, and NULL is then returned. */
static char *gather_subtrees(const skeleton_task *task)
{
    uint64_t length = task->x->store.length;
    kernel_inputs inputs = {.x = task->x, .op = &task->op};
    size_t bytes = slots_per_device(task) * task->x->store.type->size;
    buffer *slots = buffers_create(task, bytes);
    FOR_EACH_DEVICE (d, task) {
        range part = task_part(task, d);
        reduction whole_part = {.nodes = part,
                                .is_last = part.end == length,
                                .subtrees = slots[d],
                                .root = {slots[d], 0}};
        if (!range_is_empty(part))
            call_record_local(task->call, reduce_passes(task, d, &inputs, whole_part));
    }
    char *gathered = gather_from_devices(task, slots, bytes, true);
    buffers_release(task, slots);
    return gathered;
}

/* ---- The result ---- */

/* Leaves the result in `total` on one device, and in `value` on the host unless that is NULL. It
 * joins `subtrees` if the job has several devices. With one, that is NULL, and it reduces the
 * input. */
static skl_status find_total(const skeleton_task *task, int local, const char *subtrees,
                             buffer total, char *value)
{
    device *on = &task->context->devices[local];
    subtree_program program = {0};
    skl_status status;
    if (subtrees) {
        status = order_subtrees(task, subtrees, slots_per_device(task), &program);
        if (status == SKL_OK)
            status = fold_subtrees(task, local, &program, (place){total, 0});
    } else {
        status = reduce_on_device(task, local, &(kernel_inputs){.x = task->x, .op = &task->op},
                                  task->x->store.length, (place){total, 0});
    }
    /* The program cannot be freed until it has been uploaded. Each of these three waits for that.
     */
    if (status == SKL_OK && value)
        status = staging_read_small(on, total, 0, task->x->store.type->size, value);
    else if (status == SKL_OK && subtrees)
        status = device_finish(on);
    if (status != SKL_OK)
        device_drain(on);
    free(program.values);
    return status;
}

/* It may be called a second time after a failure, and then keeps what it has allocated. */
static skl_status read_total(const skeleton_task *task, const char *subtrees, char **value)
{
    device *on = &task->context->devices[0];
    size_t size = task->x->store.type->size;
    buffer total;
    if (!*value)
        RETURN_IF_ERROR(ALLOCATE(*value, size));
    RETURN_IF_ERROR(buffer_create(on, size, &total));
    skl_status status = find_total(task, 0, subtrees, total, *value);
    buffer_release(on, &total);
    return status;
}

/* False if the call has failed. A reduction reports failures in every error mode. Gathering the
 * subtrees has done so already, but an empty input had nothing to gather. */
static bool conclude_reduce(const skeleton_task *task)
{
    api_call *call = task->call;
    return !call->stopped && (task->x->store.length > 0 ? call_agree_if_return_mode(call)
                                                        : call_agree_unless_abort_mode(call));
}

static void begin_reduce(skeleton_task *task, api_call *call, skl_function *op, skl_vector *x,
                         const skl_arg *args)
{
    task_begin(task, call);
    task_set_input(task, x);
    task_set_operator(task, op, x ? x->store.type : NULL, args);
}

skl_status skl_reduce(skl_function *op, skl_vector *x, const skl_arg *args, size_t size,
                      void *result)
{
    api_call call = skeleton_open_call("skl_reduce", NULL, op, x, NULL, args, NULL, "");
    skeleton_task task;
    begin_reduce(&task, &call, op, x, args);
    if (call.status == SKL_OK)
        call_record_local(&call, REQUIRED(result, "the place for the result"));
    if (!call.stopped && size != x->store.type->size)
        call_record_shared(&call,
                           FAIL(SKL_ERR_TYPE, "the result has room for %zu bytes, but a %s has %zu",
                                size, x->store.type->name, x->store.type->size));
    task_prepare(&task);

    char *value = NULL;
    if (!call.stopped && x->store.length > 0) {
        char *subtrees = task.context->device_count > 1 ? gather_subtrees(&task) : NULL;
        /* Programs branch on the result. If no agreement follows, a rank that failed to read it
         * would take another path than the rest, so it has to succeed. */
        if (task.context->some_rank_returns || task.context->comm.size == 1) {
            if (call.status == SKL_OK)
                call_record_local(&call, read_total(&task, subtrees, &value));
        } else if (!call.stopped) {
            RETRY_WITH_RESERVE(&call, read_total(&task, subtrees, &value));
        }
        free(subtrees);
    }
    if (conclude_reduce(&task) && result)
        memcpy(result, value ? (void *)value : op->identity, size);
    free(value);
    task_finish(&task);
    return call_end_collective(&call);
}

static skl_status check_scalar(const skeleton_task *task, const skl_vector *out)
{
    if (out->store.type != task->x->store.type)
        return FAIL(SKL_ERR_TYPE, "the result is a %s, but the output holds %s",
                    task->x->store.type->name, out->store.type->name);
    if (out->store.length != 1)
        return FAIL(SKL_ERR_ARGUMENT, "the output must have 1 element, but has %" PRIu64,
                    out->store.length);
    if (out->is_wrapped)
        return FAIL(SKL_ERR_STATE, "the output becomes SKL_COPY, so it cannot wrap an array");
    return SKL_OK;
}

/* The output may be an operand too, so the result gets buffers of its own, and takes its place
 * only when the kernels have been queued. */
skl_status skl_reduce_into(skl_function *op, skl_vector *x, const skl_arg *args, skl_vector *out)
{
    api_call call = skeleton_open_call("skl_reduce_into", NULL, op, x, NULL, args, out, "");
    skeleton_task task;
    begin_reduce(&task, &call, op, x, args);
    vector_require(&call, out, TO_WRITE, "the output");
    if (!call.stopped)
        call_record_shared(&call, check_scalar(&task, out));
    task_prepare(&task);

    buffer *totals = NULL;
    bool is_empty = call.stopped || x->store.length == 0;
    if (!is_empty) {
        totals = buffers_create(&task, x->store.type->size);
        char *subtrees = task.context->device_count > 1 ? gather_subtrees(&task) : NULL;
        FOR_EACH_DEVICE (d, &task)
            call_record_local(&call, find_total(&task, d, subtrees, totals[d], NULL));
        free(subtrees);
    }
    task_finish(&task);
    if (conclude_reduce(&task)) {
        vector_abandon_copies(out);
        storage_fill(&out->store, op->identity);
        storage_relabel(&out->store, SKL_COPY, NULL);
        /* All ranks must agree on this flag, so it does not depend on whether this one has its
         * totals. */
        out->store.is_uniform = is_empty;
        for (int d = 0; totals && d < task.context->local_count; d++)
            storage_adopt_buffer(&out->store, d, 0, &totals[d]);
    }
    buffers_release(&task, totals);
    return call_end_collective(&call);
}
