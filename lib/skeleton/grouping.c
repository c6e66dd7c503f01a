#include "skeleton/grouping.h"

#include "kernels/index.cl.h"
#include "kernels/packet.cl.h"
#include "kernels/patterns.cl.h"

static const kernel_template find_own = {.name = "find_own", .files = {PATTERN_FILES}};
static const kernel_template find_last = {.name = "find_last", .files = {PATTERN_FILES}};

static bool has_groups(const pattern_part *side)
{
    return side->groups.levels[0].starts.count > 0;
}

static void release_groups(device *on, pattern_part *side)
{
    runs_release(on, &side->groups);
    array_release(on, &side->order);
}

/* The sort is stable, so each slot's positions stay in order. */
static skl_status group_positions(device_task here, pattern_part *side)
{
    device_array slots = side->slots, sorted = {0};
    run_level *level = &side->groups.levels[0];
    uint64_t slot_count = count_slots(side->counts);
    bool is_sorted;
    RETURN_IF_ERROR(array_is_sorted(here, slots, &is_sorted));
    if (!is_sorted)
        RETURN_IF_ERROR(array_sort_pairs(here, slots, positions_up_to(slots.type, slots.count),
                                         slot_count - 1, &sorted, &side->order));
    level->length = slots.count;
    skl_status status = array_create(here.on, slots.type, slot_count + 1, &level->starts);
    if (status == SKL_OK)
        status = array_count_below_steps(here, is_sorted ? slots : sorted, 0, 1, level->starts);
    array_release(here.on, &sorted);
    if (status != SKL_OK)
        release_groups(here.on, side);
    return status;
}

/* Many devices may ask for each element, so only a ulong is sure to number the arrivals. */
static skl_status order_arrivals(device_task here, const skl_pattern *pattern, arrival_order *found)
{
    const pattern_part *side = &pattern->parts[here.local];
    uint64_t count = side->exports.count;
    launch kernel;
    RETURN_IF_ERROR(array_sort_pairs(here, side->exports,
                                     positions_up_to(type_find(pattern->context, "ulong"), count),
                                     side->counts.own - 1, &found->offsets, &found->order));
    RETURN_IF_ERROR(
        array_create(here.on, type_find(pattern->context, "uchar"), count, &found->has_own));
    RETURN_IF_ERROR(pattern_start_kernel(here, pattern, &find_own, (kernel_inputs){0}, &kernel));
    launch_buffer(&kernel, found->offsets.at.in);
    launch_buffer(&kernel, side->groups.levels[0].starts.at.in);
    launch_ulong(&kernel, side->counts.below);
    launch_buffer(&kernel, found->has_own.at.in);
    return launch_for_each(here.task, &kernel, count);
}

skl_status pattern_require_groups(device_task here, skl_pattern *pattern)
{
    pattern_part *side = &pattern->parts[here.local];
    arrival_order *arrivals = &side->arrivals;
    if (!has_groups(side))
        RETURN_IF_ERROR(group_positions(here, side));
    if (arrivals->order.count == side->exports.count)
        return SKL_OK;
    skl_status status = order_arrivals(here, pattern, arrivals);
    if (status != SKL_OK) {
        array_release(here.on, &arrivals->offsets);
        array_release(here.on, &arrivals->order);
        array_release(here.on, &arrivals->has_own);
    }
    return status;
}

/* Listing the slots doubles what a scatter reads for each, so that pays if under half are hit. */
static skl_status list_last(device_task here, const skl_pattern *pattern, device_array changes,
                            last_positions *found)
{
    const pattern_part *side = &pattern->parts[here.local];
    uint64_t hit = changes.count - 2, slot_count = count_slots(side->counts);
    bool is_sparse = hit < slot_count / 2;
    launch kernel;
    RETURN_IF_ERROR(array_create(here.on, pattern->index_type, is_sparse ? hit : slot_count,
                                 &found->positions));
    RETURN_IF_ERROR(array_create(here.on, pattern->index_type, is_sparse ? hit : 0, &found->slots));
    RETURN_IF_ERROR(pattern_start_kernel(here, pattern, &find_last, (kernel_inputs){0}, &kernel));
    launch_buffer(&kernel, side->groups.levels[0].starts.at.in);
    launch_buffer(&kernel, side->order.at.in);
    launch_buffer(&kernel, is_sparse ? changes.at.in : (buffer){0});
    launch_buffer(&kernel, found->slots.at.in);
    launch_buffer(&kernel, found->positions.at.in);
    return launch_for_each(here.task, &kernel, found->positions.count);
}

skl_status pattern_require_last(device_task here, skl_pattern *pattern)
{
    pattern_part *side = &pattern->parts[here.local];
    if (side->last.is_known)
        return SKL_OK;
    bool had_groups = has_groups(side);
    device_array changes = {0};
    skl_status status = pattern_require_groups(here, pattern);
    if (status == SKL_OK)
        status = array_find_run_starts(here, side->groups.levels[0].starts, pattern->index_type,
                                       &changes);
    if (status == SKL_OK)
        status = list_last(here, pattern, changes, &side->last);
    array_release(here.on, &changes);
    side->last.is_known = status == SKL_OK;
    if (status != SKL_OK) {
        array_release(here.on, &side->last.positions);
        array_release(here.on, &side->last.slots);
    }
    if (!had_groups)
        release_groups(here.on, side);
    return status;
}

skl_status pattern_require_blocks(device_task here, skl_pattern *pattern)
{
    pattern_part *side = &pattern->parts[here.local];
    const run_level *level = &side->groups.levels[0];
    if (!pattern->is_of_runs || side->block_starts.count > 0)
        return SKL_OK;
    RETURN_IF_ERROR(array_create(here.on, pattern->index_type,
                                 level->length / POSITIONS_PER_BLOCK + 2, &side->block_starts));
    skl_status status =
        array_count_below_steps(here, level->starts, 1, POSITIONS_PER_BLOCK, side->block_starts);
    if (status != SKL_OK)
        array_release(here.on, &side->block_starts);
    return status;
}
