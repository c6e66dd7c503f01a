#include "skeleton/radix.h"

#include "device/staging.h"
#include "kernels/packet.cl.h"
#include "kernels/radix.cl.h"
#include "kernels/sort_key.cl.h"
#include "kernels/warp.cl.h"
#include "skeleton/scan.h"
#include "skeleton/tile.h"

enum {
    DIGITS = 256,
    GPU_GROUP = DIGITS,       /* each work-item keeps one digit's offset */
    GPU_BYTES_PER_ITEM = 128, /* of a tile, for each work-item */
    GPU_MOST_ROWS = 32,
    GPU_LARGEST_STAGED = 16, /* of larger items, only the position goes through local memory */
    GPU_ROWS_OF_LARGE = 8,
    GPU_FIXED_LOCAL = 14 << 10,      /* counters and offsets */
    GPU_SHORTEST_SURVEYED = 1 << 24, /* the host's wait for the keys' bits is then under 2% */

    CPU_SPANS_PER_UNIT = 1,
    CPU_SHORTEST_SPAN = 16384
};

#define SORT_KERNEL(name, ptx_options, ...)                                         \
    {                                                                               \
        name, {packet_cl, __VA_ARGS__},                                             \
            {"SKL_PACK",  "SKL_KEY_BYTES", "SKL_KEY_KIND",     "SKL_TAGGED",        \
             "SKL_GROUP", "SKL_ROWS",      "SKL_STAGES_ITEMS", "SKL_LONG_OFFSETS"}, \
            true, ptx_options                                                       \
    }
#define KEY_KERNEL(name) SORT_KERNEL(name, NULL, sort_key_cl)
#define PASS_KERNEL(name, ptx_options) \
    SORT_KERNEL(name, ptx_options, sort_key_cl, warp_cl, radix_cl)

static const kernel_template tag_items = KEY_KERNEL("tag");
static const kernel_template untag_items = KEY_KERNEL("untag");
static const kernel_template search_items = KEY_KERNEL("search");
static const kernel_template count_spans = PASS_KERNEL("count_spans", NULL);
static const kernel_template scatter_spans = PASS_KERNEL("scatter_spans", NULL);
static const kernel_template count_tiles = PASS_KERNEL("count_tiles", NULL);
/* A third group on each multiprocessor gains more than a few spilled registers cost. */
static const kernel_template scatter_tiles = PASS_KERNEL("scatter_tiles", "-cl-nv-maxrregcount=80");

skl_status radix_plan(const skeleton_call *call, bool items_travel, radix_sort *plan)
{
    const skl_function *key = call->f.function;
    const parameter *result = &key->result;
    if (result->as->passed != BY_VALUE ||
        !(result->is_bool || (result->type && result->type->number != NO_NUMBER)))
        return FAIL(SKL_ERR_TYPE,
                    "\"%s\" must return an integer or a floating-point number, not %s",
                    function_name(key), result->as->declared);

    const element_type *element = call->x->store.type;
    *plan = (radix_sort){.call = call,
                         .key_size = result->size,
                         .key_kind = result->is_bool ? UNSIGNED_NUMBER : result->type->number,
                         .item = *element};
    plan->is_tagged = call->is_costly || call->reads_by_index || call->writes_arguments ||
                      call->local_bytes > 0 || (items_travel && key->signature.count > 1);
    if (plan->is_tagged)
        plan->item.size = round_up(round_up(element->size, plan->key_size) + plan->key_size,
                                   most(element->alignment, plan->key_size));
    return SKL_OK;
}

/* A group of 1 stands for the loop-shaped kernels. */
static tile_shape shape_on(const radix_sort *plan, const device *on)
{
    size_t size = plan->item.size;
    uint64_t budget = local_budget(on, GPU_FIXED_LOCAL) / GPU_GROUP;
    uint64_t rows = size > GPU_LARGEST_STAGED
                        ? least(GPU_ROWS_OF_LARGE, budget / sizeof(cl_uint))
                        : least(least(GPU_BYTES_PER_ITEM, budget) / size, GPU_MOST_ROWS);
    /* A CPU that runs GPU shapes would only compile more rows for longer. */
    rows = on->identity.kind == DEVICE_CPU ? least(rows, GPU_ROWS_OF_LARGE) : rows;
    bool cooperates = on->gpu_shapes && on->limits[LIMIT_WORK_GROUP] >= GPU_GROUP && rows > 0 &&
                      call_fit_group(plan->call, on, GPU_GROUP) == GPU_GROUP;
    return cooperates ? (tile_shape){GPU_GROUP, 1, rows} : (tile_shape){1, 1, 1};
}

