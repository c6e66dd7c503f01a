#include "skeleton/radix.h"

#include <assert.h>

#include "device/staging.h"
#include "kernels/radix.cl.h"
#include "kernels/radix_count.cl.h"
#include "kernels/radix_spans.cl.h"
#include "kernels/radix_tiles.cl.h"
#include "kernels/sort_key.cl.h"
#include "kernels/warp.cl.h"
#include "skeleton/scan.h"
#include "skeleton/tile.h"

enum {
    DIGITS = 256,
    MARK_BITS = 2, /* of an entry on the board, as in radix_tiles.cl */

    GPU_GROUP = DIGITS, /* each work-item looks after one digit */
    GPU_MAX_ROWS = 36,
    GPU_BYTES_HELD = 144,     /* of a tile, by each work-item */
    GPU_LARGEST_STAGED = 16,  /* of other items, only the position goes through local memory */
    GPU_BYTES_GATHERED = 192, /* of those, by each work-item; more would not stay in the cache */
    GPU_MIN_GATHERED_ROWS = 4,
    GPU_MAX_GATHERED_ROWS = 16,
    GPU_FEW_ROWS = 8,
    GPU_FIXED_LOCAL = 11 << 10, /* counters and offsets */
    GPU_COUNTS_PER_UNIT = 24,
    GPU_SHORTEST_COUNT = 8192,
    /* The bytes that all passes would read. The host's wait for the keys' bits then costs about a
     * tenth of those passes. */
    GPU_SMALLEST_SURVEYED = 1 << 28,

    CPU_SPANS_PER_UNIT = 1,
    CPU_SHORTEST_SPAN = 16384
};

#define RADIX_KERNEL(name, ptx_options, ...)                                              \
    {                                                                                     \
        name, {sort_key_cl, radix_cl, __VA_ARGS__},                                       \
            {"SKL_KEY_BYTES", "SKL_KEY_KIND",     "SKL_TAGGED",       "SKL_COLUMN_BYTES", \
             "SKL_POSITIONS", "SKL_ITEM_BYTES",   "SKL_STAGES_ITEMS", "SKL_GROUP",        \
             "SKL_ROWS",      "SKL_LONG_OFFSETS", "SKL_CHAINED"},                         \
            true, ptx_options                                                             \
    }

static const kernel_template count_spans = RADIX_KERNEL("count_spans", NULL, radix_spans_cl);
static const kernel_template scatter_spans = RADIX_KERNEL("scatter_spans", NULL, radix_spans_cl);
static const kernel_template count_tiles =
    RADIX_KERNEL("count_tiles", NULL, warp_cl, radix_count_cl);
static const kernel_template sort_tile = RADIX_KERNEL("sort_tile", NULL, warp_cl, radix_tiles_cl);
/* This leaves room for three groups on each multiprocessor. With four, registers would spill. */
static const kernel_template scatter_tiles =
    RADIX_KERNEL("scatter_tiles", "-cl-nv-maxrregcount=80", warp_cl, radix_tiles_cl);

/* ---- Shapes ---- */

typedef struct {
    const radix_sort *plan;
    int local;
    device *on;
    uint64_t count;
    size_t size; /* of an item */
    bool stages_items, is_chained;
    tile_shape shape; /* a group of 1 stands for the loop-shaped kernels */
    uint64_t span;    /* what one group or one looping work-item scatters */
    const element_type *offset_type;
    buffer offsets; /* for each digit and then each span, or else the board of chained passes */
} radix_job;

size_t radix_item_size(const radix_sort *plan)
{
    const element_type *element = plan->element;
    return plan->is_tagged ? round_up(round_up(element->size, plan->key_size) + plan->key_size,
                                      max_of(element->alignment, plan->key_size))
                           : element->size;
}

static tile_shape choose_shape(const radix_job *job)
{
    const device *on = job->on;
    uint64_t rows = job->stages_items
                        ? min_of(GPU_BYTES_HELD / job->size, GPU_MAX_ROWS)
                        : min_of(max_of(GPU_BYTES_GATHERED / job->size, GPU_MIN_GATHERED_ROWS),
                                 GPU_MAX_GATHERED_ROWS);
    size_t row_bytes = GPU_GROUP * (job->stages_items ? job->size : sizeof(cl_uint));
    rows = min_of(rows, local_budget(on, GPU_FIXED_LOCAL) / row_bytes);
    /* More rows would only take longer, to run if they are empty, and to compile for a CPU. */
    if (job->count <= (uint64_t)GPU_FEW_ROWS * GPU_GROUP || on->identity.kind == DEVICE_CPU)
        rows = min_of(rows, GPU_FEW_ROWS);
    bool cooperates = on->gpu_shapes && on->limits[LIMIT_WORK_GROUP] >= GPU_GROUP && rows > 0 &&
                      task_fit_group(job->plan->task, on, GPU_GROUP) == GPU_GROUP;
    return cooperates ? (tile_shape){GPU_GROUP, 1, rows} : (tile_shape){1, 1, 1};
}

