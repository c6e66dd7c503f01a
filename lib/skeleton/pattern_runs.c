/* skl_pattern_create_runs, which makes a pattern (pattern_data.h) from the lengths of runs: the
 * first counts[0] positions of the source point at element 0 of the target, the next counts[1] at
 * element 1, and so on. No slot is stored for each position, only where each slot's run starts.
 *
 * The counts have the target's cuts. Each device scans its own, which with the totals of the
 * devices before it says where each of its runs ends in the source. Where its runs reach into
 * another device's part of the source, they become that device's ghosts: the owner exports them,
 * and sends it their ends. Empty runs are never exported. */
#include <stdlib.h>

#include "exchange/all_gather.h"
#include "skeleton/array_exchange.h"
#include "skeleton/pattern_create.h"
#include "skeleton/prepare.h"
#include "skeleton/scan_device.h"

/* What one device knows of the runs whose counts it has, which are those of its own slots. */
typedef struct {
    device_task here;
    skl_pattern *pattern;
    device_array ends; /* of each run, counted from the start of the first */
    range covered;     /* the positions of them all, in the whole source */
} own_runs;

static skl_status describe_bad_count(device_task here, device_array bad, uint64_t source_length)
{
    const skeleton_task *task = here.task;
    device_array first = array_slice(bad, (range){0, 1}), value;
    uint64_t position, count;
    RETURN_IF_ERROR(array_create_taken(here, (kernel_inputs){.x = task->x}, first,
                                       type_find(task->context, "ulong"), &value));
    skl_status status = array_read(here.on, value, &count);
    array_release(here.on, &value);
    RETURN_IF_ERROR(status);
    RETURN_IF_ERROR(array_read(here.on, first, &position));
    bool is_negative = count & sign_flip(task->x->store.type);
    return FAIL(SKL_ERR_ARGUMENT,
                "the count at position %" PRIu64 " is %s%" PRIu64 ", but the source has %" PRIu64
                " elements",
                task_part(task, here.local).first + position, is_negative ? "-" : "",
                is_negative ? -count : count, source_length);
}

/* Checks a device's counts, and scans them into `ends`. No valid count is above 2^63, so if the sum
 * overflows, some end is smaller than the one before. `total` is then UINT64_MAX. */
static skl_status find_ends(device_task here, const skl_pattern *pattern, device_array *ends,
                            uint64_t *total)
{
    const element_type *wide = type_find(pattern->context, "ulong");
    uint64_t count = pattern->parts[here.local].counts.own, length = pattern->source.length;
    kernel_inputs input = {.x = here.task->x};
    device_array bad;
    bool is_sorted;
    *total = 0;
    if (count == 0)
        return SKL_OK;
    RETURN_IF_ERROR(
        array_find_outside(here, input, count, (range){0, length + 1}, pattern->index_type, &bad));
    skl_status status = bad.count > 0 ? describe_bad_count(here, bad, length) : SKL_OK;
    array_release(here.on, &bad);
    RETURN_IF_ERROR(status);
    RETURN_IF_ERROR(
        array_create_taken(here, input, positions_up_to(pattern->index_type, count), wide, ends));
    RETURN_IF_ERROR(scan_sums(here.task, here.local, wide, ends->at.in, count, true));
    RETURN_IF_ERROR(array_read(here.on, array_slice(*ends, (range){count - 1, count}), total));
    RETURN_IF_ERROR(array_is_sorted(here, *ends, &is_sorted));
    *total = is_sorted ? *total : UINT64_MAX;
    return SKL_OK;
}

static skl_status check_total(const skl_pattern *pattern, const uint64_t *totals)
{
    uint64_t sum = 0;
    for (int number = 0; number < pattern->context->device_count; number++)
        sum += min_of(totals[number], UINT64_MAX - sum);
    if (sum != pattern->source.length)
        return FAIL(SKL_ERR_ARGUMENT,
                    "the counts add up to %s%" PRIu64 ", but the source has %" PRIu64 " elements",
                    sum == UINT64_MAX ? "at least " : "", sum, pattern->source.length);
    return SKL_OK;
}

