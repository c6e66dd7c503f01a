#include "skeleton/array_steps.h"

#include <assert.h>
#include <string.h>

#include "kernels/arrays.cl.h"
#include "kernels/index.cl.h"
#include "kernels/packet.cl.h"
#include "skeleton/pairs.h"
#include "skeleton/scan_device.h"

#define ARRAY_FILES packet_cl, index_cl, arrays_cl
static const kernel_template mark_outside = {.name = "mark_outside", .files = {ARRAY_FILES}};
static const kernel_template mark_changes = {.name = "mark_changes", .files = {ARRAY_FILES}};
static const kernel_template list_marked = {.name = "list_marked", .files = {ARRAY_FILES}};
static const kernel_template take = {.name = "take", .files = {ARRAY_FILES}};
static const kernel_template count_below = {.name = "count_below", .files = {ARRAY_FILES}};

static skl_status keep_unless_failed(device *on, skl_status status, device_array *created)
{
    if (status != SKL_OK)
        array_release(on, created);
    return status;
}

skl_status array_take(device_task here, kernel_inputs input, device_array positions,
                      device_array to)
{
    if (to.count == 0)
        return SKL_OK;
    input.value_type = to.type; /* the kernel stores elements of the type skl_value */
    launch kernel;
    RETURN_IF_ERROR(task_start_kernel(
        here.task, here.local, &take,
        SETTINGS({"SKL_LONG_INDEX", positions.type && is_long_index(positions.type)}), &input,
        &kernel));
    launch_place(&kernel, positions.at);
    launch_place(&kernel, to.at);
    return launch_for_each(here.task, &kernel, to.count);
}

skl_status array_create_taken(device_task here, kernel_inputs input, device_array positions,
                              const element_type *type, device_array *created)
{
    RETURN_IF_ERROR(array_create(here.on, type, positions.count, created));
    return keep_unless_failed(here.on, array_take(here, input, positions, *created), created);
}

skl_status array_sort_pairs(device_task here, device_array keys, device_array values,
                            uint64_t max_key, device_array *sorted_keys,
                            device_array *sorted_values)
{
    *sorted_keys = *sorted_values = (device_array){0};
    skl_status status = array_create(here.on, keys.type, keys.count, sorted_keys);
    if (status == SKL_OK)
        status = array_create(here.on, values.type, keys.count, sorted_values);
    if (status == SKL_OK && keys.count > 0)
        status = sort_pairs(here.task, here.local, keys.count,
                            (column){keys.type, keys.at, sorted_keys->at},
                            (column){values.type, values.at, sorted_values->at}, max_key);
    if (status != SKL_OK) {
        array_release(here.on, sorted_keys);
        array_release(here.on, sorted_values);
    }
    return status;
}

/* ---- Selecting positions: see arrays.cl ---- */

/* Makes `positions`, whose type and count are set, and fills it with the positions of the marks.
 * `ends` has the running sums of the words' counts. */
static skl_status list_marks(device_task here, buffer marks, device_array ends,
                             device_array *positions)
{
    RETURN_IF_ERROR(array_create(here.on, positions->type, positions->count, positions));
    launch kernel;
    RETURN_IF_ERROR(task_start_kernel(here.task, here.local, &list_marked,
                                      SETTINGS({"SKL_LONG_INDEX", is_long_index(positions->type)}),
                                      &(kernel_inputs){0}, &kernel));
    launch_buffer(&kernel, positions->at.in);
    launch_buffer(&kernel, marks);
    launch_buffer(&kernel, ends.at.in);
    return launch_for_each(here.task, &kernel, ends.count);
}

/* Launches a marking kernel, whose first arguments are set, over `tested` positions. It gives the
 * number of marks in positions->count. Only if it `lists` them does `positions` get a buffer. */
static skl_status select_positions(device_task here, launch *marking, uint64_t tested,
                                   const element_type *index_type, bool lists,
                                   device_array *positions)
{
    assert(tested > 0);
    device *on = here.on;
    uint64_t words = divide_up(tested, SKL_MARKS_PER_WORD), total = 0;
    buffer marks = {0};
    device_array ends = {0};
    skl_status status = buffer_create(on, words * sizeof(cl_uint), &marks);
    if (status == SKL_OK)
        status = array_create(on, index_type, words, &ends);
    launch_buffer(marking, marks);
    launch_buffer(marking, ends.at.in);
    if (status == SKL_OK)
        status = launch_for_each(here.task, marking, words);
    if (status == SKL_OK)
        status = scan_sums(here.task, here.local, index_type, ends.at.in, words, true);
    if (status == SKL_OK)
        status = array_read(on, array_slice(ends, (range){words - 1, words}), &total);
    *positions = (device_array){index_type, .count = total};
    if (status == SKL_OK && lists && total > 0)
        status = list_marks(here, marks, ends, positions);
    buffer_release(on, &marks);
    array_release(on, &ends);
    return keep_unless_failed(on, status, positions);
}

