#include "layout/halo.h"

#include <assert.h>

/* The largest distance in the vector between a cell and a neighbour along one axis, whose cells are
 * `stride` elements apart. On a periodic inner axis, the neighbour of a line's first cell is its
 * last. The outermost axis has no such jump, since its halo wraps around the end of the vector. */
static uint64_t axis_reach(const grid *shape, int axis, uint64_t stride)
{
    skl_axis along = shape->axes[axis];
    bool jumps = along.boundary == SKL_PERIODIC && along.radius > 0 && axis < shape->dims - 1;
    return stride * (jumps ? along.extent - 1 : min_of((uint64_t)along.radius, along.extent - 1));
}

/* How many elements before `index` may be read by the cells from `index` onwards. The axes' reaches
 * add up, except that steps along inner axes never leave the cell's row or plane, which starts
 * `index % stride` elements back. The grid is symmetric, so the same call with an index counted
 * from the end gives the reach forwards. */
static uint64_t reach_back(const grid *shape, uint64_t index)
{
    uint64_t reach = 0, stride = 1;
    for (int axis = 0; axis < shape->dims; axis++) {
        reach = min_of(reach, index % stride) + axis_reach(shape, axis, stride);
        stride *= shape->axes[axis].extent;
    }
    return shape->axes[shape->dims - 1].boundary == SKL_PERIODIC ? reach : min_of(reach, index);
}

/* How many cells from a cut onwards may read elements before the cut. The inner axes matter only
 * until the end of the outermost layer that the cut lies in. */
static uint64_t border_width(const grid *shape, uint64_t cut)
{
    uint64_t reach = 0, stride = 1;
    int outer = shape->dims - 1;
    for (int axis = 0; axis < outer; axis++) {
        reach += axis_reach(shape, axis, stride);
        stride *= shape->axes[axis].extent;
    }
    return min_of(reach, round_up(cut, stride) - cut) + axis_reach(shape, outer, stride);
}

halo halo_of(const grid *shape, range part)
{
    assert(part.end <= shape->length);
    uint64_t count = range_count(part), others = shape->length - count;
    if (count == 0 || others == 0)
        return (halo){0, 0, part};
    uint64_t from_end = shape->length - part.end;
    uint64_t back = reach_back(shape, part.first), forward = reach_back(shape, from_end);
    uint64_t low_border = back > 0 ? min_of(border_width(shape, part.first), count) : 0;
    uint64_t high_border =
        forward > 0 ? min_of(border_width(shape, from_end), count - low_border) : 0;
    uint64_t below = min_of(back, others), above = min_of(forward, others - below);
    return (halo){below, above, {part.first + low_border, part.end - high_border}};
}

void halo_ranges(const grid *shape, range part, range ranges[HALO_RANGES])
{
    halo needed = halo_of(shape, part);
    uint64_t before = min_of(needed.below, part.first);
    uint64_t after = min_of(needed.above, shape->length - part.end);
    /* The first and the last range are what wraps around the ends of the vector. */
    ranges[0] = (range){0, needed.above - after};
    ranges[1] = (range){part.first - before, part.first};
    ranges[2] = (range){part.end, part.end + after};
    ranges[3] = (range){shape->length - (needed.below - before), shape->length};
}
