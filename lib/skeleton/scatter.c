/* Scatter and reduce by index. Each device first combines its own elements into its slots: those of
 * its own part go straight to the output, and the ghosts to their holders. A holder then combines
 * what arrives with what it has, in the order of the devices, which is that of the positions. */
#include "kernels/index.cl.h"
#include "kernels/packet.cl.h"
#include "kernels/patterns.cl.h"
#include "skeleton/grouping.h"
#include "skeleton/tile.h"
#include "vector/redistribute.h"

enum { GPU_SCATTER_ROWS = 4, SMALL_ELEMENT = 16 };

static const kernel_template scatter_last = PATTERN_KERNEL("scatter");
static const kernel_template combine_arrivals = PATTERN_KERNEL("combine");

/* The call has an operator if it reduces. */
typedef struct {
    skeleton_task task;
    skl_pattern *pattern;
    storage *out;      /* in the target's cuts */
    storage temporary; /* the same, if the output's own storage would not do */
} delivery;

static bool is_reduction(const delivery *job)
{
    return job->task.op.function;
}

/* ---- The output ---- */

/* Kernels write anywhere in the output while they read, so one that is also read gets a temporary.
 */
static void open_output(delivery *job, skl_vector *out)
{
    api_call *opened = job->task.call;
    const struct cuts *cuts = &job->pattern->target;
    storage *own = &out->store;
    if (!is_reduction(job))
        vector_merge(opened, out);
    if (!opened->stopped)
        call_record_shared(
            opened, storage_check_fit(opened->context, own->type, own->length, SKL_BLOCK, cuts));
    if (opened->stopped)
        return;
    vector_abandon_copies(out);
    bool is_usable = own->distribution == SKL_BLOCK && !task_uses(&job->task, out);
    if (is_usable && is_reduction(job) && !out->is_wrapped)
        storage_relabel(own, SKL_BLOCK, cuts);
    job->out = is_usable && storage_covers(own, cuts) ? own : &job->temporary;
    if (job->out != own && is_reduction(job))
        storage_create_like(opened, own, SKL_BLOCK, cuts, job->out);
    else if (job->out != own)
        storage_clone(opened, own, SKL_BLOCK, cuts, job->out);
    FOR_EACH_DEVICE (d, &job->task)
        if (opened->status == SKL_OK)
            call_record_local(opened,
                              is_reduction(job)
                                  ? storage_reserve(job->out, d, false)
                                  : storage_to_device(job->out, d, storage_part(job->out, d)));
}

static void close_output(delivery *job, skl_vector *out)
{
    api_call *opened = job->task.call;
    if (!opened->stopped) {
        job->out->is_uniform = false;
        FOR_EACH_DEVICE (d, &job->task)
            storage_mark_device_written(job->out, d);
        storage_assign(opened, job->out, &out->store);
    }
    storage_free(&job->temporary);
}

static place own_part(const delivery *job, int local)
{
    return storage_place(job->out, local, storage_part(job->out, local).first);
}

/* ---- On each device ---- */

static skl_status scatter_own(device_work work, skl_pattern *pattern, slot_places to)
{
    RETURN_IF_ERROR(pattern_require_last(work, pattern));
    const last_positions *last = &pattern->sides[work.local].last;
    if (last->positions.count == 0)
        return SKL_OK;
    const skeleton_task *task = work.task;
    kernel_body body = {.x = task->x, .sum_type = task->x->store.type};
    bool overlaps_loads =
        work.on->gpu_shapes && !task->is_costly && body.sum_type->size <= SMALL_ELEMENT;
    uint64_t rows = overlaps_loads ? GPU_SCATTER_ROWS : 1;
    size_t group = task_fit_group(task, work.on, usual_group(work.on));
    launch run;
    RETURN_IF_ERROR(body_start(task, work.local, &scatter_last,
                               SETTINGS(rows, is_long_index(pattern->index_type)), &body, &run));
    launch_buffer(&run, last->positions.at.in);
    launch_buffer(&run, last->slots.at.in);
    launch_slots(&run, to);
    launch_ulong(&run, last->positions.count);
    return launch_run(&run, divide_up(last->positions.count, rows * group), group);
}

