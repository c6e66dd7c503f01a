#include "skeleton/radix.h"

#include <assert.h>

#include "device/staging.h"
#include "kernels/radix.cl.h"
#include "kernels/radix_count.cl.h"
#include "kernels/radix_spans.cl.h"
#include "kernels/radix_tiles.cl.h"
#include "kernels/sort_key.cl.h"
#include "kernels/warp.cl.h"
#include "skeleton/scan_device.h"
#include "skeleton/tile.h"

enum {
    GPU_GROUP = SKL_DIGITS, /* each work-item looks after one digit */

    /* An item of up to this size is staged: it passes through registers and local memory itself.
     * Each work-item holds up to so many bytes of them, and so many rows. */
    GPU_MAX_STAGED_BYTES = 16,
    GPU_BYTES_HELD = 144,
    GPU_MAX_ROWS = 36,

    /* Of any other item, only the position is sorted within the tile, and the item is then gathered
     * from global memory. More bytes than these for each work-item would not stay in the cache. */
    GPU_BYTES_GATHERED = 192,
    GPU_MIN_GATHERED_ROWS = 4,
    GPU_MAX_GATHERED_ROWS = 16,

    GPU_FEW_ROWS = 8,
    GPU_FIXED_LOCAL = 11 << 10, /* bytes of local memory for counters and offsets */

    /* The spans of the one count that serves all passes. */
    GPU_COUNTS_PER_UNIT = 24,
    GPU_SHORTEST_COUNT = 8192,

    /* The keys' bits are examined only if all passes together would read this much. The host's wait
     * for the bits then costs about a tenth of those passes. */
    GPU_MIN_BYTES_FOR_KEY_BITS = 1 << 28,

    CPU_SPANS_PER_UNIT = 1,
    CPU_SHORTEST_SPAN = 16384
};

#define SPAN_FILES sort_key_cl, radix_cl, radix_spans_cl
#define COUNT_FILES sort_key_cl, radix_cl, warp_cl, radix_count_cl
#define TILE_FILES sort_key_cl, radix_cl, warp_cl, radix_tiles_cl
static const kernel_template count_spans = {
    .name = "count_spans", .files = {SPAN_FILES}, .may_contract = true};
static const kernel_template scatter_spans = {
    .name = "scatter_spans", .files = {SPAN_FILES}, .may_contract = true};
static const kernel_template count_tiles = {
    .name = "count_tiles", .files = {COUNT_FILES}, .may_contract = true};
static const kernel_template sort_tile = {
    .name = "sort_tile", .files = {TILE_FILES}, .may_contract = true};
/* 80 registers leave room for three groups on each multiprocessor. With the smaller share that four
 * groups would get, registers would spill. */
static const kernel_template scatter_tiles = {.name = "scatter_tiles",
                                              .files = {TILE_FILES},
                                              .may_contract = true,
                                              .ptx_options = "-cl-nv-maxrregcount=80"};

/* ---- Shapes ---- */

typedef struct {
    const radix_sort *plan;
    int local;
    device *on;
    uint64_t count;
    size_t size; /* of an item */
    bool stages_items, looks_back;
    tile_shape shape; /* a group of 1 stands for the loop-shaped kernels */
    uint64_t span;    /* what one group or one looping work-item scatters */
    const element_type *offset_type;
    /* A number for each digit and then each span. With look-back, it is instead the rows that
     * radix_tiles.cl describes. */
    buffer offsets;
} radix_job;

/* It must equal sizeof(skl_item) on the device: the element, the key at its own alignment, and
 * padding to the alignment of both. */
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
    /* Rows beyond the items would only cost time, and so would compiling many rows for a CPU. */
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
    job.stages_items = job.size <= GPU_MAX_STAGED_BYTES && job.size == power_of_two_floor(job.size);
    job.shape = choose_shape(&job);
    job.looks_back = on->look_back && job.shape.group > 1;
    job.span = job.shape.group > 1 ? tile_length(job.shape)
                                   : span_length(on, count, CPU_SPANS_PER_UNIT, CPU_SHORTEST_SPAN);
    /* With look-back, an offset shares its word with a mark. */
    bool fits = count <= UINT32_MAX >> (job.looks_back ? SKL_MARK_BITS : 0);
    job.offset_type = type_find(plan->task->context, fits ? "uint" : "ulong");
    return job;
}

