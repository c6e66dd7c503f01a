/* Cuts say which part of a vector each device holds: consecutive ranges, in the devices' order.
 *
 * Even cuts and single ones follow from a formula. Any others share one counted table. So copying
 * cuts, comparing them and finding a part take the same time on any number of devices, and only
 * making a table needs memory. */
#ifndef LAYOUT_CUTS_H
#define LAYOUT_CUTS_H

#include "base/digest.h"
#include "layout/range.h"

/* Equal cuts always have the same form. */
typedef enum { CUTS_EVEN, CUTS_SINGLE, CUTS_LISTED } cuts_form;

struct cuts {
    cuts_form form;
    int parts;
    uint64_t length;
    struct cuts_table *table; /* for CUTS_LISTED only */
};

/* Parts that differ by one element at most, the longer ones first. */
struct cuts cuts_even(int parts, uint64_t length);

/* Everything in the first part. */
struct cuts cuts_single(int parts, uint64_t length);

/* Parts of these lengths. Call cuts_release afterwards. A failure leaves nothing to release. */
skl_status cuts_from_counts(int parts, const uint64_t *counts, struct cuts *created);

/* The same from each part's start, and then the length. */
skl_status cuts_from_starts(int parts, const uint64_t *starts, struct cuts *created);

/* The cuts of a window of the vector, counted from the window's start. Released likewise. */
skl_status cuts_of_window(const struct cuts *whole, range window, struct cuts *created);

/* Replaces cuts, which may be zeroed, by a copy of others. Release the copy too. */
void cuts_assign(struct cuts *to, const struct cuts *from);

/* Accepts zeroed cuts, and leaves them zeroed. */
void cuts_release(struct cuts *cuts);

/* Where a part starts. Part `parts` starts at the length. */
uint64_t cuts_start(const struct cuts *cuts, int part);

/* The elements of the parts from `first` to before `end`. */
static inline range cuts_span(const struct cuts *cuts, int first, int end)
{
    return (range){cuts_start(cuts, first), cuts_start(cuts, end)};
}

static inline range cuts_part(const struct cuts *cuts, int part)
{
    return cuts_span(cuts, part, part + 1);
}

uint64_t cuts_longest(const struct cuts *cuts);
bool cuts_equal(const struct cuts *a, const struct cuts *b);

/* Stands for the cuts in the key of a kept plan. */
digest cuts_digest(const struct cuts *cuts);

/* The part that holds an index, which is below the length. Takes O(log parts). */
int cuts_owner(const struct cuts *cuts, uint64_t index);

/* Takes from the start of `rest` the piece that one part holds; false once nothing is left. */
bool cuts_next_piece(const struct cuts *cuts, range *rest, int *part, range *piece);

/* Part `index` of a range that is cut evenly. */
range even_part(range whole, int parts, int index);

#endif
