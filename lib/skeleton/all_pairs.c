/* skl_all_pairs: out[i] is the fold of f(x[i], y[j]) over all j.
 *
 * Each device keeps its part of x, and needs all of y. Unless it has that already, y is sent to all
 * devices one chunk at a time, in order, and each chunk is folded onto the running totals. So every
 * out[i] is a single fold from left to right, whatever the cuts of y and the size of a chunk. */
#include "exchange/spread.h"
#include "kernels/all_pairs.cl.h"
#include "kernels/packet.cl.h"
#include "skeleton/buffers.h"
#include "skeleton/glue.h"
#include "skeleton/prepare.h"
#include "skeleton/tile.h"
#include "vector/redistribute.h"

enum { GPU_GROUP = 128, CPU_GROUP = 16, TILE_BYTES = 16 << 10, MAX_TILE = 1024 };

/* Smaller chunks would save no memory to speak of, and each costs an exchange. */
enum { MIN_CHUNK_BYTES = 16 << 10 };

static const kernel_template all_pairs_kernel = {.name = "all_pairs",
                                                 .files = {packet_cl, all_pairs_cl}};

typedef struct {
    const skeleton_task *task;
    const element_type *y_type;
    buffer *chunks; /* for each device, the current chunk of y */
    buffer *totals; /* the folds so far; the output may be an input, so it is written last */
    uint64_t done;  /* the elements of y that are in the totals */
} all_pairs_job;

static skl_status fold_chunk(const all_pairs_job *job, int local, place chunk, uint64_t count)
{
    const skeleton_task *task = job->task;
    const device *on = &task->context->devices[local];
    uint64_t own = range_count(task_part(task, local));
    if (own == 0)
        return SKL_OK;
    uint64_t budget =
        min_of(local_budget(on, task->local_bytes), max_of(TILE_BYTES, job->y_type->size));
    uint64_t tile = min_of(budget / job->y_type->size, MAX_TILE);
    if (tile == 0)
        return FAIL(SKL_ERR_MEMORY,
                    "an element of y takes %zu bytes of local memory, but %s has %" PRIu64
                    " for it",
                    job->y_type->size, on->label, budget);
    size_t group =
        cooperative_group(on, task->f.function->work_group, on->gpu_shapes ? GPU_GROUP : CPU_GROUP);
    group = task_fit_group(task, on, group);
    launch kernel;
    RETURN_IF_ERROR(task_start_kernel(
        task, local, &all_pairs_kernel, SETTINGS({"SKL_GROUP", group}, {"SKL_TILE", tile}),
        &(kernel_inputs){.x = task->x, .f = &task->f, .op = &task->op}, &kernel));
    launch_ulong(&kernel, own);
    launch_place(&kernel, chunk);
    launch_ulong(&kernel, count);
    launch_uint(&kernel, job->done > 0);
    launch_buffer(&kernel, job->totals[local]);
    return launch_run(&kernel, divide_up(own, group), group);
}

static place start_of_chunk(const void *subject, int local)
{
    return (place){((const all_pairs_job *)subject)->chunks[local], 0};
}

static skl_status copy_own_share(const all_pairs_job *job, const storage *y, int local, range chunk)
{
    range share = range_overlap(chunk, storage_part(y, local));
    place from = storage_place(y, local, share.first);
    size_t size = y->type->size;
    return buffer_copy(&y->context->devices[local], from.in, from.offset * size, job->chunks[local],
                       (share.first - chunk.first) * size, range_count(share) * size);
}

/* The devices that hold some of a chunk spread it to all, as if it were a small vector. Unless y is
 * small, a chunk is no longer than an even part, so that no device needs memory for all of y. */
