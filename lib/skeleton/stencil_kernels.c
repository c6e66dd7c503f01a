/* Chooses the shape of a stencil's kernel, and launches it. */
#include <assert.h>
#include <stdlib.h>

#include "kernels/packet.cl.h"
#include "kernels/stencil.cl.h"
#include "kernels/window.cl.h"
#include "skeleton/glue.h"
#include "skeleton/stencil.h"
#include "skeleton/tile.h"

enum {
    GPU_GROUP = 256,
    GPU_WIDTH_IN_3D = 64, /* the rest of a group spans rows, which then share loads in cache */
    GPU_BYTES_PER_ITEM = 64,
    GPU_CELLS_PER_ITEM = 16,
    GPU_BAND_BYTES = 2 << 20, /* of one layer; eight such should fit in the cache */
    CPU_SEGMENT = 16384,
    CPU_COSTLY_SEGMENT = 2048,
    MAX_SHORT_INDEX = INT32_MAX / 4
};

static_assert(SKL_BOUNDARY_CONSTANT == SKL_CONSTANT && SKL_BOUNDARY_CLAMP == SKL_CLAMP &&
                  SKL_BOUNDARY_PERIODIC == SKL_PERIODIC && SKL_BOUNDARY_MIRROR == SKL_MIRROR &&
                  SKL_BOUNDARY_REFLECT == SKL_REFLECT,
              "the kernels number the boundaries as skelter.h does");

static const kernel_template stencil_columns = {.name = "stencil_columns",
                                                .files = {packet_cl, window_cl, stencil_cl}};
static const kernel_template stencil_rows = {.name = "stencil_rows",
                                             .files = {packet_cl, window_cl, stencil_cl}};

/* What one work-item computes, and how many of them make a group. All are powers of two. */
typedef struct {
    uint64_t pack, rows, layers, group;
} cell_tile;

/* ---- What the kernel may take for granted ---- */

typedef struct {
    uint64_t boundaries, radii;
    uint64_t scales; /* 0 if they are arguments */
    bool fixed_radii, wraps_often, long_index, long_distance;
} grid_traits;

static bool fits_biased(int value)
{
    return value >= -SKL_FIELD_BIAS && value < SKL_FIELD_BIAS;
}

static uint64_t fixed_scales(const scaled_grid *shape)
{
    uint64_t packed = 0;
    for (int axis = 0; axis < GRID_DIMS; axis++) {
        skl_scale scale = shape->scales[axis];
        if (!fits_biased(scale.step) || !fits_biased(scale.offset) || scale.repeat > SKL_FIELD_MAX)
            return 0;
        int fields = (scale.step + SKL_FIELD_BIAS) |
                     (scale.offset + SKL_FIELD_BIAS) << SKL_FIELD_BITS |
                     scale.repeat << 2 * SKL_FIELD_BITS;
        packed |= (uint64_t)fields << SKL_SCALE_BITS * axis;
    }
    return packed;
}

/* How far beyond either end of an axis the windows go. */
static uint64_t overhang(const stencil *job, int axis)
{
    skl_axis along = job->shape.input.axes[axis];
    if (!job->resamples)
        return (uint64_t)along.radius;
    axis_interval reach =
        scaled_reach(&job->shape, axis, (range){0, job->shape.scales[axis].extent});
    int64_t above = reach.high + 1 - (int64_t)along.extent;
    return max_of(reach.low < 0 ? (uint64_t)-reach.low : 0, above > 0 ? (uint64_t)above : 0);
}

static grid_traits find_traits(const stencil *job)
{
    const grid *input = &job->shape.input;
    grid_traits found = {.scales = fixed_scales(&job->shape), .fixed_radii = true};
    uint64_t layer = 1;
    for (int axis = 0; axis < input->dims; axis++) {
        skl_axis along = input->axes[axis];
        skl_scale scale = job->shape.scales[axis];
        uint64_t beyond = overhang(job, axis);
        found.boundaries |= (uint64_t)along.boundary << SKL_FIELD_BITS * axis;
        found.radii |= (uint64_t)along.radius << SKL_FIELD_BITS * axis;
        /* A function with loops may be a filter of any width, and each would cost a build. */
        found.fixed_radii &= along.radius <= (job->task->is_costly ? 1 : SKL_FIELD_MAX);
        found.wraps_often |= along.boundary >= SKL_PERIODIC &&
                             beyond + (along.boundary == SKL_REFLECT) > along.extent;
        /* Coordinates and distances within a layer stay well inside an int, even outside the grid.
         */
        uint64_t farthest = (along.extent + beyond) * (axis < input->dims - 1 ? layer : 1);
        uint64_t in_tile =
            GPU_CELLS_PER_ITEM * (uint64_t)llabs(scale.step) + (uint64_t)scale.repeat;
        found.long_index |= max_of(max_of(farthest, scale.extent), in_tile) >= MAX_SHORT_INDEX;
        /* So do those across layers, unless the grid is huge. A stencil that does not wrap around
         * reads only near its tile. */
        uint64_t steps = job->resamples || along.boundary == SKL_PERIODIC
                             ? along.extent + beyond + in_tile
                             : 2 * beyond + in_tile;
        found.long_distance = found.long_index || steps >= MAX_SHORT_INDEX / max_of(layer, 1);
        layer *= along.extent;
    }
    found.radii = found.fixed_radii ? found.radii : 0;
    return found;
}

