#include "skeleton/runs.h"

#include <assert.h>

#include "kernels/cache.cl.h"
#include "kernels/index.cl.h"
#include "kernels/packet.cl.h"
#include "kernels/runs.cl.h"
#include "skeleton/scan_device.h"
#include "skeleton/tile.h"

enum {
    GPU_GROUP = 256,
    GPU_TILE_BYTES = 16 << 10,
    MIN_TILE = 2 * SKL_PIECE,
    MAX_TILE = MIN_TILE << (TILE_SIZES - 1)
};

#define RUN_FILES packet_cl, cache_cl, index_cl, runs_cl
static const kernel_template count_pieces = {.name = "count_pieces", .files = {RUN_FILES}};
static const kernel_template find_tiles = {.name = "find_tiles", .files = {RUN_FILES}};
static const kernel_template fold_tiles = {.name = "fold_tiles", .files = {RUN_FILES}};
static const kernel_template fold_spans = {.name = "fold_spans", .files = {RUN_FILES}};

static void release_level(device *on, run_level *level)
{
    array_release(on, &level->starts);
    for (int size = 0; size < TILE_SIZES; size++)
        buffer_release(on, &level->tiles[size]);
    level->length = 0;
}

void runs_release(device *on, runs *released)
{
    for (int k = 0; k < MAX_RUN_LEVELS; k++)
        release_level(on, &released->levels[k]);
    released->level_count = 0;
}

static skl_status start_analysis(device_task here, const kernel_template *template,
                                 const run_level *level, launch *kernel)
{
    RETURN_IF_ERROR(
        task_start_kernel(here.task, here.local, template,
                          SETTINGS({"SKL_LONG_INDEX", is_long_index(level->starts.type)}),
                          &(kernel_inputs){0}, kernel));
    launch_buffer(kernel, level->starts.at.in);
    return SKL_OK;
}

/* Counts each run's pieces, and scans the counts to get the starts of the next level. */
static skl_status add_level(device_task here, const run_level *level, run_level *next)
{
    uint64_t count = level->starts.count;
    launch kernel;
    release_level(here.on, next); /* an earlier attempt may have failed half way */
    RETURN_IF_ERROR(array_create(here.on, level->starts.type, count, &next->starts));
    RETURN_IF_ERROR(start_analysis(here, &count_pieces, level, &kernel));
    launch_buffer(&kernel, next->starts.at.in);
    RETURN_IF_ERROR(launch_for_each(here.task, &kernel, count));
    RETURN_IF_ERROR(
        scan_sums(here.task, here.local, next->starts.type, next->starts.at.in, count, false));
    return array_read(here.on, array_slice(next->starts, (range){count - 1, count}), &next->length);
}

/* The last level is the first in which every run is one piece at most. */
static skl_status add_levels(device_task here, runs *of)
{
    int count = 1;
    for (; of->levels[count - 1].length > SKL_PIECE; count++) {
        assert(count < MAX_RUN_LEVELS);
        RETURN_IF_ERROR(add_level(here, &of->levels[count - 1], &of->levels[count]));
        if (of->levels[count].length == 0) {
            release_level(here.on, &of->levels[count]);
            break;
        }
    }
    of->level_count = count;
    return SKL_OK;
}

typedef struct {
    uint64_t capacity; /* in elements */
    bool is_shared;    /* a work-group takes a tile, and not one work-item */
} fold_shape;

static fold_shape choose_shape(device_task here)
{
    if (!here.on->gpu_shapes)
        return (fold_shape){MAX_TILE, false};
    size_t size = here.task->op.function->result.size;
    uint64_t capacity =
        max_of(min_of(power_of_two_floor(GPU_TILE_BYTES / size), MAX_TILE), MIN_TILE);
    /* The padding takes less than a sixteenth of the tile, and the list of pieces less than a byte
     * for each element. */
    bool fits = capacity * size * 17 / 16 + capacity <= local_budget(here.on, 0);
    return (fold_shape){capacity, fits && here.on->limits[LIMIT_WORK_GROUP] >= GPU_GROUP &&
                                      task_fit_group(here.task, here.on, GPU_GROUP) == GPU_GROUP};
}

/* A tile ends only where a piece does, so it may exceed its weight by almost a piece. This weight
 * leaves room for that. */