/* Collective. Gives the positions that each device's runs cover, unless the call stops. */
static void scan_counts(const skeleton_task *task, const skl_pattern *pattern, device_array *ends,
                        struct cuts *covered)
{
    all_gather sums = {.call = task->call, .size = sizeof(uint64_t)};
    uint64_t *own = all_gather_begin(&sums);
    FOR_EACH_DEVICE (d, task)
        call_record_local(task->call,
                          find_ends(task_on_device(task, d), pattern, &ends[d], &own[d]));
    uint64_t *totals = all_gather_end(&sums);
    if (totals) {
        call_record_shared(task->call, check_total(pattern, totals));
        if (!task->call->stopped)
            RETRY_WITH_RESERVE(task->call,
                               cuts_from_counts(task->context->device_count, totals, covered));
    } else {
        call_agree(task->call);
    }
    free(totals);
}

/* Takes from `rest` the next piece of the source that is in another device's part. False if there
 * is none. */
static bool next_foreign_piece(const own_runs *counted, range *rest, int *receiver, range *piece)
{
    const skl_pattern *pattern = counted->pattern;
    while (cuts_next_piece(&pattern->source, rest, receiver, piece))
        if (*receiver != pattern->context->first_device + counted->here.local)
            return true;
    return false;
}

/* The runs that reach into a piece: from the first that ends after its start, to the first that
 * ends with it or later. `ends` has no empty runs. */
static skl_status find_runs_of_piece(const own_runs *counted, device_array ends, range piece,
                                     range *found)
{
    uint64_t keys[] = {piece.first - counted->covered.first + 1,
                       piece.end - counted->covered.first};
    RETURN_IF_ERROR(array_count_below(counted->here, ends, keys, COUNT_OF(keys)));
    *found = (range){keys[0], keys[1] + 1};
    return SKL_OK;
}

/* Makes a device's exports, and for each the end of its run within the receiver's part of the
 * source. `offsets` and `ends` are those of the runs that are not empty. The first loop counts the
 * exports for each receiver, and the second lists them. */
static skl_status list_exports(const own_runs *counted, device_array offsets, device_array ends,
                               uint64_t *lengths, device_array *export_ends)
{
    device_task here = counted->here;
    const skl_pattern *pattern = counted->pattern;
    device_array *exports = &pattern->parts[here.local].exports;
    range piece, found;
    int receiver;
    uint64_t at = 0;
    for (range rest = counted->covered; next_foreign_piece(counted, &rest, &receiver, &piece);) {
        RETURN_IF_ERROR(find_runs_of_piece(counted, ends, piece, &found));
        lengths[receiver] = range_count(found);
    }
    uint64_t count = route_sum(lengths, pattern->source.parts);
    RETURN_IF_ERROR(array_create(here.on, pattern->index_type, count, exports));
    RETURN_IF_ERROR(array_create(here.on, pattern->index_type, count, export_ends));
    for (range rest = counted->covered; next_foreign_piece(counted, &rest, &receiver, &piece);) {
        range to = {at, at + lengths[receiver]};
        RETURN_IF_ERROR(find_runs_of_piece(counted, ends, piece, &found));
        RETURN_IF_ERROR(
            array_copy(here.on, array_slice(offsets, found), array_slice(*exports, to)));
        RETURN_IF_ERROR(pattern_clip(here, pattern, array_slice(ends, found),
                                     counted->covered.first, cuts_part(&pattern->source, receiver),
                                     array_slice(*export_ends, to)));
        at = to.end;
    }
    return SKL_OK;
}

/* The runs that are not empty are those whose count is outside the range from 0 to 1. */
static skl_status export_runs(const own_runs *counted, uint64_t *lengths, device_array *export_ends)
{
    device_task here = counted->here;
    range rest = counted->covered, piece;
    int receiver;
    if (!next_foreign_piece(counted, &rest, &receiver, &piece))
        return SKL_OK;
    device_array offsets = {0}, ends = {0};
    skl_status status =
        array_find_outside(here, (kernel_inputs){.x = here.task->x}, counted->ends.count,
                           (range){0, 1}, counted->pattern->index_type, &offsets);
    if (status == SKL_OK)
        status = array_create_taken(here, array_as_input(&counted->ends), offsets,
                                    counted->ends.type, &ends);
    if (status == SKL_OK)
        status = list_exports(counted, offsets, ends, lengths, export_ends);
    array_release(here.on, &offsets);
    array_release(here.on, &ends);
    return status;
}

