/* Scan on one device. Filter, sort and the index patterns are built on it too. */
#ifndef SKELETON_SCAN_DEVICE_H
#define SKELETON_SCAN_DEVICE_H

#include "skeleton/glue.h"

/* Local. Scans the first `count` elements of the input into `out`, which may be the input's own
 * memory. `carry` holds the fold of all that comes before them, or has no buffer. */
skl_status scan_on_device(const skeleton_task *task, int local, const kernel_inputs *inputs,
                          uint64_t count, bool inclusive, place carry, place out);

/* Running sums of a buffer's integers, in place. */
skl_status scan_sums(const skeleton_task *task, int local, const element_type *type, buffer values,
                     uint64_t count, bool inclusive);

/* Creates and clears the array in which the tiles of a one-pass kernel publish their totals.
 * look_back.cl describes its layout. */
skl_status tile_states_create(device *on, uint64_t tiles, size_t value_size, buffer *tile_states);

#endif