/* ---- Kernels ---- */

static void set_array_arguments(const radix_job *job, launch *kernel, radix_array array)
{
    launch_place(kernel, array.items);
    if (job->plan->column_key_size > 0) {
        launch_place(kernel, array.keys);
        launch_place(kernel, array.values);
    }
}

/* Starts one of the kernels, and sets the arguments that all begin with: the source and the
 * count. */
static skl_status start_kernel(const radix_job *job, const kernel_template *template,
                               radix_array from, launch *kernel)
{
    const radix_sort *plan = job->plan;
    kernel_inputs inputs = {.x_type = plan->element,
                            .f = plan->is_tagged ? NULL : &plan->task->f,
                            .value_type = type_find(plan->task->context, "uint")};
    /* A count depends on neither the rows nor the elements, so those settings are fixed for it, and
     * fewer kernels are built. */
    bool counts = template == &count_tiles || template == &count_spans;
    const kernel_setting *settings = SETTINGS(
        {"SKL_KEY_BYTES", plan->key_size}, {"SKL_KEY_IS_SIGNED", plan->key_kind == SIGNED_NUMBER},
        {"SKL_KEY_IS_UNSIGNED", plan->key_kind == UNSIGNED_NUMBER}, {"SKL_TAGGED", plan->is_tagged},
        {"SKL_COLUMN_BYTES", plan->column_key_size},
        {"SKL_POSITIONS", plan->has_positions && !counts}, {"SKL_ITEM_BYTES", job->size},
        {"SKL_STAGES_ITEMS", job->stages_items}, {"SKL_GROUP", job->shape.group},
        {"SKL_ROWS", counts ? 1 : job->shape.rows},
        {"SKL_LONG_OFFSETS", job->offset_type->size > sizeof(cl_uint)},
        {"SKL_LOOKS_BACK", job->looks_back});
    RETURN_IF_ERROR(task_start_kernel(plan->task, job->local, template, settings, &inputs, kernel));
    set_array_arguments(job, kernel, from);
    launch_ulong(kernel, job->count);
    return SKL_OK;
}

static void set_pass_arguments(const radix_job *job, launch *kernel, uint64_t span, size_t byte)
{
    launch_ulong(kernel, span);
    launch_uint(kernel, 8 * byte);
    launch_buffer(kernel, job->offsets);
}

/* Finds where each span's items of each digit go in the pass for `byte`. With look-back, it finds
 * where the first tile's go, in all passes at once. If `bits` is a buffer, the keys' bits are added
 * to it on the way. */
static skl_status count_digits(const radix_job *job, size_t byte, radix_array from, buffer bits)
{
    uint64_t span = job->looks_back
                        ? span_length(job->on, job->count, GPU_COUNTS_PER_UNIT, GPU_SHORTEST_COUNT)
                        : job->span;
    uint64_t spans = divide_up(job->count, span);
    launch kernel;
    RETURN_IF_ERROR(
        start_kernel(job, job->shape.group > 1 ? &count_tiles : &count_spans, from, &kernel));
    set_pass_arguments(job, &kernel, span, byte);
    launch_buffer(&kernel, bits);
    RETURN_IF_ERROR(launch_run(&kernel, spans, job->shape.group));
    return job->looks_back ? SKL_OK
                           : scan_sums(job->plan->task, job->local, job->offset_type, job->offsets,
                                       SKL_DIGITS * spans, false);
}

static skl_status scatter(const radix_job *job, size_t pass, size_t byte, radix_array from,
                          radix_array to)
{
    launch kernel;
    RETURN_IF_ERROR(
        start_kernel(job, job->shape.group > 1 ? &scatter_tiles : &scatter_spans, from, &kernel));
    set_pass_arguments(job, &kernel, job->span, byte);
    set_array_arguments(job, &kernel, to);
    if (job->shape.group > 1)
        launch_uint(&kernel, pass);
    return launch_run(&kernel, divide_up(job->count, job->span), job->shape.group);
}