/* Makes the starts of a device's slots: a 0, and then each slot's end, since the next starts there.
 * The ends are those of the ghosts below, of the own runs, and of the ghosts above. Own runs are
 * clipped to the device's part of the source, so one that lies elsewhere becomes empty. */
static skl_status list_starts(const own_runs *counted, device_array ghost_ends)
{
    device_task here = counted->here;
    const skl_pattern *pattern = counted->pattern;
    pattern_part *on_device = &pattern->parts[here.local];
    run_level *level = &on_device->groups.levels[0];
    slot_counts counts = on_device->counts;
    range part = cuts_part(&pattern->source, pattern->context->first_device + here.local);
    range own = {1 + counts.below, 1 + counts.below + counts.own};
    level->length = range_count(part);
    RETURN_IF_ERROR(
        array_create(here.on, pattern->index_type, count_slots(counts) + 1, &level->starts));
    device_array starts = level->starts;
    RETURN_IF_ERROR(buffer_fill(here.on, starts.at.in, 0, starts.type->size, NULL, 0));
    RETURN_IF_ERROR(array_copy(here.on, array_slice(ghost_ends, (range){0, counts.below}),
                               array_slice(starts, (range){1, own.first})));
    RETURN_IF_ERROR(pattern_clip(here, pattern, counted->ends, counted->covered.first, part,
                                 array_slice(starts, own)));
    return array_copy(here.on, array_slice(ghost_ends, (range){counts.below, count_ghosts(counts)}),
                      array_slice(starts, (range){own.end, starts.count}));
}

static own_runs own_runs_of(const skeleton_task *task, int local, skl_pattern *pattern,
                            const device_array *ends, const struct cuts *covered)
{
    return (own_runs){task_on_device(task, local), pattern, ends[local],
                      cuts_part(covered, task->context->first_device + local)};
}

static void build(const skeleton_task *task, skl_pattern *pattern)
{
    api_call *call = task->call;
    device_array *ends = arrays_create(task), *export_ends = arrays_create(task),
                 *ghost_ends = arrays_create(task);
    struct cuts covered = {0};
    route pieces = {.call = call};
    scan_counts(task, pattern, ends, &covered);
    route_begin(&pieces);
    FOR_EACH_DEVICE (d, task) {
        own_runs counted = own_runs_of(task, d, pattern, ends, &covered);
        call_record_local(call, export_runs(&counted, route_leaving(&pieces, d), &export_ends[d]));
    }
    pattern_connect(pattern, &pieces, FORWARDS);
    FOR_EACH_DEVICE (d, task)
        call_record_local(call,
                          array_create(&task->context->devices[d], pattern->index_type,
                                       count_ghosts(pattern->parts[d].counts), &ghost_ends[d]));
    if (pattern->to_ghosts)
        arrays_exchange(call, pattern->to_ghosts, pattern->index_type->size, export_ends,
                        ghost_ends);
    FOR_EACH_DEVICE (d, task) {
        own_runs counted = own_runs_of(task, d, pattern, ends, &covered);
        call_record_local(call, list_starts(&counted, ghost_ends[d]));
    }
    route_free(&pieces);
    cuts_release(&covered);
    arrays_release(task, ends);
    arrays_release(task, export_ends);
    arrays_release(task, ghost_ends);
}

skl_status skl_pattern_create_runs(skl_vector *counts, skl_vector *source, skl_pattern **pattern)
{
    api_call call =
        skeleton_open_call("skl_pattern_create_runs", NULL, NULL, counts, source, NULL, NULL, "");
    skeleton_task task;
    pattern_begin_creation(&task, &call, counts, "the vector of counts", source, "the source");
    if (call.status == SKL_OK)
        call_record_local(&call, REQUIRED(pattern, "the place for the pattern"));
    skl_pattern *made =
        call.stopped ? NULL : pattern_create(&call, vector_block_cuts(source), task.cuts);
    if (made) {
        made->is_of_runs = true;
        build(&task, made);
    }
    task_finish(&task);
    return pattern_hand_over(&call, made, pattern);
}
