#include "layout/halo.h"

/* How far, in elements, an axis can reach in either direction. An inner periodic axis jumps to
 * the far end of its line; the outermost one goes round the ends of the vector instead. */
static uint64_t axis_reach(const grid *shape, int axis, uint64_t stride)
{
    skl_axis along = shape->axes[axis];
    bool jumps = along.boundary == SKL_PERIODIC && along.radius > 0 && axis < shape->dims - 1;
    return stride * (jumps ? along.extent - 1 : min_of((uint64_t)along.radius, along.extent - 1));
}

/* How far before an element anything is read by it or by a later one. The inner axes never leave
 * the element's row or plane, so each step is bounded by its reach and by that. By symmetry, the
 * same call on an index counted from the end gives the reach forwards. */
static uint64_t reach_back(const grid *shape, uint64_t index)
{
    uint64_t reach = 0, stride = 1;
    for (int axis = 0; axis < shape->dims; axis++) {
        reach = min_of(reach, index % stride) + axis_reach(shape, axis, stride);
        stride *= shape->axes[axis].extent;
    }
    return shape->axes[shape->dims - 1].boundary == SKL_PERIODIC ? reach : min_of(reach, index);
}

/* How many elements from a cut onwards may read before it: all within the full reach or, if that
 * is less, up to the end of the last outermost layer that can. */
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
    uint64_t count = range_count(part), others = shape->length - count;
    if (count == 0 || others == 0)
        return (halo){0, 0, part};
    uint64_t from_end = shape->length - part.end;
    uint64_t back = reach_back(shape, part.first), forth = reach_back(shape, from_end);
    uint64_t low = back > 0 ? min_of(border_width(shape, part.first), count) : 0;
    uint64_t high = forth > 0 ? min_of(border_width(shape, from_end), count - low) : 0;
    uint64_t below = min_of(back, others);
    return (halo){below, min_of(forth, others - below), {part.first + low, part.end - high}};
}

void halo_ranges(const grid *shape, range part, range ranges[HALO_RANGES])
{
    halo needed = halo_of(shape, part);
    uint64_t before = min_of(needed.below, part.first);
    uint64_t after = min_of(needed.above, shape->length - part.end);
    ranges[0] = (range){0, needed.above - after};
    ranges[1] = (range){part.first - before, part.first};
    ranges[2] = (range){part.end, part.end + after};
    ranges[3] = (range){shape->length - (needed.below - before), shape->length};
}
