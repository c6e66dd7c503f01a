/* skl_launch and skl_launch_range, which run a user's own __kernel on every device. There is no
 * template and no glue: the bindings become the kernel's arguments one for one. */
#include <stdio.h>

#include "function/stack.h"
#include "skeleton/glue.h"
#include "skeleton/prepare.h"
#include "skeleton/tile.h"

enum { MAX_DIMS = 3, RANGE_DESCRIPTION = 160 };

typedef struct {
    int dims;
    size_t global[MAX_DIMS], group[MAX_DIMS];
    bool has_group;
} work_range;

/* The size that the caller gives comes first, then the kernel's reqd_work_group_size, and then
 * that of skl_function_set_work_group. */
static size_t group_size_along(const skl_function *kernel, const size_t *given, int dimension)
{
    if (given)
        return given[dimension];
    if (kernel->required_group[0] > 0)
        return kernel->required_group[dimension];
    return dimension == 0 ? kernel->work_group : 1;
}

static skl_status choose_group(const skl_function *kernel, const size_t *given, work_range *work)
{
    const size_t *required = kernel->required_group;
    uint64_t items = 1, limit = kernel->context->min_limits[LIMIT_WORK_GROUP];
    work->has_group = given || required[0] > 0 || kernel->work_group > 0;
    if (!work->has_group && kernel->signature.declares_local)
        return FAIL(SKL_ERR_ARGUMENT,
                    "\"%s\" declares __local memory, so its work-group size matters; call "
                    "skl_function_set_work_group, or give it reqd_work_group_size",
                    function_name(kernel));
    for (int i = 0; i < MAX_DIMS && work->has_group; i++) {
        size_t size = i < work->dims ? group_size_along(kernel, given, i) : 1;
        if (required[0] > 0 && size != required[i])
            return FAIL(SKL_ERR_ARGUMENT, "\"%s\" requires work-groups of %zu x %zu x %zu",
                        function_name(kernel), required[0], required[1], required[2]);
        if (size == 0 || size > limit || (items *= size) > limit)
            return FAIL(SKL_ERR_ARGUMENT,
                        "a work-group has from 1 to %" PRIu64 " work-items on these devices",
                        limit);
        work->group[i] = size;
    }
    return SKL_OK;
}

static skl_status launch_on(const skeleton_task *task, int local, work_range work)
{
    for (int i = 0; i < work.dims; i++) {
        if (work.global[i] == 0)
            return SKL_OK;
        work.global[i] = work.has_group ? round_up(work.global[i], work.group[i]) : work.global[i];
    }
    launch kernel;
    RETURN_IF_ERROR(
        function_start_kernel(task->f.function, &task->context->devices[local], &kernel));
    for (int i = 0; i < task->f.function->signature.count; i++)
        task_set_kernel_argument(task, local, &task->f, i, false, &kernel);
    if (task->local_bytes > 0 || task->f.function->signature.declares_local)
        RETURN_IF_ERROR(kernel_check_local_memory(
            &kernel, task->local_bytes + task->f.function->signature.local_bytes));
    RETURN_IF_ERROR(stack_check(
        kernel.on, task->private_bytes,
        work.has_group ? work.group[0] * max_of(work.group[1], 1) * max_of(work.group[2], 1) : 1));
    /* A driver that chooses the work-group size takes no account of the stack. So if its largest
     * choice could overflow that, the groups get one work-item each. */
    size_t largest = kernel.on->limits[LIMIT_WORK_GROUP];
    if (!work.has_group && task_fit_group(task, kernel.on, largest) < largest)
        return launch_run_range(&kernel, work.dims, work.global, (size_t[MAX_DIMS]){1, 1, 1});
    return launch_run_range(&kernel, work.dims, work.global, work.has_group ? work.group : NULL);
}

static void begin_launch(skeleton_task *task, api_call *call, skl_function *kernel,
                         const size_t *group, const skl_arg *args, work_range *work)
{
    task_begin(task, call);
    task_set_function(task, kernel, &(leading_parameters){.use = IN_KERNEL}, args);
    if (!call->stopped)
        call_record_shared(call, choose_group(kernel, group, work));
    task_prepare(task);
}

/* How many elements of a vector one of this rank's devices holds. */
static uint64_t count_on_device(const skl_vector *over, int local)
{
    if (over->is_view)
        return range_count(
            cuts_part(vector_block_cuts(over), over->store.context->first_device + local));
    return range_count(storage_part(over->merging_op ? &over->copies : &over->store, local));
}

skl_status skl_launch(skl_function *kernel, skl_vector *over, const skl_arg *args)
{
    api_call call = skeleton_open_call("skl_launch", kernel, NULL, over, NULL, args, NULL, "");
    vector_require(&call, over, TO_COMPUTE, "the vector to launch over");
    skeleton_task task;
    work_range work = {.dims = 1};
    begin_launch(&task, &call, kernel, NULL, args, &work);
    FOR_EACH_DEVICE (d, &task) {
        work_range own = work;
        own.global[0] = count_on_device(over, d);
        const device *on = &task.context->devices[d];
        own.group[0] = work.has_group ? work.group[0] : task_fit_group(&task, on, usual_group(on));
        own.has_group = true;
        if (call.status == SKL_OK)
            call_record_local(&call, launch_on(&task, d, own));
    }
    task_finish(&task);
    return call_end_collective(&call);
}

skl_status skl_launch_range(skl_function *kernel, int dims, const size_t *global,
                            const size_t *group, const skl_arg *args)
{
    work_range work = {.dims = dims};
    bool is_valid = dims >= 1 && dims <= MAX_DIMS;
    for (int i = 0; is_valid && global && i < dims; i++)
        work.global[i] = global[i];
    char described[RANGE_DESCRIPTION] = "";
    if (kernel && kernel->context->checks)
        (void)snprintf(described, sizeof described, ", range %zu x %zu x %zu", work.global[0],
                       work.global[1], work.global[2]);

    api_call call =
        skeleton_open_call("skl_launch_range", kernel, NULL, NULL, NULL, args, NULL, described);
    if (!call.stopped && !is_valid)
        call_record_shared(&call,
                           FAIL(SKL_ERR_ARGUMENT, "a range has 1 to 3 dimensions, not %d", dims));
    if (!call.stopped)
        call_record_shared(&call, REQUIRED(global, "the global size"));
    skeleton_task task;
    begin_launch(&task, &call, kernel, group, args, &work);
    FOR_EACH_DEVICE (d, &task)
        call_record_local(&call, launch_on(&task, d, work));
    task_finish(&task);
    return call_end_collective(&call);
}
