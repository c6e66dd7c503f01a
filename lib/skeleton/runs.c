#include "skeleton/runs.h"

#include <assert.h>

#include "kernels/cache.cl.h"
#include "kernels/index.cl.h"
#include "kernels/packet.cl.h"
#include "kernels/runs.cl.h"
#include "skeleton/scan.h"
#include "skeleton/tile.h"

enum {
    /* These three fix the order of the operations: see runs.cl. */
    SHORT_RUN = 32,
    PIECE = 256,
    LANES = 16,

    GPU_GROUP = 256,
    GPU_TILE_BYTES = 16 << 10,
    SMALLEST_TILE = 2 * PIECE,
    LARGEST_TILE = SMALLEST_TILE << (TILE_SIZES - 1)
};

#define RUN_KERNEL(name)                                                                   \
    {                                                                                      \
        name, {packet_cl, cache_cl, index_cl, runs_cl},                                    \
            {"SKL_PACK",       "SKL_SHORT", "SKL_PIECE", "SKL_LANES",    "SKL_LONG_INDEX", \
             "SKL_IS_ORDERED", "SKL_GROUP", "SKL_ROWS",  "SKL_IS_COSTLY"},                 \
            false, NULL                                                                    \
    }
#define RUN_SETTINGS(...) SETTINGS(1, SHORT_RUN, PIECE, LANES, __VA_ARGS__)

static const kernel_template count_pieces = RUN_KERNEL("count_pieces");
static const kernel_template find_tiles = RUN_KERNEL("find_tiles");
static const kernel_template fold_tiles = RUN_KERNEL("fold_tiles");
static const kernel_template fold_spans = RUN_KERNEL("fold_spans");

