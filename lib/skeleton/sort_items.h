/* The items of a sort by a user's key. An item is the element itself if its key is cheap and
 * depends on nothing else; otherwise the key is computed once, and the item is the element tagged
 * with it. */
#ifndef SKELETON_SORT_ITEMS_H
#define SKELETON_SORT_ITEMS_H

#include "skeleton/radix.h"

/* `items_travel` says that keys are needed again on other devices. */
skl_status sort_items_plan(const skeleton_task *task, bool items_travel, radix_sort *plan);

/* From the input's working part to sorted items. `seen` is as in radix_sort_items. */
skl_status sort_items_from_input(const radix_sort *plan, int local, place to, key_bits *seen);

/* From tagged items to the output's working part. */
skl_status sort_items_untag(const radix_sort *plan, int local, place from);

/* For each of some keys, as ordered bits, replaces it by the number of sorted items below it, or
 * not above it. */
skl_status sort_items_count_before(const radix_sort *plan, int local, place sorted, uint64_t count,
                                   bool with_equal, uint64_t *keys, size_t key_count);

#endif