static void pass_chunks(all_pairs_job *job, const storage *y)
{
    const skeleton_task *task = job->task;
    api_call *call = task->call;
    size_t size = y->type->size;
    uint64_t even = divide_up(y->length, (uint64_t)task->context->device_count);
    uint64_t chunk_bytes = min_of(max_of(even * size, MIN_CHUNK_BYTES), task->context->chunk);
    uint64_t step = max_of(chunk_bytes / size, 1);
    job->chunks = buffers_create(task, min_of(step, y->length) * size);
    for (; job->done < y->length && !call->stopped; job->done += step) {
        range chunk = {job->done, min_of(job->done + step, y->length)};
        struct cuts held = {0};
        RETRY_WITH_RESERVE(call, cuts_of_range(&y->cuts, chunk, &held));
        FOR_EACH_DEVICE (d, task)
            call_record_local(call, copy_own_share(job, y, d, chunk));
        spread_parts(call, &held, size, start_of_chunk, job);
        FOR_EACH_DEVICE (d, task)
            call_record_local(call, fold_chunk(job, d, start_of_chunk(job, d), held.length));
        cuts_release(&held);
    }
}

static void pair_up(const skeleton_task *task, storage *y)
{
    api_call *call = task->call;
    skl_context *context = task->context;
    size_t size = task->output->store->type->size;
    all_pairs_job job = {.task = task, .y_type = y->type, .totals = buffers_create(task, 0)};
    FOR_EACH_DEVICE (d, task)
        call_record_local(call,
                          buffer_create(&context->devices[d],
                                        range_count(task_part(task, d)) * size, &job.totals[d]));

    FOR_EACH_DEVICE (d, task)
        call_record_local(call, storage_to_device(y, d, storage_part(y, d)));
    if (y->distribution == SKL_COPY || context->device_count == 1 || y->length == 0) {
        FOR_EACH_DEVICE (d, task)
            call_record_local(call, fold_chunk(&job, d, (place){y->sides[d].memory, 0}, y->length));
    } else {
        pass_chunks(&job, y);
    }
    FOR_EACH_DEVICE (d, task) {
        place out = task_place(task, task->output->store, d);
        call_record_local(call,
                          buffer_copy(&context->devices[d], job.totals[d], 0, out.in,
                                      out.offset * size, range_count(task_part(task, d)) * size));
    }
    buffers_release(task, job.chunks);
    buffers_release(task, job.totals);
    call_agree_if_return_mode(call);
}

skl_status skl_all_pairs(skl_function *f, skl_function *op, skl_vector *x, skl_vector *y,
                         const skl_arg *args, skl_vector *out)
{
    api_call call = skeleton_open_call("skl_all_pairs", f, op, x, y, args, out, "");
    skeleton_task task;
    task_begin(&task, &call);
    task_set_input(&task, x);
    vector_require(&call, y, TO_COMPUTE, "the second input");
    if (!call.stopped)
        task_set_function(
            &task, f, &(leading_parameters){.unbound = 2, .types = {x->store.type, y->store.type}},
            args);
    if (!call.stopped && (!f->result.type || f->result.as->passed != BY_VALUE))
        call_record_shared(&call, FAIL(SKL_ERR_TYPE, "\"%s\" returns %s, which is no element type",
                                       function_name(f), f->result.as->declared));
    if (!call.stopped)
        task_set_operator(&task, op, f->result.type, NULL);
    task_set_result(&task, out);
    if (!call.stopped && y->merging_op && task_operand(&task, y, AS_WHOLE))
        call_record_shared(&call,
                           FAIL(SKL_ERR_STATE, "y cannot also be updated through skl_whole"));

    skl_vector *stored = view_store(&call, y, "the second input");
    vector_merge(&call, stored);
    /* If y is also the output, task_prepare may give it other cuts and so drop its elements, which
     * are still needed. They are copied first. */
    storage kept = {0};
    if (!call.stopped && stored == out && task.context->device_count > 1)
        storage_clone(&call, &stored->store, SKL_BLOCK, vector_block_cuts(stored), &kept);
    task_prepare(&task);
    if (!call.stopped)
        pair_up(&task, kept.context ? &kept : &stored->store);
    task_finish(&task);
    storage_free(&kept);
    vector_release(stored);
    return call_end_collective(&call);
}
