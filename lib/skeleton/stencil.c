/* Stencil. Each device computes its interior while the halos travel, and then its borders. */
#include <stdio.h>

#include "exchange/exchange.h"
#include "kernels/packet.cl.h"
#include "kernels/stencil.cl.h"
#include "layout/fetch.h"
#include "skeleton/body.h"
#include "skeleton/buffers.h"
#include "skeleton/tile.h"
#include "skeleton/view.h"

enum {
    GPU_GROUP = 256,
    GPU_WIDTH_IN_3D = 64, /* the rest of a group spans rows, which then share loads in cache */
    GPU_BYTES_PER_ITEM = 64,
    GPU_STEPS = 4, /* outputs of a work-item along the outermost axis */
    CPU_SEGMENT = 16384,
    CPU_COSTLY_SEGMENT = 2048,
    LARGEST_RADIUS = 1 << 28,
    LARGEST_FIXED_RADIUS = 15,
    AXES_DESCRIPTION = 256
};

#define STENCIL_SETTINGS                                                                           \
    {                                                                                              \
        "SKL_PACK", "SKL_STEPS", "SKL_DIMS", "SKL_BOUNDARIES", "SKL_FIXED_RADII", "SKL_RADII",     \
            "SKL_WRAPS_OFTEN", "SKL_LONG_INDEX", "SKL_READS_HALO", "SKL_CHECKS", "SKL_INDEPENDENT" \
    }
static const kernel_template stencil_columns = {
    "stencil_columns", {packet_cl, stencil_cl}, STENCIL_SETTINGS, false, NULL};
static const kernel_template stencil_rows = {
    "stencil_rows", {packet_cl, stencil_cl}, STENCIL_SETTINGS, false, NULL};

typedef struct {
    const skeleton_call *call;
    grid shape;
    const char *outside;
    storage *x;
    buffer *halos, *strays; /* for each device; the latter only with check=on */
} stencil;

static halo halo_on(const stencil *job, int local)
{
    range part = call_part(job->call, local);
    return job->x->distribution == SKL_COPY ? (halo){0, 0, part} : halo_of(&job->shape, part);
}

static skl_status start_kernel(const stencil *job, int local, bool reads_halo, tile_shape column,
                               launch *run)
{
    const skeleton_call *call = job->call;
    const skl_axis *axes = job->shape.axes;
    uint64_t boundaries = 0, radii = 0;
    bool wraps_often = false, fixed_radii = true;
    for (int axis = 0; axis < GRID_DIMS; axis++) {
        boundaries |= (uint64_t)axes[axis].boundary << 2 * axis;
        radii |= (uint64_t)axes[axis].radius << 4 * axis;
        /* A function with loops may be a filter of any width, whose radii would each cost a build.
         */
        fixed_radii &= axes[axis].radius <= (call->is_costly ? 1 : LARGEST_FIXED_RADIUS);
        wraps_often |= (uint64_t)axes[axis].radius > axes[axis].extent;
    }
    /* Offsets stay well within an int, even those that fall outside a constant boundary. */
    uint64_t reach = (uint64_t)(axes[0].radius + axes[1].radius + axes[2].radius) + 1;
    bool long_index =
        job->shape.length >= INT32_MAX / 4 ||
        reach * (job->shape.length / axes[job->shape.dims - 1].extent) >= INT32_MAX / 4;
    bool in_rows = !call->context->devices[local].gpu_shapes;
    return body_start(call, local, in_rows ? &stencil_rows : &stencil_columns,
                      SETTINGS(column.pack, column.rows, (uint64_t)job->shape.dims, boundaries,
                               fixed_radii, fixed_radii ? radii : 0, wraps_often, long_index,
                               reads_halo, job->strays != NULL,
                               !call->writes_arguments && !job->strays),
                      &(kernel_body){.x_type = job->x->type,
                                     .f = &call->f,
                                     .outside = job->outside,
                                     .finds_in_place = in_rows},
                      run);
}

/* A group covers `width` columns of several lines. A line is a row of a run of outermost layers. */
static skl_status run_columns(const stencil *job, range elements, tile_shape column, launch *run)
{
    const skl_axis *axes = job->shape.axes;
    int dims = job->shape.dims;
    uint64_t group = column.group, steps = column.rows, packets = axes[0].extent / column.pack;
    uint64_t layer = job->shape.length / axes[dims - 1].extent;
    uint64_t layers = (elements.end - 1) / layer - elements.first / layer + 1;
    uint64_t width = dims == 1 ? group
                               : least(power_of_two_floor(2 * packets - 1),
                                       dims == 2 ? group : least(group, GPU_WIDTH_IN_3D));
    uint64_t lines = divide_up(layers, steps) * (dims == 3 ? axes[1].extent : 1);
    launch_ulong(run, elements.first / layer);
    launch_uint(run, (uint64_t)log2_floor(width));
    return launch_run(run,
                      dims == 1 ? divide_up(layers, tile_length(column))
                                : divide_up(packets, width) * divide_up(lines, group / width),
                      group);
}