skl_status array_find_outside(device_task here, kernel_inputs input, uint64_t count, range allowed,
                              const element_type *index_type, device_array *positions)
{
    *positions = (device_array){.type = index_type};
    if (count == 0)
        return SKL_OK;
    launch kernel;
    RETURN_IF_ERROR(task_start_kernel(
        here.task, here.local, &mark_outside,
        SETTINGS({"SKL_PACK", SKL_MARKS_PER_WORD}, {"SKL_LONG_INDEX", is_long_index(index_type)}),
        &input, &kernel));
    launch_ulong(&kernel, count);
    launch_ulong(&kernel, allowed.first);
    launch_ulong(&kernel, allowed.end);
    return select_positions(here, &kernel, count, index_type, true, positions);
}

/* Selects the two ends, and each element that differs from the one before. With `only_falls` it
 * takes only those that are smaller, and just counts them. */
static skl_status select_changes(device_task here, device_array values,
                                 const element_type *index_type, bool only_falls,
                                 device_array *positions)
{
    kernel_inputs inputs = array_as_input(&values);
    launch kernel;
    RETURN_IF_ERROR(task_start_kernel(
        here.task, here.local, &mark_changes,
        SETTINGS({"SKL_PACK", SKL_MARKS_PER_WORD}, {"SKL_LONG_INDEX", is_long_index(index_type)}),
        &inputs, &kernel));
    launch_ulong(&kernel, values.count);
    launch_uint(&kernel, only_falls);
    return select_positions(here, &kernel, values.count + 1, index_type, !only_falls, positions);
}

skl_status array_find_run_starts(device_task here, device_array values,
                                 const element_type *index_type, device_array *starts)
{
    return select_changes(here, values, index_type, false, starts);
}

skl_status array_is_sorted(device_task here, device_array values, bool *is_sorted)
{
    device_array falls = {0};
    if (values.count > 1)
        RETURN_IF_ERROR(select_changes(
            here, values, index_type_for(here.task->context, values.count), true, &falls));
    *is_sorted = falls.count <= 2; /* the ends are always marked */
    return SKL_OK;
}

/* ---- Bisection ---- */

static skl_status launch_count_below(device_task here, device_array sorted, buffer keys,
                                     uint64_t first, uint64_t step, device_array to)
{
    kernel_inputs inputs = array_as_input(&sorted);
    launch kernel;
    RETURN_IF_ERROR(task_start_kernel(here.task, here.local, &count_below,
                                      SETTINGS({"SKL_LONG_INDEX", is_long_index(to.type)}), &inputs,
                                      &kernel));
    launch_ulong(&kernel, sorted.count);
    launch_ulong(&kernel, sign_flip(sorted.type));
    launch_buffer(&kernel, keys);
    launch_ulong(&kernel, first);
    launch_ulong(&kernel, step);
    launch_buffer(&kernel, to.at.in);
    return launch_for_each(here.task, &kernel, to.count);
}

skl_status array_count_below(device_task here, device_array sorted, uint64_t *keys, size_t count)
{
    if (sorted.count == 0 || count == 0) {
        memset(keys, 0, count * sizeof *keys);
        return SKL_OK;
    }
    device_array asked;
    RETURN_IF_ERROR(array_create(here.on, type_find(here.task->context, "ulong"), count, &asked));
    skl_status status = buffer_write(here.on, asked.at.in, 0, count * sizeof *keys, keys);
    if (status == SKL_OK)
        status = launch_count_below(here, sorted, asked.at.in, 0, 0, asked);
    if (status == SKL_OK)
        status = array_read(here.on, asked, keys);
    array_release(here.on, &asked);
    return status;
}

skl_status array_count_below_steps(device_task here, device_array sorted, uint64_t first,
                                   uint64_t step, device_array to)
{
    return launch_count_below(here, sorted, (buffer){0}, first, step, to);
}
