/* Whole kernels. */
#include <stdio.h>

#include "function/stack.h"
#include "skeleton/body.h"
#include "skeleton/tile.h"

enum { MOST_DIMS = 3, RANGE_DESCRIPTION = 160 };

typedef struct {
    int dims;
    size_t global[MOST_DIMS], group[MOST_DIMS];
    bool has_group;
} work_range;

static skl_status choose_group(const skl_function *kernel, const size_t *given, work_range *work)
{
    const size_t *required = kernel->required_group;
    uint64_t items = 1, limit = kernel->context->least_limits[LIMIT_WORK_GROUP];
    work->has_group = given || required[0] > 0 || kernel->work_group > 0;
    if (!work->has_group && kernel->signature.declares_local)
        return FAIL(SKL_ERR_ARGUMENT,
                    "\"%s\" declares __local memory, so its work-group size matters; call "
                    "skl_function_set_work_group, or give it reqd_work_group_size",
                    function_name(kernel));
    for (int i = 0; i < MOST_DIMS && work->has_group; i++) {
        size_t size = i >= work->dims   ? 1
                      : given           ? given[i]
                      : required[0] > 0 ? required[i]
                      : i == 0          ? kernel->work_group
                                        : 1;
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

static skl_status launch_on(const skeleton_call *call, int local, work_range work)
{
    for (int i = 0; i < work.dims; i++) {
        if (work.global[i] == 0)
            return SKL_OK;
        work.global[i] = work.has_group ? round_up(work.global[i], work.group[i]) : work.global[i];
    }
    launch run;
    TRY(function_start_kernel(call->f.function, &call->context->devices[local], &run));
    for (int i = 0; i < call->f.function->signature.count; i++)
        body_set_argument(call, local, &call->f, i, false, &run);
    if (call->local_bytes > 0 || call->f.function->signature.declares_local)
        TRY(kernel_check_local_memory(&run,
                                      call->local_bytes + call->f.function->signature.local_bytes));
    TRY(stack_check(run.on, call->private_bytes,
                    work.has_group ? work.group[0] * most(work.group[1], 1) * most(work.group[2], 1)
                                   : 1));
    /* A driver that is free to choose the group would not mind its stack. */
    size_t largest = run.on->limits[LIMIT_WORK_GROUP];
    if (!work.has_group && call_fit_group(call, run.on, largest) < largest)
        return launch_run_range(&run, work.dims, work.global, (size_t[MOST_DIMS]){1, 1, 1});
    return launch_run_range(&run, work.dims, work.global, work.has_group ? work.group : NULL);
}

static void begin_launch(skeleton_call *call, entry *opened, skl_function *kernel,
                         const size_t *group, const skl_arg *args, work_range *work)
{
    call_begin(call, opened);
    call_set_function(call, kernel, &(recipe_head){.use = IN_KERNEL}, args);
    SHARED(opened, choose_group(kernel, group, work));
    call_prepare(call);
}

static uint64_t held_by(const skl_vector *over, int local)
{
    if (over->is_view)
        return range_count(
            cuts_part(vector_block_cuts(over), over->store.context->first_device + local));
    return range_count(storage_part(over->merging_op ? &over->copies : &over->store, local));
}

skl_status skl_launch(skl_function *kernel, skl_vector *over, const skl_arg *args)
{
    entry opened = skeleton_entry("skl_launch", kernel, NULL, over, NULL, args, NULL, "");
    vector_require(&opened, over, TO_COMPUTE, "the vector to launch over");
    skeleton_call call;
    work_range work = {.dims = 1};
    begin_launch(&call, &opened, kernel, NULL, args, &work);
    FOR_EACH_DEVICE (d, &call) {
        work_range own = work;
        own.global[0] = held_by(over, d);
        const device *on = &call.context->devices[d];
        own.group[0] = work.has_group ? work.group[0] : call_fit_group(&call, on, usual_group(on));
        own.has_group = true;
        LOCAL(&opened, launch_on(&call, d, own));
    }
    call_finish(&call);
    return entry_end(&opened);
}

skl_status skl_launch_range(skl_function *kernel, int dims, const size_t *global,
                            const size_t *group, const skl_arg *args)
{
    work_range work = {.dims = dims};
    bool is_valid = dims >= 1 && dims <= MOST_DIMS;
    for (int i = 0; is_valid && global && i < dims; i++)
        work.global[i] = global[i];
    char described[RANGE_DESCRIPTION] = "";
    if (kernel && kernel->context->checks)
        (void)snprintf(described, sizeof described, ", range %zu x %zu x %zu", work.global[0],
                       work.global[1], work.global[2]);

    entry opened =
        skeleton_entry("skl_launch_range", kernel, NULL, NULL, NULL, args, NULL, described);
    if (!is_valid)
        SHARED(&opened, FAIL(SKL_ERR_ARGUMENT, "a range has 1 to 3 dimensions, not %d", dims));
    SHARED(&opened, REQUIRED(global, "the global size"));
    skeleton_call call;
    begin_launch(&call, &opened, kernel, group, args, &work);
    FOR_EACH_DEVICE (d, &call)
        LOCAL(&opened, launch_on(&call, d, work));
    call_finish(&call);
    return entry_end(&opened);
}
