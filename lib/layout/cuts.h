/* Who holds which range. Cuts are an offsets array: one entry a device, and one for the end. */
#ifndef LAYOUT_CUTS_H
#define LAYOUT_CUTS_H

#include "layout/range.h"

static inline range cuts_part(const uint64_t *cuts, int device)
{
    return (range){cuts[device], cuts[device + 1]};
}

/* Part `index` of `parts` that differ by one element at most, the longer ones first. */
range even_part(range whole, int parts, int index);
void cuts_set_even(uint64_t *cuts, int devices, uint64_t length);

/* Everything on the first device. */
void cuts_set_single(uint64_t *cuts, int devices, uint64_t length);

bool cuts_equal(const uint64_t *a, const uint64_t *b, int devices);
void cuts_copy(uint64_t *to, const uint64_t *from, int devices);
uint64_t cuts_longest(const uint64_t *cuts, int devices);

/* The device that holds an index, which is below the length. */
int cuts_owner(const uint64_t *cuts, int devices, uint64_t index);

/* Takes from the start of `rest` the piece that one device holds; false once nothing is left.
 * A walk over a part of other cuts plans that part's share of a redistribution, in
 * O(log devices) a piece. */
bool cuts_next_piece(const uint64_t *cuts, int devices, range *rest, int *device, range *piece);

#endif
