/* For a sort across devices: where each device's sorted items are split, so that the pieces for a
 * device add up to exactly its part of the output. */
#ifndef SKELETON_SPLITTERS_H
#define SKELETON_SPLITTERS_H

#include "skeleton/sort_items.h"

/* Collective. It takes two collective operations, and one more for each byte in which the keys
 * differ. `sorted` and `seen` have an entry for each of this rank's devices.
 *
 * Returns a row for each of those devices, for the caller to free. Entry k of a row says where the
 * piece for device k of the job starts, and one more entry has the end of the last piece. The
 * result is NULL on all ranks if one had failed before. After a failure on the way, the pieces mean
 * nothing, but still lie within the items. */
uint64_t *splitters_find(const radix_sort *plan, const buffer *sorted, const key_bits *seen);

#endif
