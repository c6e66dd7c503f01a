/* A stable radix sort on one device. Each pass orders the items by one byte of their keys, the
 * digit, starting with the lowest. It keeps the order of items with equal digits, so after a pass
 * they are sorted by all bytes so far. A byte that is the same in all keys gets no pass, unless the
 * sort is too short to pay for finding that out.
 *
 * A pass must know where each tile's items of each digit go. With look-back, one count serves all
 * passes, and each tile learns the rest from the tiles before it; this is Adinets and Merrill's
 * Onesweep. Without, each pass counts, scans the counts, and scatters. Items that fit in one tile
 * are sorted by one work-group, in a single launch. */
#ifndef SKELETON_RADIX_H
#define SKELETON_RADIX_H

#include "skeleton/glue.h"

/* What is sorted. An item is either a bare element, whose key the task's function computes whenever
 * it is needed, or an element that is tagged with its key (skl_item in sort_key.cl). */
typedef struct {
    const skeleton_task *task;
    const element_type *element;
    size_t key_size;
    number_kind key_kind;
    bool is_tagged;

    /* A sort of pairs (pairs.h) reads keys and elements from two separate arrays, the columns, and
     * writes them to two others. Between its passes they are tagged items. */
    size_t column_key_size; /* of a key in its column; 0 if there are no columns */
    bool has_positions;     /* the input has no column of elements: element i is the number i */

    /* The bits that are known to be 0 in all keys. If there are any, they alone decide which passes
     * are left out, and the keys are not examined. */
    uint64_t zero_bits;
} radix_sort;

size_t radix_item_size(const radix_sort *plan);

/* Where a sort reads or writes: either `items`, or the two columns. */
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

/* Local. Items may be sorted in place, but columns may not. Unless `seen` is NULL, it gets the bits
 * of the keys, for which the host waits. It is left as it is if there are no items. */
skl_status radix_sort_items(const radix_sort *plan, int local, uint64_t count, radix_array from,
                            radix_array to, key_bits *seen);

#endif
