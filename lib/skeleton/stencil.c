/* skl_stencil and skl_resample: their checks, and the binding of their windows. */
#include <stdio.h>
#include <stdlib.h>

#include "skeleton/prepare.h"
#include "skeleton/stencil_windows.h"

enum { MAX_RADIUS = 1 << 28, GRID_DESCRIPTION = 512 };

/* No index that resampling works out, inside the input or outside, is larger. */
static const uint64_t max_index = (uint64_t)1 << 60;

/* The arguments of a public call. */
typedef struct {
    const char *name;
    skl_function *f;
    skl_vector *x, *out;
    int dims;
    const skl_axis *axes;
    bool resamples;
    const skl_scale *scales;
    const char *outside;
    const skl_arg *args;
} request;

/* ---- The grids ---- */

static skl_status read_grid(int dims, const skl_axis *axes, uint64_t length, grid *shape)
{
    if (dims < 1 || dims > GRID_DIMS)
        return FAIL(SKL_ERR_ARGUMENT, "a grid has 1 to 3 dimensions, not %d", dims);
    RETURN_IF_ERROR(REQUIRED(axes, "the array of axes"));
    *shape = (grid){.dims = dims, .length = 1};
    bool overflows = false;
    for (int axis = 0; axis < GRID_DIMS; axis++) {
        skl_axis along = axis < dims ? axes[axis] : (skl_axis){1, 0, SKL_CLAMP};
        if (along.radius < 0 || along.radius > MAX_RADIUS)
            return FAIL(SKL_ERR_ARGUMENT, "axis %d has radius %d, which is not from 0 to %d", axis,
                        along.radius, MAX_RADIUS);
        if ((unsigned)along.boundary > SKL_REFLECT)
            return FAIL(SKL_ERR_ARGUMENT, "axis %d has no such boundary as %d", axis,
                        (int)along.boundary);
        shape->axes[axis] = along;
        overflows |= __builtin_mul_overflow(shape->length, along.extent, &shape->length);
    }
    if (overflows || shape->length != length)
        return FAIL(SKL_ERR_ARGUMENT,
                    "the grid is %" PRIu64 " x %" PRIu64 " x %" PRIu64
                    ", but the input has %" PRIu64 " elements",
                    shape->axes[0].extent, shape->axes[1].extent, shape->axes[2].extent, length);
    return SKL_OK;
}

/* Checks that the windows along one axis have something to read, and that their indices cannot
 * overflow. It is only for an output that has cells. `stride` is the distance between neighbours
 * along this axis in the input. */
static skl_status check_reach(int axis, skl_axis along, skl_scale scale, uint64_t stride)
{
    if (along.extent == 0 && along.boundary != SKL_CONSTANT)
        return FAIL(SKL_ERR_ARGUMENT,
                    "axis %d of the input has no cells to read, and is not SKL_CONSTANT", axis);
    double scaled = (double)scale.extent * (double)llabs(scale.step) + (double)llabs(scale.offset);
    double farthest =
        (scaled / scale.repeat + along.radius + (double)along.extent) * (double)stride;
    if (scaled > (double)max_index || farthest > (double)max_index)
        return FAIL(SKL_ERR_ARGUMENT, "the scale of axis %d leads to indices past 2^60", axis);
    return SKL_OK;
}

/* Sets the scales and the output's `length`. A stencil gets the scales that change nothing. */
static skl_status read_scales(const request *asked, scaled_grid *shape, uint64_t *length)
{
    const skl_axis *axes = shape->input.axes;
    skl_scale *scales = shape->scales;
    for (int axis = 0; axis < GRID_DIMS; axis++)
        scales[axis] = (skl_scale){axes[axis].extent, 1, 0, 1};
    *length = shape->input.length;
    if (!asked->resamples)
        return SKL_OK;

    if (!asked->scales)
        return FAIL(SKL_ERR_ARGUMENT, "the array of scales is NULL; each axis needs a scale");
    bool overflows = false;
    *length = 1;
    for (int axis = 0; axis < asked->dims; axis++) {
        scales[axis] = asked->scales[axis];
        if (scales[axis].repeat < 1)
            return FAIL(SKL_ERR_ARGUMENT, "the scale of axis %d has repeat %d, which is below 1",
                        axis, scales[axis].repeat);
        overflows |= __builtin_mul_overflow(*length, scales[axis].extent, length);
    }
    if (overflows || *length > max_index)
        return FAIL(SKL_ERR_ARGUMENT, "the scales give the output more than 2^60 cells");
    if (asked->out && asked->out->store.length != *length)
        return FAIL(SKL_ERR_ARGUMENT,
                    "the scales give a grid of %" PRIu64 " x %" PRIu64 " x %" PRIu64
                    ", but the output has %" PRIu64 " elements",
                    scales[0].extent, scales[1].extent, scales[2].extent, asked->out->store.length);
    uint64_t stride = 1;
    for (int axis = 0; *length != 0 && axis < asked->dims; axis++) {
        RETURN_IF_ERROR(check_reach(axis, axes[axis], scales[axis], stride));
        stride *= axes[axis].extent;
    }
    return SKL_OK;
}