static bool writes_x(const stencil *job)
{
    const skeleton_task *task = job->task;
    for (int i = 0; task->writes_arguments && i < task->operand_count; i++)
        if (task->operands[i].writes && task->operands[i].vector == job->vectors[0].vector)
            return true;
    return false;
}

/* ---- The shape on a GPU ---- */

/* The longest packet that starts every row of every buffer. Stores through pointers, and loads with
 * a stride, are best left to neighbouring work-items. */
static uint64_t choose_pack(const stencil *job, int local, range cells)
{
    const skeleton_task *task = job->task;
    skl_scale along = job->shape.scales[0];
    if (task->is_costly || task->writes_arguments || !task->output ||
        (job->resamples && llabs(along.step) >= along.repeat))
        return 1;
    uint64_t starts = along.extent | cells.first | cells.end |
                      packet_length(task_widest_with_output(job->task)) |
                      task->output->store->sides[local].origin;
    for (int i = 0; !job->resamples && i < job->vector_count; i++)
        starts |= job->vectors[i].store->sides[local].origin;
    return starts & -starts;
}

static cell_tile choose_tile(const stencil *job, int local, range cells, bool reads_halo)
{
    const skeleton_task *task = job->task;
    const device *on = &task->context->devices[local];
    size_t group = cooperative_group(on, task->f.function->work_group, GPU_GROUP);
    cell_tile tile = {1, 1, 1, task_fit_group(task, on, group)};
    if (!on->gpu_shapes || reads_halo || task->is_costly || writes_x(job))
        return tile;
    tile.pack = choose_pack(job, local, cells);
    uint64_t cell_count =
        min_of(GPU_BYTES_PER_ITEM / task_widest_with_output(job->task), GPU_CELLS_PER_ITEM);
    if (tile.pack == 1) /* each window's loads then need an address each, in registers */
        cell_count /= (uint64_t)job->vector_count;
    uint64_t packets = power_of_two_floor(cell_count / tile.pack);
    tile.layers = job->shape.input.dims == 3 ? min_of(packets, 4) : 1;
    tile.rows = packets / tile.layers;
    return tile;
}

/* kernels/stencil.cl says how groups cover the grid. */
static skl_status launch_columns(const stencil *job, range cells, cell_tile tile, launch *kernel)
{
    const skl_scale *scales = job->shape.scales;
    int dims = job->shape.input.dims;
    uint64_t across = scales[0].extent / tile.pack;
    uint64_t width = dims == 1
                         ? tile.group
                         : min_of(power_of_two_floor(2 * across - 1),
                                  dims == 2 ? tile.group : min_of(tile.group, GPU_WIDTH_IN_3D));
    /* The cells in one outermost layer of tiles; in one dimension, in a packet. */
    uint64_t outer = dims == 1   ? tile.pack
                     : dims == 2 ? scales[0].extent * tile.rows
                                 : scales[0].extent * scales[1].extent * tile.layers;
    uint64_t first_outer = cells.first / outer;
    uint64_t outer_count = divide_up(cells.end, outer) - first_outer;
    uint64_t rows = dims == 3 ? divide_up(scales[1].extent, tile.rows) : 1;
    uint64_t row_bytes = scales[0].extent * tile.rows * task_widest_with_output(job->task);
    /* Bands are about equally high, since a short last one would still take its work-groups. */
    uint64_t band = divide_up(rows, divide_up(rows, max_of(GPU_BAND_BYTES / row_bytes, 1)));
    uint64_t lines = round_up(rows, band) * outer_count;
    launch_ulong(kernel, first_outer);
    launch_uint(kernel, outer_count);
    launch_uint(kernel, (uint64_t)log2_floor(width));
    launch_uint(kernel, band);
    return launch_run(kernel,
                      dims == 1 ? divide_up(outer_count, width * tile.rows)
                                : divide_up(across, width) * divide_up(lines, tile.group / width),
                      tile.group);
}

static skl_status launch_rows(const stencil *job, range cells, launch *kernel)
{
    uint64_t segment = job->task->is_costly ? CPU_COSTLY_SEGMENT : CPU_SEGMENT;
    range clear = scaled_clear_cells(&job->shape, 0);
    launch_ulong(kernel, segment);
    launch_ulong(kernel, clear.first);
    launch_ulong(kernel, clear.end);
    return launch_run(kernel, divide_up(range_count(cells), segment), 1);
}

/* ---- The arguments ---- */

static window_memory memory_of(const window_vector *of, int local)
{
    return (window_memory){
        storage_place(of->store, local, stencil_input_part(of->job, local).first),
        of->halos ? of->halos[local] : (buffer){0}};
}

