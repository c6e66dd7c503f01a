/* skl_scatter and skl_reduce_by_index, which send a pattern's source to its target
 * (pattern_data.h).
 *
 * Each device first combines its own elements into its slots: a scatter keeps the last element of
 * each slot, and a reduction folds them all (runs.h). Its own slots are in the output itself, and
 * its ghosts are then sent to their owners. An owner combines what arrives with what it has, in the
 * order of the devices, which is also the order of the positions. Only one work-item writes any one
 * element, so no atomics are needed and the results repeat. */
#include <assert.h>

#include "kernels/index.cl.h"
#include "kernels/packet.cl.h"
#include "kernels/patterns.cl.h"
#include "skeleton/array_exchange.h"
#include "skeleton/grouping.h"
#include "skeleton/prepare.h"
#include "skeleton/tile.h"
#include "vector/redistribute.h"

enum { GPU_SCATTER_ROWS = 4, SMALL_ELEMENT = 16 };

static const kernel_template scatter_last = {.name = "scatter", .files = {PATTERN_FILES}};
static const kernel_template combine_arrivals = {.name = "combine", .files = {PATTERN_FILES}};

/* The task has an operator if it reduces. */
typedef struct {
    skeleton_task task;
    skl_pattern *pattern;
    storage *out;      /* in the target's cuts */
    storage temporary; /* is `out` if the output's own storage cannot be */
} scatter_job;

static bool is_reduction(const scatter_job *job)
{
    return job->task.op.function;
}

/* ---- The output ---- */

/* Chooses job->out. A reduction replaces the whole output, but a scatter keeps the elements that no
 * position points at, so it needs the old contents. Kernels write anywhere in the output while they
 * read, so an output that is also read gets a temporary. */
static void open_output(scatter_job *job, skl_vector *out)
{
    api_call *call = job->task.call;
    const struct cuts *cuts = &job->pattern->target;
    storage *own = &out->store;
    if (!is_reduction(job))
        vector_merge(call, out);
    if (!call->stopped)
        call_record_shared(
            call, storage_check_fit(call->context, own->type, own->length, SKL_BLOCK, cuts));
    if (call->stopped)
        return;
    vector_abandon_copies(out);
    bool is_usable = own->distribution == SKL_BLOCK && !task_uses(&job->task, out);
    if (is_usable && is_reduction(job) && !out->is_wrapped)
        storage_relabel(own, SKL_BLOCK, cuts);
    job->out = is_usable && storage_covers(own, cuts) ? own : &job->temporary;
    if (is_reduction(job)) {
        if (job->out != own)
            storage_create_like(call, own, SKL_BLOCK, cuts, job->out);
        FOR_EACH_DEVICE (d, &job->task)
            call_record_local(call, storage_reserve(job->out, d, false));
    } else {
        if (job->out != own)
            storage_clone(call, own, SKL_BLOCK, cuts, job->out);
        FOR_EACH_DEVICE (d, &job->task)
            call_record_local(call, storage_to_device(job->out, d, storage_part(job->out, d)));
    }
}

static void close_output(scatter_job *job, skl_vector *out)
{
    api_call *call = job->task.call;
    if (!call->stopped) {
        job->out->is_uniform = false;
        FOR_EACH_DEVICE (d, &job->task)
            storage_mark_device_written(job->out, d);
        storage_assign(call, job->out, &out->store);
    }
    storage_free(&job->temporary);
}

static place own_part(const scatter_job *job, int local)
{
    return storage_place(job->out, local, storage_part(job->out, local).first);
}

/* ---- On each device ---- */

static skl_status scatter_own(device_task here, skl_pattern *pattern, slot_places to)
{
    RETURN_IF_ERROR(pattern_require_last(here, pattern));
    const last_positions *last = &pattern->parts[here.local].last;
    if (last->positions.count == 0)
        return SKL_OK;
    const skeleton_task *task = here.task;
    kernel_inputs inputs = {.x = task->x, .value_type = task->x->store.type};
    bool overlaps_loads =
        here.on->gpu_shapes && !task->is_costly && inputs.value_type->size <= SMALL_ELEMENT;
    uint64_t rows = overlaps_loads ? GPU_SCATTER_ROWS : 1;
    size_t group = task_fit_group(task, here.on, usual_group(here.on));
    launch kernel;
    RETURN_IF_ERROR(task_start_kernel(
        task, here.local, &scatter_last,
        SETTINGS({"SKL_PACK", rows}, {"SKL_LONG_INDEX", is_long_index(pattern->index_type)}),
        &inputs, &kernel));
    launch_buffer(&kernel, last->positions.at.in);
    launch_buffer(&kernel, last->slots.at.in);
    launch_slots(&kernel, to);
    launch_ulong(&kernel, last->positions.count);
    return launch_run(&kernel, divide_up(last->positions.count, rows * group), group);
}