static skl_status run_rows(const stencil *job, range elements, launch *run)
{
    uint64_t segment = job->call->is_costly ? CPU_COSTLY_SEGMENT : CPU_SEGMENT;
    launch_ulong(run, segment);
    return launch_run(run, divide_up(range_count(elements), segment), 1);
}

/* What one work-item computes: a packet in each of some rows. Packets need every row aligned. */
static tile_shape choose_column(const stencil *job, int local, range elements, bool reads_halo)
{
    const skeleton_call *call = job->call;
    const device *on = &call->context->devices[local];
    tile_shape column = {cooperative_group(on, call->f.function->work_group, GPU_GROUP), 1, 1};
    column.group = call_fit_group(call, on, column.group);
    if (!on->gpu_shapes || reads_halo || call->is_costly || call->writes_arguments || !call->output)
        return column;
    size_t widest = most(job->x->type->size, call->output->store->type->size);
    uint64_t starts = job->shape.axes[0].extent | elements.first | elements.end |
                      job->x->sides[local].origin | call->output->store->sides[local].origin;
    column.pack = starts % packet_length(widest) == 0 ? packet_length(widest) : 1;
    column.rows = power_of_two_floor(least(GPU_BYTES_PER_ITEM / (column.pack * widest), GPU_STEPS));
    return column;
}

static skl_status compute(const stencil *job, int local, range elements, bool reads_halo)
{
    if (range_is_empty(elements))
        return SKL_OK;
    const skeleton_call *call = job->call;
    const device *on = &call->context->devices[local];
    tile_shape column = choose_column(job, local, elements, reads_halo);
    range part = call_part(call, local);
    halo around = halo_on(job, local);
    launch run;
    TRY(start_kernel(job, local, reads_halo, column, &run));
    launch_place(&run, call_place(call, job->x, local));
    launch_place(&run, call->output ? call_place(call, call->output->store, local) : (place){0});
    launch_buffer(&run, reads_halo ? job->halos[local] : (buffer){0});
    launch_buffer(&run, job->strays ? job->strays[local] : (buffer){0});
    for (int axis = 0; axis < GRID_DIMS; axis++) {
        launch_ulong(&run, job->shape.axes[axis].extent);
        launch_ulong(&run, (uint64_t)job->shape.axes[axis].radius);
    }
    const uint64_t numbers[] = {part.first, part.end, around.below, elements.first, elements.end};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        launch_ulong(&run, numbers[i]);
    return on->gpu_shapes ? run_columns(job, elements, column, &run)
                          : run_rows(job, elements, &run);
}

static skl_status compute_interiors(const stencil *job)
{
    for (int d = 0; d < job->call->context->local_count; d++)
        TRY(compute(job, d, halo_on(job, d).interior, false));
    return SKL_OK;
}

static skl_status compute_borders(const stencil *job, int local)
{
    range part = call_part(job->call, local), interior = halo_on(job, local).interior;
    TRY(compute(job, local, (range){part.first, interior.first}, true));
    return compute(job, local, (range){interior.end, part.end}, true);
}

static skl_status make_halo_plan(const void *subject, plan *made)
{
    const stencil *job = subject;
    return plan_halos(job->call->cuts, &job->shape, made);
}

static place start_of_part(const void *subject, int local)
{
    const stencil *job = subject;
    return call_place(job->call, job->x, local);
}

static place start_of_halo(const void *subject, int local)
{
    return (place){((const stencil *)subject)->halos[local], 0};
}

static void exchange_halos(stencil *job)
{
    const skeleton_call *call = job->call;
    job->halos = buffers_create(call, 0);
    FOR_EACH_DEVICE (d, call) {
        halo around = halo_on(job, d);
        LOCAL(call->entry,
              buffer_create(&call->context->devices[d],
                            (around.below + around.above) * job->x->type->size, &job->halos[d]));
    }
    digest key = digest_join(
        cuts_digest(call->cuts),
        digest_bytes(job->shape.axes, (size_t)job->shape.dims * sizeof *job->shape.axes));
    exchange halos = {.call = call->entry,
                      .kept = kept_plan_find(call->entry, make_halo_plan, job, key),
                      .size = job->x->type->size,
                      .subject = job,
                      .source = start_of_part,
                      .target = start_of_halo,
                      .overlaps = true};
    exchange_begin(&halos);
    LOCAL(call->entry, compute_interiors(job));
    exchange_end(&halos);
    FOR_EACH_DEVICE (d, call)
        LOCAL(call->entry, compute_borders(job, d));
}

