/* Chooses the shape of a stencil's kernel, and launches it.
 *
 * On a GPU, a work-item computes a small tile of cells: a packet along axis 0, in several rows and
 * layers. Neighbouring cells read mostly the same elements, which the tile then loads only once
 * (kernels/window.cl). On a CPU, a work-item takes a segment of consecutive cells.
 *
 * Whatever seldom changes is a setting, and so known to the compiler: the boundaries, small radii
 * and scales, and whether indices fit in an int. Extents are arguments, so that grids of different
 * sizes share a kernel. */
#include "skeleton/stencil_kernels.h"

#include <assert.h>
#include <stdlib.h>

#include "kernels/packet.cl.h"
#include "kernels/stencil.cl.h"
#include "kernels/window.cl.h"
#include "skeleton/glue.h"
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

/* The first three are packed as kernel_constants.cl says. */
typedef struct {
    uint64_t boundaries;
    uint64_t radii;     /* 0 unless fixed_radii */
    uint64_t scales;    /* 0 if any is too large to pack; the kernel then reads its arguments */
    bool fixed_radii;   /* the radii are compile-time constants */
    bool wraps_often;   /* a window may lie more than one period or reflection outside the grid */
    bool long_index;    /* a coordinate, or a distance within one layer, may not fit an int */
    bool long_distance; /* a distance across layers may not */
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
        /* A function with loops may be a filter that is called with many radii, and each fixed one
         * would cost a build. */
        found.fixed_radii &= along.radius <= (job->task->is_costly ? 1 : SKL_FIELD_MAX);
        found.wraps_often |= along.boundary >= SKL_PERIODIC &&
                             beyond + (along.boundary == SKL_REFLECT) > along.extent;
        /* An int must hold, with room to spare, every coordinate and every distance within one
         * layer of the outermost axis, even outside the grid. */
        uint64_t farthest = (along.extent + beyond) * (axis < input->dims - 1 ? layer : 1);
        uint64_t in_tile =
            GPU_CELLS_PER_ITEM * (uint64_t)llabs(scale.step) + (uint64_t)scale.repeat;
        found.long_index |= max_of(max_of(farthest, scale.extent), in_tile) >= MAX_SHORT_INDEX;
        /* The same goes for distances across layers, of which there are up to `steps`. A stencil
         * that does not wrap around reads only near its tile. Only the last axis's result
         * counts. */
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

/* The longest packet that is aligned in every row of every buffer: the largest power of two that
 * divides all of their starts. There are no packets if the function stores through pointers, or a
 * resampling loads with a stride, since neighbouring work-items do those better. */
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
    return starts & -starts; /* its lowest set bit */
}

/* A work-item gets a single cell where sharing loads does not pay, or where the function writes the
 * input. */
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

/* Covers a range of cells with work-groups, as skl_stencil_columns in kernels/stencil.cl expects. A
 * group is `width` tiles wide along axis 0, and uses the rest of its work-items for further lines
 * of tiles. */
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
    range clear = scaled_boundary_free_cells(&job->shape, 0);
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
    /* Distances in an int save registers. But a single window without packets is faster with long
     * ones: NVIDIA's assembler then takes more registers, and overlaps more loads. */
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
    cl_long4 extents = {{0}}, out_extents = {{0}};
    cl_int4 radii = {{0}}, steps = {{0}}, offsets = {{0}}, repeats = {{0}};
    for (int axis = 0; axis < GRID_DIMS; axis++) {
        extents.s[axis] = (cl_long)shape->input.axes[axis].extent;
        out_extents.s[axis] = (cl_long)shape->scales[axis].extent;
        radii.s[axis] = shape->input.axes[axis].radius;
        steps.s[axis] = shape->scales[axis].step;
        offsets.s[axis] = shape->scales[axis].offset;
        repeats.s[axis] = shape->scales[axis].repeat;
    }
    launch_value(kernel, &extents, sizeof extents);
    launch_value(kernel, &out_extents, sizeof out_extents);
    launch_value(kernel, &radii, sizeof radii);
    launch_value(kernel, &steps, sizeof steps);
    launch_value(kernel, &offsets, sizeof offsets);
    launch_value(kernel, &repeats, sizeof repeats);
}

/* Sets what skl_halo_place in kernels/window.cl needs: where each range starts, counted from the
 * device's part, and what to subtract from an index in it to get its place in the halo's buffer. An
 * empty range gets a start that no index reaches. */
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
    launch_ulong(&kernel, held.first);
    launch_ulong(&kernel, held.end);
    launch_ulong(&kernel, task_part(task, local).first);
    launch_ulong(&kernel, cells.first);
    launch_ulong(&kernel, cells.end);
    return task->context->devices[local].gpu_shapes ? launch_columns(job, cells, tile, &kernel)
                                                    : launch_rows(job, cells, &kernel);
}
