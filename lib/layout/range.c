#include "layout/range.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static range *members(range_set *set)
{
    return set->on_heap ? set->on_heap : set->in_place;
}

static const range *members_to_read(const range_set *set)
{
    return set->on_heap ? set->on_heap : set->in_place;
}

/* The position of the first member that ends after the index. */
static size_t first_ending_after(const range_set *set, uint64_t index)
{
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (members_to_read(set)[middle].end > index)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Replaces members [from, to) by `count` others. The set grows by one member at most. */
static skl_status splice(range_set *set, size_t from, size_t to, const range *others, size_t count)
{
    assert(from <= to && to <= set->count && count <= to - from + 1);
    if (count > to - from && (set->on_heap || set->count == RANGES_IN_PLACE)) {
        bool was_in_place = !set->on_heap;
        RETURN_IF_ERROR(RESERVE(set->on_heap, set->count, set->capacity));
        if (was_in_place && set->on_heap)
            memcpy(set->on_heap, set->in_place, sizeof set->in_place);
    }
    range *all = members(set);
    memmove(all + from + count, all + to, (set->count - to) * sizeof *all);
    memcpy(all + from, others, count * sizeof *all);
    set->count = set->count - (to - from) + count;
    return SKL_OK;
}

skl_status range_set_add(range_set *set, range added)
{
    if (range_is_empty(added))
        return SKL_OK;
    const range *all = members(set);
    /* The new member swallows members [from, to), which overlap it or touch it. */
    size_t from = added.first > 0 ? first_ending_after(set, added.first - 1) : 0, to = from;
    for (; to < set->count && all[to].first <= added.end; to++)
        added = (range){min_of(added.first, all[to].first), max_of(added.end, all[to].end)};
    return splice(set, from, to, &added, 1);
}

skl_status range_set_remove(range_set *set, range removed)
{
    if (range_is_empty(removed))
        return SKL_OK;
    const range *all = members(set);
    size_t from = first_ending_after(set, removed.first), to = from, count = 0;
    while (to < set->count && all[to].first < removed.end)
        to++;
    /* Of the members [from, to) that overlap it, only the two outer ends can remain. */
    range remains[2];
    if (from < to && all[from].first < removed.first)
        remains[count++] = (range){all[from].first, removed.first};
    if (from < to && all[to - 1].end > removed.end)
        remains[count++] = (range){removed.end, all[to - 1].end};
    return splice(set, from, to, remains, count);
}

void range_set_assign(range_set *set, range only)
{
    members(set)[0] = only;
    set->count = !range_is_empty(only);
}

void range_set_clip(range_set *set, range kept)
{
    range *all = members(set);
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++) {
        all[count] = range_overlap(all[i], kept);
        count += !range_is_empty(all[count]);
    }
    set->count = count;
}

void range_set_free(range_set *set)
{
    free(set->on_heap);
    *set = (range_set){0};
}

bool range_set_leading(const range_set *set, range within, range *run)
{
    size_t position = first_ending_after(set, within.first);
    *run = within;
    if (position == set->count)
        return false;
    range next = members_to_read(set)[position];
    bool inside = next.first <= within.first;
    run->end = min_of(within.end, inside ? next.end : next.first);
    return inside;
}

bool range_set_covers(const range_set *set, range within)
{
    range run;
    return range_is_empty(within) ||
           (range_set_leading(set, within, &run) && run.end == within.end);
}