static radix_job plan_job(const radix_sort *plan, int local, uint64_t count)
{
    device *on = &plan->task->context->devices[local];
    radix_job job = {
        .plan = plan, .local = local, .on = on, .count = count, .size = radix_item_size(plan)};
    job.stages_items = job.size <= GPU_LARGEST_STAGED && job.size == power_of_two_floor(job.size);
    job.shape = choose_shape(&job);
    job.is_chained = on->look_back && job.shape.group > 1;
    job.span = job.shape.group > 1 ? tile_length(job.shape)
                                   : span_length(on, count, CPU_SPANS_PER_UNIT, CPU_SHORTEST_SPAN);
    bool fits = count <= UINT32_MAX >> (job.is_chained ? MARK_BITS : 0);
    job.offset_type = type_find(plan->task->context, fits ? "uint" : "ulong");
    return job;
}

/* ---- Kernels ---- */

static void launch_array(const radix_job *job, launch *run, radix_array array)
{
    launch_place(run, array.items);
    if (job->plan->column_key_size > 0) {
        launch_place(run, array.keys);
        launch_place(run, array.values);
    }
}

static skl_status start(const radix_job *job, const kernel_template *template, radix_array from,
                        launch *run)
{
    const radix_sort *plan = job->plan;
    kernel_body body = {.x_type = plan->element,
                        .f = plan->is_tagged ? NULL : &plan->task->f,
                        .sum_type = type_find(plan->task->context, "uint")};
    /* A count needs neither rows nor values, so one kernel serves for any. */
    bool counts = template == &count_tiles || template == &count_spans;
    RETURN_IF_ERROR(
        body_start(plan->task, job->local, template,
                   SETTINGS(plan->key_size, plan->key_kind, plan->is_tagged, plan->column_key_size,
                            plan->has_positions && !counts, job->size, job->stages_items,
                            job->shape.group, counts ? 1 : job->shape.rows,
                            job->offset_type->size > sizeof(cl_uint), job->is_chained),
                   &body, run));
    launch_array(job, run, from);
    launch_ulong(run, job->count);
    return SKL_OK;
}

static void launch_pass(const radix_job *job, launch *run, uint64_t span, size_t byte)
{
    launch_ulong(run, span);
    launch_uint(run, 8 * byte);
    launch_buffer(run, job->offsets);
}

/* Finds where each span's items of each digit go or, in a chained sort, where those of the first
 * tile go in every pass. If there is a buffer for them, it also adds the keys' bits to that. */
static skl_status count_digits(const radix_job *job, size_t byte, radix_array from, buffer bits)
{
    uint64_t span = job->is_chained
                        ? span_length(job->on, job->count, GPU_COUNTS_PER_UNIT, GPU_SHORTEST_COUNT)
                        : job->span;
    uint64_t spans = divide_up(job->count, span);
    launch run;
    RETURN_IF_ERROR(start(job, job->shape.group > 1 ? &count_tiles : &count_spans, from, &run));
    launch_pass(job, &run, span, byte);
    launch_buffer(&run, bits);
    RETURN_IF_ERROR(launch_run(&run, spans, job->shape.group));
    return job->is_chained ? SKL_OK
                           : scan_sums(job->plan->task, job->local, job->offset_type, job->offsets,
                                       DIGITS * spans, false);
}

static skl_status scatter(const radix_job *job, size_t pass, size_t byte, radix_array from,
                          radix_array to)
{
    launch run;
    RETURN_IF_ERROR(start(job, job->shape.group > 1 ? &scatter_tiles : &scatter_spans, from, &run));
    launch_pass(job, &run, job->span, byte);
    launch_array(job, &run, to);
    if (job->shape.group > 1)
        launch_uint(&run, pass);
    return launch_run(&run, divide_up(job->count, job->span), job->shape.group);
}

static skl_status sort_one_tile(const radix_job *job, radix_array from, radix_array to)
{
    launch run;
    RETURN_IF_ERROR(start(job, &sort_tile, from, &run));
    launch_array(job, &run, to);
    launch_uint(&run,
                min_of(job->plan->key_size, (size_t)log2_floor(~job->plan->zero_bits) / 8 + 1));
    return launch_run(&run, 1, job->shape.group);
}

/* ---- Passes ---- */