static uint64_t tile_weight(fold_shape shape)
{
    return shape.capacity - SKL_PIECE;
}

static uint64_t count_tiles(const run_level *level, fold_shape shape)
{
    return divide_up(level->length + level->starts.count - 1, tile_weight(shape));
}

/* Gives the starts of a level's tiles, and finds them if this is the first fold with their size. */
static skl_status require_tiles(device_task here, run_level *level, fold_shape shape, buffer *tiles)
{
    assert(shape.capacity >= MIN_TILE && shape.capacity <= MAX_TILE);
    buffer *kept = &level->tiles[log2_floor(shape.capacity / MIN_TILE)];
    uint64_t count = count_tiles(level, shape) + 1;
    if (!kept->memory) {
        launch kernel;
        RETURN_IF_ERROR(start_analysis(here, &find_tiles, level, &kernel));
        RETURN_IF_ERROR(buffer_create(here.on, count * sizeof(cl_ulong2), kept));
        launch_ulong(&kernel, level->starts.count - 1);
        launch_ulong(&kernel, tile_weight(shape));
        launch_buffer(&kernel, *kept);
        skl_status status = launch_for_each(here.task, &kernel, count);
        if (status != SKL_OK)
            buffer_release(here.on, kept);
        RETURN_IF_ERROR(status);
    }
    *tiles = *kept;
    return SKL_OK;
}

/* Runs that end on this level go to `out`. The pieces of the others go to `partials`, which is
 * empty on the last level. */
static skl_status fold_level(device_task here, runs *of, int number, const kernel_inputs *inputs,
                             device_array order, device_array partials, slot_places out)
{
    run_level *level = &of->levels[number];
    fold_shape shape = choose_shape(here);
    bool is_costly = shape.is_shared && inputs->x && here.task->is_costly;
    buffer tiles;
    launch kernel;
    RETURN_IF_ERROR(require_tiles(here, level, shape, &tiles));
    RETURN_IF_ERROR(task_start_kernel(
        here.task, here.local, shape.is_shared ? &fold_tiles : &fold_spans,
        SETTINGS({"SKL_LONG_INDEX", is_long_index(level->starts.type)},
                 {"SKL_IS_ORDERED", order.count > 0}, {"SKL_GROUP", GPU_GROUP},
                 {"SKL_ROWS", shape.capacity / GPU_GROUP}, {"SKL_IS_COSTLY", is_costly}),
        inputs, &kernel));
    launch_buffer(&kernel, order.at.in);
    launch_buffer(&kernel, level->starts.at.in);
    launch_ulong(&kernel, level->starts.count - 1);
    launch_buffer(&kernel, tiles);
    launch_buffer(&kernel, partials.count > 0 ? level[1].starts.at.in : (buffer){0});
    launch_buffer(&kernel, partials.at.in);
    launch_uint(&kernel, number == 0);
    launch_slots(&kernel, out);
    uint64_t count = count_tiles(level, shape);
    if (shape.is_shared)
        return launch_run(&kernel, count, GPU_GROUP);
    if (here.on->gpu_shapes)
        return launch_for_each(here.task, &kernel, count);
    launch_ulong(&kernel, count);
    return launch_run(&kernel, count, 1);
}

skl_status runs_fold(device_task here, runs *of, kernel_inputs input, device_array order,
                     slot_places out)
{
    assert(of->levels[0].starts.count == count_slots(out.counts) + 1);
    if (count_slots(out.counts) == 0)
        return SKL_OK;
    if (of->level_count == 0)
        RETURN_IF_ERROR(add_levels(here, of));
    input.op = &here.task->op;
    device_array elements = {0};
    skl_status status = SKL_OK;
    for (int number = 0; status == SKL_OK && number < of->level_count; number++) {
        kernel_inputs inputs = number == 0 ? input : inputs_for_partials(&input, &elements.at);
        device_array partials = {0};
        if (number + 1 < of->level_count)
            status = array_create(here.on, inputs_value_type(&input), of->levels[number + 1].length,
                                  &partials);
        if (status == SKL_OK)
            status = fold_level(here, of, number, &inputs, number == 0 ? order : (device_array){0},
                                partials, out);
        array_release(here.on, &elements);
        elements = partials;
    }
    array_release(here.on, &elements);
    return status;
}
