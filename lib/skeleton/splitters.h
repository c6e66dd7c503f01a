/* For a sort across devices: where each device's sorted items are split, so that the pieces for a
 * device add up to exactly its part of the output. */
#ifndef SKELETON_SPLITTERS_H
#define SKELETON_SPLITTERS_H

#include "skeleton/sort_items.h"

/* Collective, with two collectives and one more for each byte in which the keys differ.
 * `sorted` and `seen` have an entry for each of this rank's devices.
 *
 * Returns a row for each of those, with an entry for each device of the job and one for the end:
 * where the piece for that device starts. The caller frees it. It is NULL on all ranks if one had
 * failed before; a failure on the way gives pieces that mean nothing, but lie within the items. */
uint64_t *splitters_find(const radix_sort *plan, const buffer *sorted, const key_bits *seen);

#endif
