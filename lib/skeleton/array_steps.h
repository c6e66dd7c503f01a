/* Plain arrays on one device, and the small steps from which patterns, keys and migration are
 * built. They are local, and a failure leaves nothing to release. */
#ifndef SKELETON_ARRAY_STEPS_H
#define SKELETON_ARRAY_STEPS_H

#include "skeleton/array.h"
#include "skeleton/glue.h"

/* The input of a kernel that reads the list, which must outlive it. */
static inline kernel_inputs array_as_input(const device_array *of)
{
    return (kernel_inputs){.x_type = of->type, .array = &of->at};
}

/* Stands for the positions 0, 1, and so on, where a call allows a list without a buffer. */
static inline device_array positions_up_to(const element_type *index_type, uint64_t count)
{
    return (device_array){index_type, .count = count};
}

/* to[k] = input[positions[k]], converted to the type of `to`. The positions need no buffer. */
skl_status array_take(device_task here, kernel_inputs input, device_array positions,
                      device_array to);

/* The same into a new list. */
skl_status array_create_taken(device_task here, kernel_inputs input, device_array positions,
                              const element_type *type, device_array *created);

/* A new list of the positions, in order, of the input's integers that lie outside a range. */
skl_status array_find_outside(device_task here, kernel_inputs input, uint64_t count, range allowed,
                              const element_type *index_type, device_array *positions);

/* A new list of where each run of equal integers starts, and then their count. */
skl_status array_find_run_starts(device_task here, device_array values,
                                 const element_type *index_type, device_array *starts);

/* Two new lists: see sort_pairs. The values need no buffer. */
skl_status array_sort_pairs(device_task here, device_array keys, device_array values,
                            uint64_t max_key, device_array *sorted_keys,
                            device_array *sorted_values);

skl_status array_is_sorted(device_task here, device_array values, bool *is_sorted);

/* What must be flipped in an integer, widened to 64 bits, for it to order like an unsigned one. */
static inline uint64_t sign_flip(const element_type *type)
{
    return type->number == SIGNED_NUMBER ? UINT64_C(1) << 63 : 0;
}

/* Replaces each key, flipped like that, by the number of sorted integers below it. It waits. */
skl_status array_count_below(device_task here, device_array sorted, uint64_t *keys, size_t count);

/* The same for the keys first, first + step, and so on, into a list of positions. */
skl_status array_count_below_steps(device_task here, device_array sorted, uint64_t first,
                                   uint64_t step, device_array to);

#endif
