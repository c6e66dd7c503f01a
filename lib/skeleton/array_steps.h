/* Small parallel steps on arrays of integers, from which index patterns, reduce by key and
 * migration are built. All are local. One that makes a new array leaves nothing to release if it
 * fails. */
#ifndef SKELETON_ARRAY_STEPS_H
#define SKELETON_ARRAY_STEPS_H

#include "skeleton/array.h"
#include "skeleton/glue.h"

/* The inputs of a kernel that reads the array. They point at `of`, which must outlive them. */
static inline kernel_inputs array_as_input(const device_array *of)
{
    return (kernel_inputs){.x_type = of->type, .array = &of->at};
}

/* An array without a buffer, which stands for the positions 0, 1, and so on. Only the steps that
 * say so accept one. */
static inline device_array positions_up_to(const element_type *index_type, uint64_t count)
{
    return (device_array){index_type, .count = count};
}

/* to[k] = input[positions[k]], converted to the type of `to`. `positions` may come from
 * positions_up_to. */
skl_status array_take(device_task here, kernel_inputs input, device_array positions,
                      device_array to);

/* The same into a new array. */
skl_status array_create_taken(device_task here, kernel_inputs input, device_array positions,
                              const element_type *type, device_array *created);

/* A new array with the ascending positions of those of the input's first `count` integers that lie
 * outside `allowed`. Negative ones always do. It waits for their number. */
skl_status array_find_outside(device_task here, kernel_inputs input, uint64_t count, range allowed,
                              const element_type *index_type, device_array *positions);

/* A new array with the position at which each run of equal integers starts, and after those the
 * number of integers. It waits for the number of runs. */
skl_status array_find_run_starts(device_task here, device_array values,
                                 const element_type *index_type, device_array *starts);

/* sort_pairs (pairs.h) into two new arrays. `values` may come from positions_up_to. */
skl_status array_sort_pairs(device_task here, device_array keys, device_array values,
                            uint64_t max_key, device_array *sorted_keys,
                            device_array *sorted_values);

skl_status array_is_sorted(device_task here, device_array values, bool *is_sorted);

/* XOR this into an integer that has been widened to 64 bits, and it orders like an unsigned one. */
static inline uint64_t sign_flip(const element_type *type)
{
    return type->number == SIGNED_NUMBER ? UINT64_C(1) << 63 : 0;
}

/* Replaces each key by the number of sorted integers below it. The keys are on the host, with
 * sign_flip applied. It waits for the device. */
skl_status array_count_below(device_task here, device_array sorted, uint64_t *keys, size_t count);

/* The same for the keys first, first + step, and so on, with the counts going to the array `to`. It
 * does not wait. */
skl_status array_count_below_steps(device_task here, device_array sorted, uint64_t first,
                                   uint64_t step, device_array to);

#endif
