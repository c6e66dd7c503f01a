#include "skeleton/grouping.h"

#include <assert.h>

#include "kernels/index.cl.h"
#include "kernels/packet.cl.h"
#include "kernels/patterns.cl.h"

static const kernel_template find_own = {.name = "find_own", .files = {PATTERN_FILES}};
static const kernel_template find_last = {.name = "find_last", .files = {PATTERN_FILES}};

static bool has_groups(const pattern_part *on_device)
{
    return on_device->groups.levels[0].starts.count > 0;
}

static void release_groups(device *on, pattern_part *on_device)
{
    runs_release(on, &on_device->groups);
    array_release(on, &on_device->order);
}

/* Sorts the positions by slot. Slot s then starts after all positions whose slot is below s. The
 * sort is stable, so each slot's positions stay in order. */
static skl_status group_positions(device_task here, pattern_part *on_device)
{
    device_array slots = on_device->slots, sorted = {0};
    run_level *level = &on_device->groups.levels[0];
    uint64_t slot_count = count_slots(on_device->counts);
    bool is_sorted;
    RETURN_IF_ERROR(array_is_sorted(here, slots, &is_sorted));
    if (!is_sorted)
        RETURN_IF_ERROR(array_sort_pairs(here, slots, positions_up_to(slots.type, slots.count),
                                         slot_count - 1, &sorted, &on_device->order));
    level->length = slots.count;
    skl_status status = array_create(here.on, slots.type, slot_count + 1, &level->starts);
    if (status == SKL_OK)
        status = array_count_below_steps(here, is_sorted ? slots : sorted, 0, 1, level->starts);
    array_release(here.on, &sorted);
    if (status != SKL_OK)
        release_groups(here.on, on_device);
    return status;
}

/* Many devices may ask for each element, so there can be more exports than the pattern's index type
 * holds. Their positions are therefore ulong. */
static skl_status order_arrivals(device_task here, const skl_pattern *pattern, arrival_order *found)
{
    const pattern_part *on_device = &pattern->parts[here.local];
    uint64_t count = on_device->exports.count;
    launch kernel;
    RETURN_IF_ERROR(array_sort_pairs(here, on_device->exports,
                                     positions_up_to(type_find(pattern->context, "ulong"), count),
                                     on_device->counts.own - 1, &found->offsets, &found->order));
    RETURN_IF_ERROR(
        array_create(here.on, type_find(pattern->context, "uchar"), count, &found->has_own));
    RETURN_IF_ERROR(pattern_start_kernel(here, pattern, &find_own, (kernel_inputs){0}, &kernel));
    launch_buffer(&kernel, found->offsets.at.in);
    launch_buffer(&kernel, on_device->groups.levels[0].starts.at.in);
    launch_ulong(&kernel, on_device->counts.below);
    launch_buffer(&kernel, found->has_own.at.in);
    return launch_for_each(here.task, &kernel, count);
}

skl_status pattern_require_groups(device_task here, skl_pattern *pattern)
{
    pattern_part *on_device = &pattern->parts[here.local];
    arrival_order *arrivals = &on_device->arrivals;
    if (!has_groups(on_device))
        RETURN_IF_ERROR(group_positions(here, on_device));
    if (arrivals->order.count == on_device->exports.count)
        return SKL_OK;
    skl_status status = order_arrivals(here, pattern, arrivals);
    if (status != SKL_OK) {
        array_release(here.on, &arrivals->offsets);
        array_release(here.on, &arrivals->order);
        array_release(here.on, &arrivals->has_own);
    }
    return status;
}

/* `changes` has an entry for each slot that some position points at, and one for each end. Listing
 * those slots doubles what a scatter reads for each, so it pays only if they are under half of
 * all. */
static skl_status list_last(device_task here, const skl_pattern *pattern, device_array changes,
                            last_positions *found)
{
    const pattern_part *on_device = &pattern->parts[here.local];
    assert(changes.count >= 2);
    uint64_t hit = changes.count - 2, slot_count = count_slots(on_device->counts);
    bool is_sparse = hit < slot_count / 2;
    launch kernel;
    RETURN_IF_ERROR(array_create(here.on, pattern->index_type, is_sparse ? hit : slot_count,
                                 &found->positions));
    RETURN_IF_ERROR(array_create(here.on, pattern->index_type, is_sparse ? hit : 0, &found->slots));
    RETURN_IF_ERROR(pattern_start_kernel(here, pattern, &find_last, (kernel_inputs){0}, &kernel));
    launch_buffer(&kernel, on_device->groups.levels[0].starts.at.in);
    launch_buffer(&kernel, on_device->order.at.in);
    launch_buffer(&kernel, is_sparse ? changes.at.in : (buffer){0});
    launch_buffer(&kernel, found->slots.at.in);
    launch_buffer(&kernel, found->positions.at.in);
    return launch_for_each(here.task, &kernel, found->positions.count);
}

skl_status pattern_require_last(device_task here, skl_pattern *pattern)
{
    pattern_part *on_device = &pattern->parts[here.local];
    if (on_device->last.is_known)
        return SKL_OK;
    bool had_groups = has_groups(on_device);
    device_array changes = {0};
    skl_status status = pattern_require_groups(here, pattern);
    if (status == SKL_OK)
        status = array_find_run_starts(here, on_device->groups.levels[0].starts,
                                       pattern->index_type, &changes);
    if (status == SKL_OK)
        status = list_last(here, pattern, changes, &on_device->last);
    array_release(here.on, &changes);
    on_device->last.is_known = status == SKL_OK;
    if (status != SKL_OK) {
        array_release(here.on, &on_device->last.positions);
        array_release(here.on, &on_device->last.slots);
    }
    /* A scatter has no further use for the groups, so their memory is given back. */
    if (!had_groups)
        release_groups(here.on, on_device);
    return status;
}

skl_status pattern_require_blocks(device_task here, skl_pattern *pattern)
{
    pattern_part *on_device = &pattern->parts[here.local];
    const run_level *level = &on_device->groups.levels[0];
    if (!pattern->is_of_runs || on_device->block_starts.count > 0)
        return SKL_OK;
    RETURN_IF_ERROR(array_create(here.on, pattern->index_type,
                                 level->length / POSITIONS_PER_BLOCK + 2,
                                 &on_device->block_starts));
    skl_status status = array_count_below_steps(here, level->starts, 1, POSITIONS_PER_BLOCK,
                                                on_device->block_starts);
    if (status != SKL_OK)
        array_release(here.on, &on_device->block_starts);
    return status;
}