static const element_type *offset_type(const radix_sort *plan, int local)
{
    bool fits = range_count(call_part(plan->call, local)) <= UINT32_MAX;
    return type_find(plan->call->context, fits ? "uint" : "ulong");
}

static skl_status start(const radix_sort *plan, int local, const kernel_template *template,
                        launch *run)
{
    const skeleton_call *call = plan->call;
    tile_shape shape = shape_on(plan, &call->context->devices[local]);
    kernel_body body = {.x = template == &tag_items ? call->x : NULL,
                        .x_type = call->x->store.type,
                        .f = template == &tag_items || !plan->is_tagged ? &call->f : NULL,
                        .sum_type = type_find(call->context, "uint")};
    return body_start(call, local, template,
                      SETTINGS(1, plan->key_size, plan->key_kind, plan->is_tagged, shape.group,
                               shape.rows, plan->item.size <= GPU_LARGEST_STAGED,
                               offset_type(plan, local)->size > sizeof(cl_uint)),
                      &body, run);
}

typedef struct {
    uint64_t count, span, spans; /* a span is what one group or one looping work-item takes */
    size_t group;
    buffer offsets; /* for each digit, then each span */
} radix_pass;

static skl_status start_pass(const radix_sort *plan, int local, const radix_pass *pass,
                             const kernel_template *template, size_t digit, place from, launch *run)
{
    TRY(start(plan, local, template, run));
    launch_place(run, from);
    launch_ulong(run, pass->count);
    launch_ulong(run, pass->span);
    launch_uint(run, 8 * digit);
    launch_buffer(run, pass->offsets);
    return SKL_OK;
}

/* Finds where each span's items of each value of the digit go. If there is a buffer for them, it
 * also adds the keys' bits to that. */
static skl_status count_digit(const radix_sort *plan, int local, const radix_pass *pass,
                              size_t digit, place from, buffer bits)
{
    launch run;
    TRY(start_pass(plan, local, pass, pass->group > 1 ? &count_tiles : &count_spans, digit, from,
                   &run));
    launch_buffer(&run, bits);
    TRY(launch_run(&run, pass->spans, pass->group));
    return scan_sums(plan->call, local, offset_type(plan, local), pass->offsets,
                     DIGITS * pass->spans, false);
}

static skl_status scatter_digit(const radix_sort *plan, int local, const radix_pass *pass,
                                size_t digit, place from, place to)
{
    launch run;
    TRY(start_pass(plan, local, pass, pass->group > 1 ? &scatter_tiles : &scatter_spans, digit,
                   from, &run));
    launch_place(&run, to);
    return launch_run(&run, pass->spans, pass->group);
}

/* Counts the lowest digit, and waits for the keys' bits, which that count finds on its way. */
static skl_status count_and_survey(const radix_sort *plan, int local, const radix_pass *pass,
                                   place from, key_bits *seen)
{
    device *on = &plan->call->context->devices[local];
    cl_uint words[4]; /* as in radix.cl */
    buffer bits;
    TRY(buffer_create(on, sizeof words, &bits));
    skl_status status = buffer_fill(on, bits, 0, sizeof words, NULL, 0);
    THEN(status, count_digit(plan, local, pass, 0, from, bits));
    THEN(status, staging_read_small(on, bits, 0, sizeof words, words));
    buffer_release(on, &bits);
    if (status == SKL_OK)
        *seen =
            (key_bits){words[0] | (uint64_t)words[1] << 32, words[2] | (uint64_t)words[3] << 32};
    return status;
}

static bool digit_varies(uint64_t varying, size_t digit)
{
    return (varying >> 8 * digit) % DIGITS != 0;
}

/* The lowest digit has been counted already. Passes alternate between `to` and a spare buffer so
 * that the last ends in `to`. An odd number of them cannot do that in place, and ends with a copy.
 */