static skl_status sort_one_tile(const radix_job *job, radix_array from, radix_array to)
{
    launch kernel;
    RETURN_IF_ERROR(start_kernel(job, &sort_tile, from, &kernel));
    set_array_arguments(job, &kernel, to);
    size_t bytes_in_use = (size_t)log2_floor(~job->plan->zero_bits) / 8 + 1;
    launch_uint(&kernel, min_of(job->plan->key_size, bytes_in_use));
    return launch_run(&kernel, 1, job->shape.group);
}

/* ---- Passes ---- */

/* A row has an entry for each digit, and there is one for each span. Look-back needs one more for
 * each byte of the key, and one for the tile counters. */
static skl_status create_offsets(radix_job *job)
{
    uint64_t rows =
        divide_up(job->count, job->span) + (job->looks_back ? job->plan->key_size + 1 : 0);
    size_t bytes = rows * SKL_DIGITS * job->offset_type->size;
    RETURN_IF_ERROR(buffer_create(job->on, bytes, &job->offsets));
    return job->looks_back ? buffer_fill(job->on, job->offsets, 0, bytes, NULL, 0) : SKL_OK;
}

static bool key_bits_are_worth_finding(const radix_job *job)
{
    size_t key_size = job->plan->key_size;
    return key_size > 1 && job->plan->zero_bits == 0 &&
           (job->on->identity.kind == DEVICE_CPU ||
            job->count * job->size * key_size >= GPU_MIN_BYTES_FOR_KEY_BITS);
}

/* Counts for the lowest byte, and waits for the keys' bits, which that count finds on its way. */
static skl_status count_and_find_key_bits(const radix_job *job, radix_array from, key_bits *seen)
{
    cl_uint words[SKL_KEY_WORDS];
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

/* Lists the bytes in which keys differ, and returns their number. Columns get at least one pass,
 * since only a pass writes them. */
static size_t choose_passes(const radix_sort *plan, uint64_t varying, size_t *bytes)
{
    size_t passes = 0;
    for (size_t byte = 0; byte < plan->key_size; byte++)
        if ((varying >> 8 * byte) % SKL_DIGITS != 0)
            bytes[passes++] = byte;
    if (passes == 0 && plan->column_key_size > 0)
        bytes[passes++] = 0;
    return passes;
}

/* The lowest byte must have been counted already.
 *
 * Passes write alternately to side 0, a spare array, and side 1, which is `to`. They start on the
 * side that makes the last one end in `to`. A sort in place must start on side 0, since `to` is
 * also its source; after an odd number of passes it ends with a copy. If `to` is columns, only the
 * last pass writes there, and side 1 is a second spare array until then. */
static skl_status launch_passes(const radix_job *job, uint64_t varying, radix_array from,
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
        if (status == SKL_OK && bytes[pass] > 0 && !job->looks_back)
            status = count_digits(job, bytes[pass], from, (buffer){0});
        if (status == SKL_OK)
            status = scatter(job, pass, bytes[pass], from, next);
        from = next;
    }
    if (status == SKL_OK && from.items.in.memory != to.items.in.memory)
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
    assert(plan->key_size >= 1 && plan->key_size <= sizeof(uint64_t));
    radix_job job = plan_job(plan, local, count);
    if (job.shape.group > 1 && job.stages_items && count <= job.span && !seen)
        return sort_one_tile(&job, from, to);

    /* Until the keys are examined, every bit that is not known to be 0 counts as varying. */
    key_bits bits = {.ones = ~plan->zero_bits, .zeros = UINT64_MAX};
    skl_status status = create_offsets(&job);
    if (status == SKL_OK)
        status = seen || key_bits_are_worth_finding(&job)
                     ? count_and_find_key_bits(&job, from, &bits)
                     : count_digits(&job, 0, from, (buffer){0});
    if (status == SKL_OK)
        status = launch_passes(&job, key_bits_varying(bits), from, to);
    if (seen)
        *seen = bits;
    buffer_release(job.on, &job.offsets);
    return status;
}
