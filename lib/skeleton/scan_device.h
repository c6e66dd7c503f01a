/* Scans on one device, which filter and sort are built on. */
#ifndef SKELETON_SCAN_DEVICE_H
#define SKELETON_SCAN_DEVICE_H

#include "skeleton/glue.h"

/* Local. `carry` is the total of what comes before, or has no buffer. `out` may be the input. */
skl_status scan_on_device(const skeleton_task *task, int local, const kernel_inputs *inputs,
                          uint64_t count, bool inclusive, place carry, place out);

/* Running sums of a buffer's integers, in place. */
skl_status scan_sums(const skeleton_task *task, int local, const element_type *type, buffer values,
                     uint64_t count, bool inclusive);

/* The cleared board on which the tiles of a one-pass kernel publish their totals (look_back.cl). */
skl_status tile_states_create(device *on, uint64_t tiles, size_t value_size, buffer *tile_states);

#endif
