#include "layout/cuts.h"

#include <string.h>

range even_part(range whole, int parts, int index)
{
    uint64_t share = range_count(whole) / (uint64_t)parts;
    uint64_t longer = range_count(whole) % (uint64_t)parts;
    uint64_t first = whole.first + (uint64_t)index * share + least((uint64_t)index, longer);
    return (range){first, first + share + ((uint64_t)index < longer)};
}

void cuts_set_even(uint64_t *cuts, int devices, uint64_t length)
{
    for (int device = 0; device < devices; device++)
        cuts[device] = even_part((range){0, length}, devices, device).first;
    cuts[devices] = length;
}

void cuts_set_single(uint64_t *cuts, int devices, uint64_t length)
{
    cuts[0] = 0;
    for (int device = 1; device <= devices; device++)
        cuts[device] = length;
}

bool cuts_equal(const uint64_t *a, const uint64_t *b, int devices)
{
    return a == b || memcmp(a, b, ((size_t)devices + 1) * sizeof *a) == 0;
}

void cuts_copy(uint64_t *to, const uint64_t *from, int devices)
{
    memmove(to, from, ((size_t)devices + 1) * sizeof *to);
}

uint64_t cuts_longest(const uint64_t *cuts, int devices)
{
    uint64_t longest = 0;
    for (int device = 0; device < devices; device++)
        longest = most(longest, range_count(cuts_part(cuts, device)));
    return longest;
}

int cuts_owner(const uint64_t *cuts, int devices, uint64_t index)
{
    int low = 0, high = devices - 1;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (cuts[middle + 1] > index)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool cuts_next_piece(const uint64_t *cuts, int devices, range *rest, int *device, range *piece)
{
    if (range_is_empty(*rest))
        return false;
    *device = cuts_owner(cuts, devices, rest->first);
    *piece = range_overlap(*rest, cuts_part(cuts, *device));
    rest->first = piece->end;
    return true;
}