static skl_status start_kernel(const stencil *job, int local, cell_tile tile, bool reads_halo,
                               launch *kernel)
{
    const skeleton_task *task = job->task;
    window_memory windows[MAX_PARAMETERS];
    for (int i = 1; i < task->f.function->signature.count; i++)
        if (task->f.bindings[i].kind == ARG_AROUND)
            windows[i] = memory_of(stencil_find(job, task->f.bindings[i].vector), local);
    grid_traits traits = find_traits(job);
    /* Short distances save registers. One window without packets is faster if NVIDIA's assembler
     * spends more of them, since it then overlaps more loads. */
    traits.long_distance |= tile.pack == 1 && job->vector_count == 1 && !job->resamples;
    bool in_rows = !task->context->devices[local].gpu_shapes, checks = job->bad_offsets != NULL;
    const kernel_setting *settings = SETTINGS(
        {"SKL_PACK", tile.pack}, {"SKL_ROWS", tile.rows}, {"SKL_LAYERS", tile.layers},
        {"SKL_DIMS", (uint64_t)job->shape.input.dims}, {"SKL_BOUNDARIES", traits.boundaries},
        {"SKL_FIXED_RADII", traits.fixed_radii}, {"SKL_RADII", traits.radii},
        {"SKL_RESAMPLES", job->resamples}, {"SKL_SCALES", traits.scales},
        {"SKL_WRAPS_OFTEN", traits.wraps_often}, {"SKL_LONG_INDEX", traits.long_index},
        {"SKL_LONG_DISTANCE", traits.long_distance}, {"SKL_READS_HALO", reads_halo},
        {"SKL_CHECKS", checks}, {"SKL_INDEPENDENT", !task->writes_arguments && !checks},
        {"SKL_WRITES_X", writes_x(job)});
    return task_start_kernel(task, local, in_rows ? &stencil_rows : &stencil_columns, settings,
                             &(kernel_inputs){.x_type = job->vectors[0].store->type,
                                              .f = &task->f,
                                              .outside = job->outside,
                                              .windows = windows,
                                              .finds_in_place = in_rows},
                             kernel);
}

static void set_axes(const scaled_grid *shape, launch *kernel)
{
    cl_long4 extents[2] = {{{0}}};
    cl_int4 numbers[4] = {{{0}}};
    for (int axis = 0; axis < GRID_DIMS; axis++) {
        extents[0].s[axis] = (cl_long)shape->input.axes[axis].extent;
        extents[1].s[axis] = (cl_long)shape->scales[axis].extent;
        numbers[0].s[axis] = shape->input.axes[axis].radius;
        numbers[1].s[axis] = shape->scales[axis].step;
        numbers[2].s[axis] = shape->scales[axis].offset;
        numbers[3].s[axis] = shape->scales[axis].repeat;
    }
    for (size_t i = 0; i < COUNT_OF(extents); i++)
        launch_value(kernel, &extents[i], sizeof extents[i]);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        launch_value(kernel, &numbers[i], sizeof numbers[i]);
}

/* As kernels/window.cl looks them up. No index reaches the start of an empty range. */
static void set_halo(const range *ranges, uint64_t part_first, launch *kernel)
{
    static_assert(HALO_RANGES == 4, "a kernel takes the ranges in a long4");
    cl_long4 starts = {{0}}, shifts = {{0}};
    for (uint64_t i = 0, stored = 0; ranges && i < HALO_RANGES; i++) {
        starts.s[i] =
            range_is_empty(ranges[i]) ? INT64_MAX : (cl_long)(ranges[i].first - part_first);
        shifts.s[i] = (cl_long)(ranges[i].first - part_first - stored);
        stored += range_count(ranges[i]);
    }
    launch_value(kernel, &starts, sizeof starts);
    launch_value(kernel, &shifts, sizeof shifts);
}

skl_status stencil_compute(const stencil *job, int local, range cells, const range *halo)
{
    if (range_is_empty(cells))
        return SKL_OK;
    const skeleton_task *task = job->task;
    cell_tile tile = choose_tile(job, local, cells, halo != NULL);
    window_memory x = memory_of(&job->vectors[0], local);
    range held = stencil_input_part(job, local);
    launch kernel;
    RETURN_IF_ERROR(start_kernel(job, local, tile, halo != NULL, &kernel));
    launch_place(&kernel, x.part);
    launch_buffer(&kernel, x.halo);
    launch_place(&kernel, task->output ? task_place(task, task->output->store, local) : (place){0});
    launch_buffer(&kernel, job->bad_offsets ? job->bad_offsets[local] : (buffer){0});
    set_axes(&job->shape, &kernel);
    set_halo(halo, held.first, &kernel);
    const uint64_t numbers[] = {held.first, held.end, task_part(task, local).first, cells.first,
                                cells.end};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        launch_ulong(&kernel, numbers[i]);
    return task->context->devices[local].gpu_shapes ? launch_columns(job, cells, tile, &kernel)
                                                    : launch_rows(job, cells, &kernel);
}