/* `ghosts` is NULL if no device of the job has any. */
static skl_status fill_slots(const scatter_job *job, int local, device_array *ghosts)
{
    device_task here = task_on_device(&job->task, local);
    pattern_part *on_device = &job->pattern->parts[local];
    device_array filled;
    RETURN_IF_ERROR(
        array_create(here.on, job->out->type, count_ghosts(on_device->counts), &filled));
    assert(ghosts || filled.count == 0);
    if (ghosts)
        ghosts[local] = filled;
    slot_places to = {on_device->counts, own_part(job, local), filled.at.in};
    if (!is_reduction(job))
        return scatter_own(here, job->pattern, to);
    RETURN_IF_ERROR(pattern_require_groups(here, job->pattern));
    return runs_fold(here, &on_device->groups, (kernel_inputs){.x = job->task.x}, on_device->order,
                     to);
}

static skl_status combine(const scatter_job *job, int local, device_array arrived)
{
    if (arrived.count == 0)
        return SKL_OK;
    device_task here = task_on_device(&job->task, local);
    const pattern_part *on_device = &job->pattern->parts[local];
    kernel_inputs inputs = array_as_input(&arrived);
    inputs.op = is_reduction(job) ? &job->task.op : NULL;
    launch kernel;
    RETURN_IF_ERROR(pattern_start_kernel(here, job->pattern, &combine_arrivals, inputs, &kernel));
    launch_buffer(&kernel, on_device->arrivals.offsets.at.in);
    launch_buffer(&kernel, on_device->arrivals.order.at.in);
    launch_buffer(&kernel, on_device->arrivals.has_own.at.in);
    launch_ulong(&kernel, on_device->exports_below);
    launch_place(&kernel, own_part(job, local));
    return launch_for_each(here.task, &kernel, arrived.count);
}

static void send_ghosts(const scatter_job *job, const device_array *ghosts)
{
    const skeleton_task *task = &job->task;
    const element_type *type = job->out->type;
    device_array *arrived = arrays_create(task);
    FOR_EACH_DEVICE (d, task)
        call_record_local(task->call,
                          array_create(&task->context->devices[d], type,
                                       job->pattern->parts[d].exports.count, &arrived[d]));
    arrays_exchange(task->call, job->pattern->from_ghosts, type->size, ghosts, arrived);
    FOR_EACH_DEVICE (d, task)
        call_record_local(task->call, combine(job, d, arrived[d]));
    arrays_release(task, arrived);
}

/* ---- The calls ---- */

static skl_status check_output_type(const skl_vector *out, const element_type *type)
{
    if (out->store.type != type)
        return FAIL(SKL_ERR_TYPE, "the input holds %s, but the output %s", type->name,
                    out->store.type->name);
    return SKL_OK;
}

static void begin(scatter_job *job, api_call *call, skl_pattern *pattern, skl_vector *x,
                  skl_vector *out)
{
    job->pattern = pattern;
    job->temporary = (storage){0};
    task_begin(&job->task, call);
    pattern_require_vector(call, pattern, PATTERN_SOURCE, x, TO_COMPUTE, "the input");
    pattern_require_vector(call, pattern, PATTERN_TARGET, out, TO_WRITE, "the output");
    if (!call->stopped)
        call_record_shared(call, check_output_type(out, x->store.type));
    task_set_input(&job->task, x);
}

static skl_status execute(scatter_job *job, skl_vector *out)
{
    skeleton_task *task = &job->task;
    api_call *call = task->call;
    if (call->stopped)
        return call_end_collective(call);
    task->cuts = &job->pattern->source;
    task_prepare(task);
    open_output(job, out);
    device_array *ghosts = job->pattern->from_ghosts ? arrays_create(task) : NULL;
    FOR_EACH_DEVICE (d, task)
        call_record_local(call, fill_slots(job, d, ghosts));
    if (job->pattern->from_ghosts && !call->stopped)
        send_ghosts(job, ghosts);
    arrays_release(task, ghosts);
    close_output(job, out);
    task_finish(task);
    return call_end_collective(call);
}

skl_status skl_scatter(skl_pattern *pattern, skl_vector *x, skl_vector *out)
{
    api_call call = pattern_open_call("skl_scatter", pattern, NULL, x, NULL, out);
    scatter_job job;
    begin(&job, &call, pattern, x, out);
    return execute(&job, out);
}

skl_status skl_reduce_by_index(skl_function *op, skl_pattern *pattern, skl_vector *x,
                               const skl_arg *args, skl_vector *out)
{
    api_call call = pattern_open_call("skl_reduce_by_index", pattern, op, x, args, out);
    scatter_job job;
    begin(&job, &call, pattern, x, out);
    task_set_operator(&job.task, op, x ? x->store.type : NULL, args);
    return execute(&job, out);
}
