/* Half-open ranges of indices, and sets of them. */
#ifndef LAYOUT_RANGE_H
#define LAYOUT_RANGE_H

#include <stdbool.h>

#include "base/numbers.h"
#include "base/status.h"

typedef struct {
    uint64_t first, end;
} range;

static inline uint64_t range_count(range of)
{
    return of.end - of.first;
}

static inline bool range_is_empty(range of)
{
    return of.end <= of.first;
}

static inline range range_overlap(range a, range b)
{
    uint64_t first = max_of(a.first, b.first);
    return (range){first, max_of(first, min_of(a.end, b.end))};
}

static inline bool range_covers(range outer, range inner)
{
    return range_is_empty(inner) || (outer.first <= inner.first && inner.end <= outer.end);
}

/* Divides a range into slices of `step` indices, and returns slice number `index`. The last slice
 * may be shorter, and those after it are empty. */
static inline range range_step(range of, uint64_t step, uint64_t index)
{
    uint64_t first = of.first + min_of(step * index, range_count(of));
    return (range){first, first + min_of(step, of.end - first)};
}

/* Sorted ranges that neither touch nor overlap. A zeroed set is empty. The first few are
 * stored in place, so adding to an empty set or removing from a set of one range cannot fail. */
enum { RANGES_IN_PLACE = 4 };
typedef struct {
    size_t count, capacity;
    range *on_heap; /* once it is set, all members are here */
    range in_place[RANGES_IN_PLACE];
} range_set;

/* A failure leaves the set as it was. */
skl_status range_set_add(range_set *set, range added);
skl_status range_set_remove(range_set *set, range removed);

/* Makes it exactly this range. */
void range_set_assign(range_set *set, range only);

/* Drops what lies outside the range. */
void range_set_clip(range_set *set, range kept);
void range_set_free(range_set *set);

/* Sets `run` to the longest prefix of `within` that lies wholly inside the set or wholly outside
 * it. Returns true if it lies inside. */
bool range_set_leading(const range_set *set, range within, range *run);
bool range_set_covers(const range_set *set, range within);

#endif