/* A board also has a row for each byte of the key, and one for the tickets. */
static skl_status create_offsets(radix_job *job)
{
    uint64_t rows =
        divide_up(job->count, job->span) + (job->is_chained ? job->plan->key_size + 1 : 0);
    size_t bytes = rows * DIGITS * job->offset_type->size;
    RETURN_IF_ERROR(buffer_create(job->on, bytes, &job->offsets));
    return job->is_chained ? buffer_fill(job->on, job->offsets, 0, bytes, NULL, 0) : SKL_OK;
}

static bool survey_pays(const radix_job *job)
{
    size_t key_size = job->plan->key_size;
    return key_size > 1 && job->plan->zero_bits == 0 &&
           (job->on->identity.kind == DEVICE_CPU ||
            job->count * job->size * key_size >= GPU_SMALLEST_SURVEYED);
}

/* Counts for the lowest byte, and waits for the keys' bits, which that count finds on its way. */
static skl_status count_and_survey(const radix_job *job, radix_array from, key_bits *seen)
{
    cl_uint words[4]; /* as in radix.cl */
    buffer bits;
    RETURN_IF_ERROR(buffer_create(job->on, sizeof words, &bits));
    skl_status status = buffer_fill(job->on, bits, 0, sizeof words, NULL, 0);
    if (status == SKL_OK)
        status = count_digits(job, 0, from, bits);
    if (status == SKL_OK)
        status = staging_read_small(job->on, bits, 0, sizeof words, words);
    buffer_release(job->on, &bits);
    if (status == SKL_OK)
        *seen =
            (key_bits){words[0] | (uint64_t)words[1] << 32, words[2] | (uint64_t)words[3] << 32};
    return status;
}

/* Lists the bytes that need a pass, and gives their number. Only a pass can fill columns. */
static size_t choose_passes(const radix_sort *plan, uint64_t varying, size_t *bytes)
{
    size_t passes = 0;
    for (size_t byte = 0; byte < plan->key_size; byte++)
        if ((varying >> 8 * byte) % DIGITS != 0)
            bytes[passes++] = byte;
    if (passes == 0 && plan->column_key_size > 0)
        bytes[passes++] = 0;
    return passes;
}

/* The lowest byte has been counted already. Passes alternate between two arrays of items so that
 * the last ends in the second, which is `to` unless that is columns. An odd number of passes cannot
 * do that in place, and ends with a copy. */
static skl_status run_passes(const radix_job *job, uint64_t varying, radix_array from,
                             radix_array to)
{
    size_t bytes[sizeof varying], passes = choose_passes(job->plan, varying, bytes);
    bool has_columns = job->plan->column_key_size > 0;
    bool is_in_place = !has_columns && from.items.in.memory == to.items.in.memory;
    buffer spares[2] = {0};
    skl_status status = SKL_OK;
    for (size_t pass = 0; pass < passes && status == SKL_OK; pass++) {
        size_t side = is_in_place ? pass % 2 : (passes - pass) % 2;
        radix_array next = to;
        if (side == 0 || (has_columns && pass + 1 < passes)) {
            if (!spares[side].memory)
                status = buffer_create(job->on, job->count * job->size, &spares[side]);
            next = radix_items_at((place){spares[side], 0});
        }
        if (bytes[pass] > 0 && !job->is_chained)
            if (status == SKL_OK)
                status = count_digits(job, bytes[pass], from, (buffer){0});
        if (status == SKL_OK)
            status = scatter(job, pass, bytes[pass], from, next);
        from = next;
    }
    if (from.items.in.memory != to.items.in.memory)
        if (status == SKL_OK)
            status = buffer_copy(job->on, from.items.in, from.items.offset * job->size, to.items.in,
                                 to.items.offset * job->size, job->count * job->size);
    buffer_release(job->on, &spares[0]);
    buffer_release(job->on, &spares[1]);
    return status;
}

skl_status radix_sort_items(const radix_sort *plan, int local, uint64_t count, radix_array from,
                            radix_array to, key_bits *seen)
{
    if (count == 0)
        return SKL_OK;
    assert(plan->column_key_size == 0 ||
           (plan->is_tagged && from.keys.in.memory != to.keys.in.memory));
    radix_job job = plan_job(plan, local, count);
    if (job.shape.group > 1 && job.stages_items && count <= job.span && !seen)
        return sort_one_tile(&job, from, to);

    key_bits bits = {~plan->zero_bits, UINT64_MAX};
    skl_status status = create_offsets(&job);
    if (status == SKL_OK)
        status = seen || survey_pays(&job) ? count_and_survey(&job, from, &bits)
                                           : count_digits(&job, 0, from, (buffer){0});
    if (status == SKL_OK)
        status = run_passes(&job, key_bits_varying(bits), from, to);
    if (seen)
        *seen = bits;
    buffer_release(job.on, &job.offsets);
    return status;
}