static skl_status run_passes(const radix_sort *plan, int local, const radix_pass *pass,
                             uint64_t varying, place from, place to)
{
    device *on = &plan->call->context->devices[local];
    size_t size = plan->item.size, passes = 0;
    for (size_t digit = 0; digit < plan->key_size; digit++)
        passes += digit_varies(varying, digit);
    bool goes_to_spare = passes % 2 == 0 || from.in.memory == to.in.memory;
    place spare = {0};
    if (passes > 1 || (passes == 1 && goes_to_spare))
        TRY(buffer_create(on, pass->count * size, &spare.in));
    skl_status status = SKL_OK;
    for (size_t digit = 0; digit < plan->key_size; digit++) {
        if (!digit_varies(varying, digit))
            continue;
        place next = goes_to_spare ? spare : to;
        if (digit > 0)
            THEN(status, count_digit(plan, local, pass, digit, from, (buffer){0}));
        THEN(status, scatter_digit(plan, local, pass, digit, from, next));
        from = next;
        goes_to_spare = !goes_to_spare;
    }
    if (from.in.memory != to.in.memory)
        THEN(status, buffer_copy(on, from.in, from.offset * size, to.in, to.offset * size,
                                 pass->count * size));
    buffer_release(on, &spare.in);
    return status;
}

skl_status radix_sort_items(const radix_sort *plan, int local, place from, uint64_t count, place to,
                            key_bits *seen)
{
    if (count == 0)
        return SKL_OK;
    device *on = &plan->call->context->devices[local];
    tile_shape shape = shape_on(plan, on);
    radix_pass pass = {.count = count, .group = shape.group};
    pass.span = shape.group > 1 ? tile_length(shape)
                                : span_length(on, count, CPU_SPANS_PER_UNIT, CPU_SHORTEST_SPAN);
    pass.spans = divide_up(count, pass.span);
    TRY(buffer_create(on, DIGITS * pass.spans * offset_type(plan, local)->size, &pass.offsets));

    bool surveys = seen || (plan->key_size > 1 &&
                            (on->identity.kind == DEVICE_CPU || count >= GPU_SHORTEST_SURVEYED));
    key_bits bits = {UINT64_MAX, UINT64_MAX};
    skl_status status = surveys ? count_and_survey(plan, local, &pass, from, &bits)
                                : count_digit(plan, local, &pass, 0, from, (buffer){0});
    THEN(status, run_passes(plan, local, &pass, key_bits_varying(bits), from, to));
    if (seen)
        *seen = bits;
    buffer_release(on, &pass.offsets);
    return status;
}

static skl_status run_for_each(const radix_sort *plan, launch *run, uint64_t count)
{
    size_t group = call_fit_group(plan->call, run->on, usual_group(run->on));
    launch_ulong(run, count);
    return launch_run(run, divide_up(count, group), group);
}

skl_status radix_sort_input(const radix_sort *plan, int local, place to, key_bits *seen)
{
    const skeleton_call *call = plan->call;
    uint64_t count = range_count(call_part(call, local));
    place from = call_place(call, call_operand(call, call->x, BY_INDEX)->store, local);
    if (plan->is_tagged && count > 0) {
        launch run;
        TRY(start(plan, local, &tag_items, &run));
        launch_place(&run, to);
        TRY(run_for_each(plan, &run, count));
        from = to;
    }
    return radix_sort_items(plan, local, from, count, to, seen);
}

skl_status radix_untag(const radix_sort *plan, int local, place from)
{
    const skeleton_call *call = plan->call;
    uint64_t count = range_count(call_part(call, local));
    if (count == 0)
        return SKL_OK;
    launch run;
    TRY(start(plan, local, &untag_items, &run));
    launch_place(&run, from);
    launch_place(&run, call_place(call, call->output->store, local));
    return run_for_each(plan, &run, count);
}

skl_status radix_count_before(const radix_sort *plan, int local, place sorted, uint64_t count,
                              bool with_equal, uint64_t *keys, size_t key_count)
{
    device *on = &plan->call->context->devices[local];
    size_t bytes = key_count * sizeof *keys;
    launch run;
    buffer asked;
    TRY(start(plan, local, &search_items, &run));
    TRY(buffer_create(on, bytes, &asked));
    launch_place(&run, count > 0 ? sorted : (place){0});
    launch_ulong(&run, count);
    launch_uint(&run, with_equal);
    launch_buffer(&run, asked);
    skl_status status = buffer_write(on, asked, 0, bytes, keys);
    THEN(status, run_for_each(plan, &run, key_count));
    THEN(status, buffer_read(on, asked, 0, bytes, keys));
    buffer_release(on, &asked);
    return status;
}
