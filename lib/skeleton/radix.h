/* A stable radix sort on one device. Each pass orders the items by one byte of their keys, the
 * lowest first, and keeps the order of those that agree in it. So after a pass they are sorted by
 * all bytes so far. A byte that is the same in all keys gets no pass, unless the sort is too short
 * to pay for finding that out.
 *
 * A pass must know where each tile's items of each digit go. With look-back, one count serves all
 * passes, and each tile learns the rest from the tiles before it; this is Adinets and Merrill's
 * Onesweep. Without, each pass counts, scans the counts, and scatters. One tile is sorted by one
 * work-group, in a single launch. */
#ifndef SKELETON_RADIX_H
#define SKELETON_RADIX_H

#include "skeleton/glue.h"

/* An item is an element, whose key comes from the call's function, or one tagged with its key. */
typedef struct {
    const skeleton_task *task;
    const element_type *element;
    size_t key_size;
    number_kind key_kind;
    bool is_tagged;

    /* For tagged items that come from a column of keys and one of elements, and go to two others.
     */
    size_t column_key_size; /* 0 if there are no columns */
    bool has_positions;     /* the positions stand in for the first column of elements */
    uint64_t zero_bits;     /* are known to be 0 in all keys; then nothing else is found out */
} radix_sort;

size_t radix_item_size(const radix_sort *plan);

/* Items, or else two columns. */
typedef struct {
    place items, keys, values;
} radix_array;

static inline radix_array radix_items_at(place items)
{
    return (radix_array){.items = items};
}

/* The bits that are 1 in some key, and those that are 0 in some key. */
typedef struct {
    uint64_t ones, zeros;
} key_bits;

static inline uint64_t key_bits_varying(key_bits seen)
{
    return seen.ones & seen.zeros;
}

/* Items may be sorted in place, but not columns. `seen` may be NULL, and is left as it is if there
 * are no items. */
skl_status radix_sort_items(const radix_sort *plan, int local, uint64_t count, radix_array from,
                            radix_array to, key_bits *seen);

#endif
