#include "skeleton/grouping.h"

#include "kernels/index.cl.h"
#include "kernels/packet.cl.h"
#include "kernels/patterns.cl.h"

static const kernel_template find_own = PATTERN_KERNEL("find_own");
static const kernel_template find_last = PATTERN_KERNEL("find_last");

static bool has_groups(const pattern_side *side)
{
    return side->groups.levels[0].starts.count > 0;
}

static void release_groups(device *on, pattern_side *side)
{
    runs_release(on, &side->groups);
    list_release(on, &side->order);
}

/* The sort is stable, so each slot's positions stay in order. */
static skl_status group_positions(device_work work, pattern_side *side)
{
    list slots = side->slots, sorted = {0};
    run_level *level = &side->groups.levels[0];
    uint64_t slot_count = count_slots(side->counts);
    bool is_sorted;
    RETURN_IF_ERROR(list_is_sorted(work, slots, &is_sorted));
    if (!is_sorted)
        RETURN_IF_ERROR(sort_lists(work, slots, positions_up_to(slots.type, slots.count),
                                   slot_count - 1, &sorted, &side->order));
    level->length = slots.count;
    skl_status status = list_create(work.on, slots.type, slot_count + 1, &level->starts);
    if (status == SKL_OK)
        status = list_count_below_steps(work, is_sorted ? slots : sorted, 0, 1, level->starts);
    list_release(work.on, &sorted);
    if (status != SKL_OK)
        release_groups(work.on, side);
    return status;
}

/* Many devices may ask for each element, so only a ulong is sure to number the arrivals. */
static skl_status order_arrivals(device_work work, const skl_pattern *pattern, arrival_order *found)
{
    const pattern_side *side = &pattern->sides[work.local];
    uint64_t count = side->served.count;
    launch run;
    RETURN_IF_ERROR(sort_lists(work, side->served,
                               positions_up_to(type_find(pattern->context, "ulong"), count),
                               side->counts.own - 1, &found->offsets, &found->order));
    RETURN_IF_ERROR(
        list_create(work.on, type_find(pattern->context, "uchar"), count, &found->has_own));
    RETURN_IF_ERROR(pattern_start_kernel(work, pattern, &find_own, (kernel_body){0}, &run));
    launch_buffer(&run, found->offsets.at.in);
    launch_buffer(&run, side->groups.levels[0].starts.at.in);
    launch_ulong(&run, side->counts.below);
    launch_buffer(&run, found->has_own.at.in);
    return launch_for_each(work, &run, count);
}

skl_status pattern_require_groups(device_work work, skl_pattern *pattern)
{
    pattern_side *side = &pattern->sides[work.local];
    arrival_order *arrivals = &side->arrivals;
    if (!has_groups(side))
        RETURN_IF_ERROR(group_positions(work, side));
    if (arrivals->order.count == side->served.count)
        return SKL_OK;
    skl_status status = order_arrivals(work, pattern, arrivals);
    if (status != SKL_OK) {
        list_release(work.on, &arrivals->offsets);
        list_release(work.on, &arrivals->order);
        list_release(work.on, &arrivals->has_own);
    }
    return status;
}

/* Listing the slots doubles what a scatter reads for each, so that pays if under half are hit. */
static skl_status list_last(device_work work, const skl_pattern *pattern, list changes,
                            last_positions *found)
{
    const pattern_side *side = &pattern->sides[work.local];
    uint64_t hit = changes.count - 2, slot_count = count_slots(side->counts);
    bool is_sparse = hit < slot_count / 2;
    launch run;
    RETURN_IF_ERROR(
        list_create(work.on, pattern->index_type, is_sparse ? hit : slot_count, &found->positions));
    RETURN_IF_ERROR(list_create(work.on, pattern->index_type, is_sparse ? hit : 0, &found->slots));
    RETURN_IF_ERROR(pattern_start_kernel(work, pattern, &find_last, (kernel_body){0}, &run));
    launch_buffer(&run, side->groups.levels[0].starts.at.in);
    launch_buffer(&run, side->order.at.in);
    launch_buffer(&run, is_sparse ? changes.at.in : (buffer){0});
    launch_buffer(&run, found->slots.at.in);
    launch_buffer(&run, found->positions.at.in);
    return launch_for_each(work, &run, found->positions.count);
}

skl_status pattern_require_last(device_work work, skl_pattern *pattern)
{
    pattern_side *side = &pattern->sides[work.local];
    if (side->last.is_known)
        return SKL_OK;
    bool had_groups = has_groups(side);
    list changes = {0};
    skl_status status = pattern_require_groups(work, pattern);
    if (status == SKL_OK)
        status =
            list_run_starts(work, side->groups.levels[0].starts, pattern->index_type, &changes);
    if (status == SKL_OK)
        status = list_last(work, pattern, changes, &side->last);
    list_release(work.on, &changes);
    side->last.is_known = status == SKL_OK;
    if (status != SKL_OK) {
        list_release(work.on, &side->last.positions);
        list_release(work.on, &side->last.slots);
    }
    if (!had_groups)
        release_groups(work.on, side);
    return status;
}

skl_status pattern_require_blocks(device_work work, skl_pattern *pattern)
{
    pattern_side *side = &pattern->sides[work.local];
    const run_level *level = &side->groups.levels[0];
    if (!pattern->is_of_runs || side->block_starts.count > 0)
        return SKL_OK;
    RETURN_IF_ERROR(list_create(work.on, pattern->index_type,
                                level->length / POSITIONS_PER_BLOCK + 2, &side->block_starts));
    skl_status status =
        list_count_below_steps(work, level->starts, 1, POSITIONS_PER_BLOCK, side->block_starts);
    if (status != SKL_OK)
        list_release(work.on, &side->block_starts);
    return status;
}