static skl_status report_stray(const stencil *job, int local)
{
    cl_int stray[4];
    TRY(buffer_read(&job->call->context->devices[local], job->strays[local], 0, sizeof stray,
                    stray));
    const skl_axis *axes = job->shape.axes;
    if (stray[0])
        return FAIL(SKL_ERR_ARGUMENT,
                    "\"%s\" reads skl_at(w, %d, %d, %d), beyond the radius of %d, %d, %d",
                    function_name(job->call->f.function), stray[1], stray[2], stray[3],
                    axes[0].radius, axes[1].radius, axes[2].radius);
    return SKL_OK;
}

static void run_stencil(stencil *job)
{
    const skeleton_call *call = job->call;
    entry *opened = call->entry;
    skl_context *context = call->context;
    job->strays = context->checks ? buffers_create(call, sizeof(cl_int4)) : NULL;
    FOR_EACH_DEVICE (d, call) {
        if (job->strays)
            LOCAL(opened,
                  buffer_fill(&context->devices[d], job->strays[d], 0, sizeof(cl_int4), NULL, 0));
        LOCAL(opened, storage_to_device(job->x, d, storage_part(job->x, d)));
    }
    if (job->x->distribution == SKL_COPY || context->device_count == 1)
        LOCAL(opened, compute_interiors(job));
    else
        exchange_halos(job);
    FOR_EACH_DEVICE (d, call)
        if (job->strays)
            LOCAL(opened, report_stray(job, d));
    buffers_release(call, job->halos);
    buffers_release(call, job->strays);
}

static skl_status read_grid(int dims, const skl_axis *axes, uint64_t length, grid *shape)
{
    if (dims < 1 || dims > GRID_DIMS)
        return FAIL(SKL_ERR_ARGUMENT, "a grid has 1 to 3 dimensions, not %d", dims);
    TRY(REQUIRED(axes, "the array of axes"));
    *shape = (grid){.dims = dims, .length = 1};
    bool overflows = false;
    for (int axis = 0; axis < GRID_DIMS; axis++) {
        skl_axis along = axis < dims ? axes[axis] : (skl_axis){1, 0, SKL_CLAMP};
        if (along.radius < 0 || along.radius > LARGEST_RADIUS)
            return FAIL(SKL_ERR_ARGUMENT, "axis %d has radius %d, which is not from 0 to %d", axis,
                        along.radius, LARGEST_RADIUS);
        if ((unsigned)along.boundary > SKL_MIRROR)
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

static void describe_axes(int dims, const skl_axis *axes, char *to)
{
    for (int axis = 0, length = 0; axes && axis < dims && dims <= GRID_DIMS; axis++)
        length += snprintf(to + length, (size_t)(AXES_DESCRIPTION - length),
                           ", axis {%" PRIu64 ", %d, %d}", axes[axis].extent, axes[axis].radius,
                           (int)axes[axis].boundary);
}

skl_status skl_stencil(skl_function *f, skl_vector *x, int dims, const skl_axis *axes,
                       const char *outside, const skl_arg *args, skl_vector *out)
{
    char described[AXES_DESCRIPTION] = "";
    if (f && f->context->checks)
        describe_axes(dims, axes, described);
    entry opened = skeleton_entry("skl_stencil", f, NULL, x, NULL, args, out, described);
    skeleton_call call;
    stencil job = {.call = &call};
    SHARED(&opened, REQUIRED(x, "the input"));
    SHARED(&opened, read_grid(dims, axes, x->store.length, &job.shape));
    if (out == x)
        SHARED(&opened, FAIL(SKL_ERR_ARGUMENT, "the output cannot be the input, whose elements "
                                               "are still read after it is written"));
    skl_vector *stored = view_store(&opened, x, "the input");

    call_begin(&call, &opened);
    call_set_input(&call, stored);
    call_set_function(&call, f, &(recipe_head){.open = 1}, args);
    call_set_result(&call, out);
    call_prepare(&call);
    if (!opened.stopped && job.shape.length > 0) {
        job.x = call_operand(&call, stored, BY_INDEX)->store;
        job.outside = outside ? outside : job.x->type->source ? "(skl_x){0}" : "(skl_x)(0)";
        run_stencil(&job);
    }
    entry_confirm(&opened);
    call_finish(&call);
    vector_release(stored);
    return entry_end(&opened);
}
