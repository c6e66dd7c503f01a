/* Cuts divide the indices 0 to length - 1 into consecutive ranges, called parts. Usually they say
 * which elements of a vector each device holds. They also serve to say which devices each rank or
 * node has. The parts are in order, leave no gap, and may be empty: 10 elements cut at 0, 4, 4, 10
 * give the parts [0, 4), [4, 4) and [4, 10).
 *
 * Even cuts and single ones are computed from a formula. Any others keep their starts in a table,
 * which copies share by counting references. So copying cuts, comparing them and looking up a part
 * take the same time on any number of devices, and only making a table can fail. */
#ifndef LAYOUT_CUTS_H
#define LAYOUT_CUTS_H

#include "base/digest.h"
#include "layout/range.h"

/* Cuts always take the first of these forms that can describe them. Equal cuts therefore have the
 * same form, which cuts_equal and cuts_digest rely on. */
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

/* The same from `parts` + 1 numbers that begin with 0 and never fall: the start of each part, and
 * then the length. */
skl_status cuts_from_starts(int parts, const uint64_t *starts, struct cuts *created);

/* The cuts of a range of the vector, with indices counted from the range's start. Call cuts_release
 * afterwards. */
skl_status cuts_of_range(const struct cuts *whole, range elements, struct cuts *created);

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

/* A hash that is the same for equal cuts. It is part of the key under which a plan is kept. */
digest cuts_digest(const struct cuts *cuts);

/* The part that holds an index, which is below the length. Takes O(log parts). */
int cuts_owner(const struct cuts *cuts, uint64_t index);

/* Walks through a range part by part. Each call removes from the start of `rest` the indices that
 * lie in one part, and returns them with that part's number. False once `rest` is empty. */
bool cuts_next_piece(const struct cuts *cuts, range *rest, int *part, range *piece);

/* Part `index` of a range that is cut evenly. */
range even_part(range whole, int parts, int index);

#endif