/* For check=on, which compares this text between the ranks. */
static void describe_grids(const request *asked, char *to)
{
    int length = 0;
    for (int axis = 0; asked->axes && axis < asked->dims && asked->dims <= GRID_DIMS; axis++) {
        skl_axis along = asked->axes[axis];
        length += snprintf(to + length, (size_t)(GRID_DESCRIPTION - length),
                           ", axis {%" PRIu64 ", %d, %d}", along.extent, along.radius,
                           (int)along.boundary);
        const skl_scale *scale = asked->scales ? &asked->scales[axis] : NULL;
        if (scale)
            length += snprintf(to + length, (size_t)(GRID_DESCRIPTION - length),
                               " to {%" PRIu64 ", %d, %d, %d}", scale->extent, scale->step,
                               scale->offset, scale->repeat);
    }
}

/* ---- The windows ---- */

/* A window reads each element many times, so a view under one is stored first. */
typedef struct {
    int count;
    skl_vector *given[MAX_PARAMETERS], *stored[MAX_PARAMETERS];
} stored_windows;

static skl_vector *store_once(api_call *call, stored_windows *all, skl_vector *vector,
                              const char *what)
{
    for (int i = 0; i < all->count; i++)
        if (all->given[i] == vector)
            return all->stored[i];
    all->given[all->count] = vector;
    return all->stored[all->count++] = view_store(call, vector, what);
}

static skl_status check_around(const request *asked, const skl_vector *vector)
{
    if (vector == asked->out)
        return FAIL(SKL_ERR_ARGUMENT, "the output cannot be a vector that is given to skl_around, "
                                      "whose elements are still read after it is written");
    skl_status status = vector_check_length(vector, asked->x->store.length);
    return status == SKL_OK ? SKL_OK : FAIL(status, "a vector of skl_around %s", message_buffer());
}

/* Returns a copy of the arguments in which each view under skl_around is replaced by its stored
 * vector. A list that is too long, or a NULL vector, is passed on as it is for closure_bind to
 * refuse. */
static const skl_arg *store_windows(api_call *call, const request *asked, stored_windows *all,
                                    skl_arg copies[MAX_PARAMETERS])
{
    for (int i = 0; asked->args && i < MAX_PARAMETERS && !call->stopped; i++) {
        copies[i] = asked->args[i];
        if (copies[i].kind == ARG_END)
            return copies;
        if (copies[i].kind != ARG_AROUND || !copies[i].as.vector || i == MAX_PARAMETERS - 1)
            continue;
        call_record_shared(call, check_around(asked, copies[i].as.vector));
        copies[i].as.vector = store_once(call, all, copies[i].as.vector, "a vector of skl_around");
    }
    return asked->args;
}

static skl_status check_function(const skeleton_task *task, const request *asked)
{
    const skl_function *f = asked->f;
    const element_type *named = f->parameters[0].window_type, *given = asked->x->store.type;
    if (named && named != given)
        return closure_prefix_error(
            &task->f, 0, FAIL(SKL_ERR_TYPE, "is given elements of type %s", given->name));
    for (int count = 1; count < GRID_DIMS; count++)
        if (f->signature.has_offset_count[count] && count != asked->dims)
            return FAIL(SKL_ERR_ARGUMENT,
                        "\"%s\" gives skl_at %d offset(s), but the grid has %d dimension(s); give "
                        "one for each, or three",
                        function_name(f), count, asked->dims);
    return SKL_OK;
}

/* Refuses a function that may write a vector under a window, since other cells could read an
 * element after it is written. Only a stencil's own input is allowed, at the program's risk. */
static skl_status check_unwritten(const skeleton_task *task, const request *asked)
{
    const closure *f = &task->f;
    for (int i = 1; task->writes_arguments && i < f->function->signature.count; i++) {
        const binding *written = &f->bindings[i];
        bool has_window = asked->resamples && written->vector == asked->x;
        for (int k = 1; written->writes && k < f->function->signature.count; k++)
            has_window |=
                f->bindings[k].kind == ARG_AROUND && f->bindings[k].vector == written->vector;
        if (written->writes && has_window)
            return closure_prefix_error(f, i,
                                        FAIL(SKL_ERR_ARGUMENT,
                                             "may write a vector that a window reads; "
                                             "write the results to another"));
    }
    return SKL_OK;
}

