/* The items of a sort by a user's key function. An item is the element itself if its key is cheap
 * and depends on nothing else, so that every pass can compute it again. Otherwise the key is
 * computed once, and the item is the element tagged with it. All functions here are local. */
#ifndef SKELETON_SORT_ITEMS_H
#define SKELETON_SORT_ITEMS_H

#include "skeleton/radix.h"

/* Checks the key function, and chooses the kind of item. `items_travel` says that they will move
 * between devices, where the function's additional arguments may have other values. */
skl_status sort_items_plan(const skeleton_task *task, bool items_travel, radix_sort *plan);

/* Sorts a device's part of the input into items at `to`. `seen` is as in radix_sort_items. */
skl_status sort_items_from_input(const radix_sort *plan, int local, place to, key_bits *seen);

/* Copies the elements of tagged items into a device's part of the output. */
skl_status sort_items_untag(const radix_sort *plan, int local, place from);

/* Replaces each key by the number of sorted items below it or, `with_equal`, not above it. The keys
 * are on the host, in the form that skl_ordered in sort_key.cl gives. It waits for the device. */
skl_status sort_items_count_before(const radix_sort *plan, int local, place sorted, uint64_t count,
                                   bool with_equal, uint64_t *keys, size_t key_count);

#endif
