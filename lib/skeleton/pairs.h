/* Sorts values by integer keys on one device, for the skeletons that group elements. */
#ifndef SKELETON_PAIRS_H
#define SKELETON_PAIRS_H

#include "skeleton/task.h"

/* An array to be sorted, and where its sorted elements go. */
typedef struct {
    const element_type *type;
    place from, to;
} column;

/* Local. Stable, and ascending by keys of any width and sign. `to` is never `from`, and `from` is
 * not changed. Values without a `from` are the positions 0, 1, and so on. If the keys are known to
 * lie between 0 and max_key, that spares passes; otherwise give UINT64_MAX. */
skl_status sort_pairs(const skeleton_task *task, int local, uint64_t count, column keys,
                      column values, uint64_t max_key);

#endif