static skl_status fill_slots(const delivery *job, int local, list *ghosts)
{
    device_work work = work_on(&job->task, local);
    pattern_side *side = &job->pattern->sides[local];
    list filled;
    RETURN_IF_ERROR(list_create(work.on, job->out->type, count_ghosts(side->counts), &filled));
    if (ghosts)
        ghosts[local] = filled;
    slot_places to = {side->counts, own_part(job, local), filled.at.in};
    if (!is_reduction(job))
        return scatter_own(work, job->pattern, to);
    RETURN_IF_ERROR(pattern_require_groups(work, job->pattern));
    return runs_fold(work, &side->groups, (kernel_body){.x = job->task.x}, side->order, to);
}

static skl_status combine(const delivery *job, int local, list arrived)
{
    if (arrived.count == 0)
        return SKL_OK;
    device_work work = work_on(&job->task, local);
    const pattern_side *side = &job->pattern->sides[local];
    kernel_body body = list_body(&arrived);
    body.op = is_reduction(job) ? &job->task.op : NULL;
    launch run;
    RETURN_IF_ERROR(pattern_start_kernel(work, job->pattern, &combine_arrivals, body, &run));
    launch_buffer(&run, side->arrivals.offsets.at.in);
    launch_buffer(&run, side->arrivals.order.at.in);
    launch_buffer(&run, side->arrivals.has_own.at.in);
    launch_ulong(&run, side->served_below);
    launch_place(&run, own_part(job, local));
    return launch_for_each(work, &run, arrived.count);
}

static void send_ghosts(const delivery *job, const list *ghosts)
{
    const skeleton_task *task = &job->task;
    const element_type *type = job->out->type;
    list *arrived = lists_create(task);
    FOR_EACH_DEVICE (d, task)
        if (task->call->status == SKL_OK)
            call_record_local(task->call,
                              list_create(&task->context->devices[d], type,
                                          job->pattern->sides[d].served.count, &arrived[d]));
    lists_exchange(task->call, job->pattern->from_ghosts, type->size, ghosts, arrived);
    FOR_EACH_DEVICE (d, task)
        if (task->call->status == SKL_OK)
            call_record_local(task->call, combine(job, d, arrived[d]));
    lists_release(task, arrived);
}

/* ---- The calls ---- */

static skl_status check_output_type(const skl_vector *out, const element_type *type)
{
    if (out->store.type != type)
        return FAIL(SKL_ERR_TYPE, "the input holds %s, but the output %s", type->name,
                    out->store.type->name);
    return SKL_OK;
}

static void begin(delivery *job, api_call *opened, skl_pattern *pattern, skl_vector *x,
                  skl_vector *out)
{
    job->pattern = pattern;
    job->temporary = (storage){0};
    task_begin(&job->task, opened);
    pattern_require_vector(opened, pattern, PATTERN_SOURCE, x, TO_COMPUTE, "the input");
    pattern_require_vector(opened, pattern, PATTERN_TARGET, out, TO_WRITE, "the output");
    if (!opened->stopped)
        call_record_shared(opened, check_output_type(out, x->store.type));
    task_set_input(&job->task, x);
}

static skl_status deliver(delivery *job, skl_vector *out)
{
    skeleton_task *task = &job->task;
    api_call *opened = task->call;
    if (opened->stopped)
        return call_end(opened);
    task->cuts = &job->pattern->source;
    task_prepare(task);
    open_output(job, out);
    list *ghosts = job->pattern->from_ghosts ? lists_create(task) : NULL;
    FOR_EACH_DEVICE (d, task)
        if (opened->status == SKL_OK)
            call_record_local(opened, fill_slots(job, d, ghosts));
    if (job->pattern->from_ghosts && !opened->stopped)
        send_ghosts(job, ghosts);
    lists_release(task, ghosts);
    close_output(job, out);
    task_finish(task);
    return call_end(opened);
}

skl_status skl_scatter(skl_pattern *pattern, skl_vector *x, skl_vector *out)
{
    api_call opened = pattern_open_call("skl_scatter", pattern, NULL, x, NULL, out);
    delivery job;
    begin(&job, &opened, pattern, x, out);
    return deliver(&job, out);
}

skl_status skl_reduce_by_index(skl_function *op, skl_pattern *pattern, skl_vector *x,
                               const skl_arg *args, skl_vector *out)
{
    api_call opened = pattern_open_call("skl_reduce_by_index", pattern, op, x, args, out);
    delivery job;
    begin(&job, &opened, pattern, x, out);
    task_set_operator(&job.task, op, x ? x->store.type : NULL, args);
    return deliver(&job, out);
}