/* The working cuts. A stencil takes those of its first window's vector that is in blocks, and a
 * resampling those of its output. NULL leaves the choice to task_prepare. */
static const struct cuts *choose_cuts(const request *asked, const stored_windows *windows)
{
    if (asked->resamples)
        return asked->out && asked->out->store.distribution == SKL_BLOCK ? &asked->out->store.cuts
                                                                         : NULL;
    for (int i = 0; i < windows->count; i++)
        if (windows->stored[i]->store.distribution == SKL_BLOCK)
            return &windows->stored[i]->store.cuts;
    return NULL;
}

/* ---- The calls ---- */

/* `cells` is a vector of the output's length for a resampling, and NULL for a stencil. */
static void bind_and_execute(api_call *call, const request *asked, stencil *job, skl_vector *cells,
                             stored_windows *windows)
{
    skl_arg copies[MAX_PARAMETERS];
    skl_vector *x = store_once(call, windows, asked->x, "the input");
    const skl_arg *args = store_windows(call, asked, windows, copies);

    skeleton_task task;
    task_begin(&task, call);
    task.x = cells ? cells : x;
    task_add_window(&task, x, "the input");
    task_set_function(&task, asked->f, &(leading_parameters){.unbound = 1}, args);
    if (!call->stopped)
        call_record_shared(call, check_function(&task, asked));
    if (!call->stopped)
        call_record_shared(call, check_unwritten(&task, asked));
    task_set_result(&task, asked->out);
    task.cuts = call->stopped ? NULL : choose_cuts(asked, windows);
    task_prepare(&task);
    if (!call->stopped && task.x->store.length > 0) {
        job->task = &task;
        const char *zero = x->store.type->source ? "(skl_x){0}" : "(skl_x)(0)";
        job->outside = asked->outside ? asked->outside : zero;
        stencil_execute(job, x);
        job->task = NULL;
    }
    call_agree_if_return_mode(call);
    task_finish(&task);
}

static skl_status read_request(const request *asked, scaled_grid *shape, uint64_t *length)
{
    RETURN_IF_ERROR(REQUIRED(asked->x, "the input"));
    RETURN_IF_ERROR(read_grid(asked->dims, asked->axes, asked->x->store.length, &shape->input));
    RETURN_IF_ERROR(read_scales(asked, shape, length));
    if (asked->out == asked->x)
        return FAIL(
            SKL_ERR_ARGUMENT,
            "the output cannot be the input, whose elements are still read after it is written");
    return SKL_OK;
}

static skl_status execute_request(const request *asked)
{
    char described[GRID_DESCRIPTION];
    described[0] = '\0';
    if (asked->f && asked->f->context->checks)
        describe_grids(asked, described);
    api_call call = skeleton_open_call(asked->name, asked->f, NULL, asked->x, NULL, asked->args,
                                       asked->out, described);
    stencil job = {.resamples = asked->resamples};
    uint64_t length = 0;
    if (!call.stopped)
        call_record_shared(&call, read_request(asked, &job.shape, &length));
    if (call.stopped)
        return call_end_collective(&call);

    /* A task takes its length from a vector. A resampling without an output makes an index view for
     * that. */
    skl_vector *indices =
        asked->resamples && !asked->out
            ? vector_create(&call, type_find(call.context, "ulong"), length, NULL, true)
            : NULL;
    stored_windows windows;
    windows.count = 0;
    bind_and_execute(&call, asked, &job, asked->resamples && asked->out ? asked->out : indices,
                     &windows);
    for (int i = 0; i < windows.count; i++)
        vector_release(windows.stored[i]);
    vector_release(indices);
    return call_end_collective(&call);
}

skl_status skl_stencil(skl_function *f, skl_vector *x, int dims, const skl_axis *axes,
                       const char *outside, const skl_arg *args, skl_vector *out)
{
    return execute_request(&(request){.name = "skl_stencil",
                                      .f = f,
                                      .x = x,
                                      .out = out,
                                      .dims = dims,
                                      .axes = axes,
                                      .outside = outside,
                                      .args = args});
}

skl_status skl_resample(skl_function *f, skl_vector *x, int dims, const skl_axis *axes,
                        const skl_scale *scales, const char *outside, const skl_arg *args,
                        skl_vector *out)
{
    return execute_request(&(request){.name = "skl_resample",
                                      .f = f,
                                      .x = x,
                                      .out = out,
                                      .dims = dims,
                                      .axes = axes,
                                      .resamples = true,
                                      .scales = scales,
                                      .outside = outside,
                                      .args = args});
}