static void release_level(device *on, run_level *level)
{
    list_release(on, &level->starts);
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

static skl_status start_analysis(device_work work, const kernel_template *template,
                                 const run_level *level, launch *run)
{
    RETURN_IF_ERROR(body_start(work.task, work.local, template,
                               RUN_SETTINGS(is_long_index(level->starts.type)), &(kernel_body){0},
                               run));
    launch_buffer(run, level->starts.at.in);
    return SKL_OK;
}

static skl_status add_level(device_work work, const run_level *level, run_level *next)
{
    uint64_t count = level->starts.count;
    launch run;
    release_level(work.on, next); /* of an attempt that failed */
    RETURN_IF_ERROR(list_create(work.on, level->starts.type, count, &next->starts));
    RETURN_IF_ERROR(start_analysis(work, &count_pieces, level, &run));
    launch_buffer(&run, next->starts.at.in);
    RETURN_IF_ERROR(launch_for_each(work, &run, count));
    RETURN_IF_ERROR(
        scan_sums(work.task, work.local, next->starts.type, next->starts.at.in, count, false));
    return list_read(work.on, list_slice(next->starts, (range){count - 1, count}), &next->length);
}

/* The last level is the first in which every run is one piece at most. */
static skl_status add_levels(device_work work, runs *of)
{
    int count = 1;
    for (; of->levels[count - 1].length > PIECE; count++) {
        assert(count < MAX_RUN_LEVELS);
        RETURN_IF_ERROR(add_level(work, &of->levels[count - 1], &of->levels[count]));
        if (of->levels[count].length == 0) {
            release_level(work.on, &of->levels[count]);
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

static fold_shape choose_shape(device_work work)
{
    if (!work.on->gpu_shapes)
        return (fold_shape){LARGEST_TILE, false};
    size_t size = work.task->op.function->result.size;
    uint64_t capacity =
        max_of(min_of(power_of_two_floor(GPU_TILE_BYTES / size), LARGEST_TILE), SMALLEST_TILE);
    /* The padding and the list of pieces take less than a sixteenth, and a byte for each element.
     */
    bool fits = capacity * size * 17 / 16 + capacity <= local_budget(work.on, 0);
    return (fold_shape){capacity, fits && work.on->limits[LIMIT_WORK_GROUP] >= GPU_GROUP &&
                                      task_fit_group(work.task, work.on, GPU_GROUP) == GPU_GROUP};
}

/* A tile may overshoot its weight by all but one element of a piece. */
static uint64_t tile_weight(fold_shape shape)
{
    return shape.capacity - PIECE;
}

static uint64_t count_tiles(const run_level *level, fold_shape shape)
{
    return divide_up(level->length + level->starts.count - 1, tile_weight(shape));
}

static skl_status require_tiles(device_work work, run_level *level, fold_shape shape, buffer *tiles)
{
    buffer *kept = &level->tiles[log2_floor(shape.capacity / SMALLEST_TILE)];
    uint64_t count = count_tiles(level, shape) + 1;
    if (!kept->memory) {
        launch run;
        RETURN_IF_ERROR(start_analysis(work, &find_tiles, level, &run));
        RETURN_IF_ERROR(buffer_create(work.on, count * sizeof(cl_ulong2), kept));
        launch_ulong(&run, level->starts.count - 1);
        launch_ulong(&run, tile_weight(shape));
        launch_buffer(&run, *kept);
        skl_status status = launch_for_each(work, &run, count);
        if (status != SKL_OK)
            buffer_release(work.on, kept);
        RETURN_IF_ERROR(status);
    }
    *tiles = *kept;
    return SKL_OK;
}

static skl_status fold_level(device_work work, runs *of, int number, const kernel_body *body,
                             list order, list partials, slot_places out)
{
    run_level *level = &of->levels[number];
    fold_shape shape = choose_shape(work);
    bool is_costly = shape.is_shared && body->x && work.task->is_costly;
    buffer tiles;
    launch run;
    RETURN_IF_ERROR(require_tiles(work, level, shape, &tiles));
    RETURN_IF_ERROR(body_start(work.task, work.local, shape.is_shared ? &fold_tiles : &fold_spans,
                               RUN_SETTINGS(is_long_index(level->starts.type), order.count > 0,
                                            GPU_GROUP, shape.capacity / GPU_GROUP, is_costly),
                               body, &run));
    launch_buffer(&run, order.at.in);
    launch_buffer(&run, level->starts.at.in);
    launch_ulong(&run, level->starts.count - 1);
    launch_buffer(&run, tiles);
    launch_buffer(&run, partials.count > 0 ? level[1].starts.at.in : (buffer){0});
    launch_buffer(&run, partials.at.in);
    launch_uint(&run, number == 0);
    launch_slots(&run, out);
    uint64_t count = count_tiles(level, shape);
    if (shape.is_shared)
        return launch_run(&run, count, GPU_GROUP);
    if (work.on->gpu_shapes)
        return launch_for_each(work, &run, count);
    launch_ulong(&run, count);
    return launch_run(&run, count, 1);
}

skl_status runs_fold(device_work work, runs *of, kernel_body input, list order, slot_places out)
{
    assert(of->levels[0].starts.count == count_slots(out.counts) + 1);
    if (count_slots(out.counts) == 0)
        return SKL_OK;
    if (of->level_count == 0)
        RETURN_IF_ERROR(add_levels(work, of));
    input.op = &work.task->op;
    list elements = {0};
    skl_status status = SKL_OK;
    for (int number = 0; status == SKL_OK && number < of->level_count; number++) {
        kernel_body body = number == 0 ? input : body_for_plain(&input, &elements.at);
        list partials = {0};
        if (number + 1 < of->level_count)
            status = list_create(work.on, body_value_type(&input), of->levels[number + 1].length,
                                 &partials);
        if (status == SKL_OK)
            status =
                fold_level(work, of, number, &body, number == 0 ? order : (list){0}, partials, out);
        list_release(work.on, &elements);
        elements = partials;
    }
    list_release(work.on, &elements);
    return status;
}
