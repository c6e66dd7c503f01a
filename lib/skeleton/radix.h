/* A stable radix sort on one device, eight bits a pass: count, scan, scatter. A digit that is the
 * same in all keys gets no pass, unless the sort is too short to pay for finding that out.
 *
 * It sorts items. An item is the element itself if its key is cheap and depends on nothing else;
 * otherwise the key is computed once, and the item is the element tagged with it. */
#ifndef SKELETON_RADIX_H
#define SKELETON_RADIX_H

#include "skeleton/body.h"

typedef struct {
    const skeleton_call *call;
    size_t key_size;
    number_kind key_kind;
    bool is_tagged;
    element_type item;
} radix_sort;

/* `items_travel` says that keys are needed again on other devices. */
skl_status radix_plan(const skeleton_call *call, bool items_travel, radix_sort *plan);

/* The bits that are 1 in some key, and those that are 0 in some key. */
typedef struct {
    uint64_t ones, zeros;
} key_bits;

static inline uint64_t key_bits_varying(key_bits seen)
{
    return seen.ones & seen.zeros;
}

/* From the input's working part to sorted items. `seen` may be NULL, and is left as it is if there
 * are no items. */
skl_status radix_sort_input(const radix_sort *plan, int local, place to, key_bits *seen);

/* `to` may be `from`. */
skl_status radix_sort_items(const radix_sort *plan, int local, place from, uint64_t count, place to,
                            key_bits *seen);

/* From tagged items to the output's working part. */
skl_status radix_untag(const radix_sort *plan, int local, place from);

/* For each of some keys, as ordered bits, replaces it by the number of sorted items below it, or
 * not above it. */
skl_status radix_count_before(const radix_sort *plan, int local, place sorted, uint64_t count,
                              bool with_equal, uint64_t *keys, size_t key_count);

#endif
