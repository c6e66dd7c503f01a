/* How the input that a range of output cells reads is found:
 *
 *  1. The range is split into a few boxes: the end of a row, whole rows, whole planes, and so on.
 *  2. Along each axis, the windows of a box cover one interval of input coordinates. It may stick
 *     out of the grid; the boundary rule maps it to one or two ranges inside.
 *  3. A layer is the cells with one coordinate on the outermost axis. In each layer that the box
 *     reads, all that it reads lies between the first and the last corner of those ranges.
 *  4. What the device holds is taken out, and the rest is joined into at most HALO_RANGES ranges.
 *
 * The result may hold elements that are not read, but never lacks one that is. */
#include "layout/scales.h"

#include <assert.h>
#include <string.h>

enum {
    MAX_BOXES = 2 * GRID_DIMS - 1,
    /* Up to so many outermost layers are listed one by one, which leaves out the gaps between. */
    LISTED_LAYERS = 3,
    /* A box has two runs of layers at most, and `held` may split one range of each. */
    MAX_RANGES = MAX_BOXES * 2 * (LISTED_LAYERS + 1),
    INTERIOR_STEP = 256, /* the ends of an interior are multiples of it, which suits any packet */
    INTERIOR_TRIES = 8
};

static int64_t modulo(int64_t value, int64_t by)
{
    return (value % by + by) % by;
}

static int64_t centre_of(skl_scale scale, uint64_t cell)
{
    int64_t scaled = (int64_t)cell * scale.step + scale.offset;
    return (scaled - modulo(scaled, scale.repeat)) / scale.repeat;
}

axis_interval scaled_reach(const scaled_grid *shape, int axis, range cells)
{
    assert(!range_is_empty(cells));
    skl_scale scale = shape->scales[axis];
    int64_t first = centre_of(scale, cells.first), last = centre_of(scale, cells.end - 1);
    int radius = shape->input.axes[axis].radius;
    return scale.step < 0 ? (axis_interval){last - radius, first + radius}
                          : (axis_interval){first - radius, last + radius};
}

/* The centres rise or fall steadily with the output's coordinate. This bisects for the number of
 * leading cells whose centres are below the limit or, if they fall, not below it. */
static uint64_t cells_before(skl_scale scale, int64_t limit)
{
    range left = {0, scale.extent};
    while (!range_is_empty(left)) {
        uint64_t middle = left.first + range_count(left) / 2;
        if ((centre_of(scale, middle) < limit) == (scale.step >= 0))
            left.first = middle + 1;
        else
            left.end = middle;
    }
    return left.first;
}

range scaled_boundary_free_cells(const scaled_grid *shape, int axis)
{
    skl_scale scale = shape->scales[axis];
    skl_axis along = shape->input.axes[axis];
    uint64_t low = cells_before(scale, along.radius);
    uint64_t high = cells_before(scale, (int64_t)along.extent - along.radius);
    return scale.step < 0 ? (range){high, max_of(low, high)} : (range){low, max_of(low, high)};
}

/* ---- The boundary rules ---- */

static uint64_t clamped(int64_t coordinate, uint64_t last)
{
    return coordinate < 0 ? 0 : min_of((uint64_t)coordinate, last);
}

/* Under both mirror rules, the mapped coordinate rises from 0 to the last cell and falls back, once
 * in each period. So the image of an interval spans the images of its two ends, and extends to an
 * edge of the grid if the interval passes a turning point there. */
static range apply_mirrors(skl_axis along, axis_interval reach)
{
    uint64_t last = along.extent - 1, repeats_edge = along.boundary == SKL_MIRROR;
    uint64_t period = 2 * (last + repeats_edge), length = (uint64_t)(reach.high - reach.low);
    if (length >= period)
        return (range){0, along.extent};
    uint64_t from = (uint64_t)modulo(reach.low, (int64_t)period), to = from + length;
    uint64_t one = min_of(from, period - repeats_edge - from);
    uint64_t other = min_of(to % period, period - repeats_edge - to % period);
    bool turns_high = (from <= last && to >= last) || to >= period + last;
    return (range){to >= period ? 0 : min_of(one, other),
                   (turns_high ? last : max_of(one, other)) + 1};
}

/* Maps an interval into the grid by the axis's boundary rule, as two ascending ranges. image[0] is
 * empty unless a periodic interval wraps around. If image[1] is empty, nothing is read. */
static void apply_boundary(skl_axis along, axis_interval reach, range image[2])
{
    uint64_t extent = along.extent, length = (uint64_t)(reach.high - reach.low) + 1;
    image[0] = (range){0, 0};
    if (along.boundary == SKL_CONSTANT) {
        image[1] = (range){clamped(reach.low, extent), clamped(reach.high + 1, extent)};
    } else if (along.boundary == SKL_CLAMP) {
        image[1] = (range){clamped(reach.low, extent - 1), clamped(reach.high, extent - 1) + 1};
    } else if (along.boundary == SKL_PERIODIC) {
        uint64_t from = length >= extent ? 0 : (uint64_t)modulo(reach.low, (int64_t)extent);
        uint64_t end = from + min_of(length, extent);
        image[1] = (range){from, min_of(end, extent)};
        image[0].end = end - image[1].end;
    } else {
        image[1] = apply_mirrors(along, reach);
    }
}

/* ---- The ranges that a device lacks ---- */

typedef struct {
    range held;
    size_t count;
    range items[MAX_RANGES]; /* ascending by their starts; they may overlap */
} range_list;

static void insert(range_list *list, range added)
{
    if (range_is_empty(added))
        return;
    assert(list->count < MAX_RANGES);
    size_t at = list->count++;
    for (; at > 0 && list->items[at - 1].first > added.first; at--)
        list->items[at] = list->items[at - 1];
    list->items[at] = added;
}

static void add_unless_held(range_list *list, range added)
{
    insert(list, (range){added.first, min_of(added.end, list->held.first)});
    insert(list, (range){max_of(added.first, list->held.end), added.end});
}

/* Adds what the cells of a box read. `in_layer` is the span of that within one layer. */
static void add_box(const scaled_grid *shape, const range box[GRID_DIMS], range_list *list)
{
    int outer = shape->input.dims - 1;
    range image[2], in_layer = {0, 1};
    uint64_t stride = 1;
    for (int axis = 0;; axis++) {
        apply_boundary(shape->input.axes[axis], scaled_reach(shape, axis, box[axis]), image);
        if (range_is_empty(image[1]))
            return;
        if (axis == outer)
            break;
        in_layer.first += stride * (range_is_empty(image[0]) ? image[1].first : 0);
        in_layer.end += stride * (image[1].end - 1);
        stride *= shape->input.axes[axis].extent;
    }
    for (const range *layers = image; layers != image + 2; layers++) {
        uint64_t together = range_count(*layers) > LISTED_LAYERS ? range_count(*layers) : 1;
        for (uint64_t layer = layers->first; layer < layers->end; layer += together)
            add_unless_held(list, (range){layer * stride + in_layer.first,
                                          (layer + together - 1) * stride + in_layer.end});
    }
}

/* Takes the largest box from the start of `rest`: part of a row, whole rows, or whole planes. */
static void take_box(const scaled_grid *shape, range *rest, range box[GRID_DIMS])
{
    uint64_t stride = 1, taken = 0;
    for (int axis = 0; axis < shape->input.dims; axis++) {
        uint64_t extent = shape->scales[axis].extent, at = rest->first / stride % extent;
        /* The box can extend along this axis only if it spans all the inner ones. */
        bool grows = axis == 0 || taken == stride;
        uint64_t count = grows ? min_of(extent - at, range_count(*rest) / stride) : 1;
        box[axis] = (range){at, at + count};
        taken = grows ? count * stride : taken;
        stride *= extent;
    }
    rest->first += taken;
}

static void list_lacking(const scaled_grid *shape, range cells, range held, range_list *list)
{
    list->held = held;
    list->count = 0;
    for (range box[GRID_DIMS]; !range_is_empty(cells);) {
        take_box(shape, &cells, box);
        add_box(shape, box, list);
    }
}

static void join_with_next(range_list *list, size_t at)
{
    range *items = list->items;
    items[at].end = max_of(items[at].end, items[at + 1].end);
    list->count--;
    memmove(&items[at + 1], &items[at + 2], (list->count - at - 1) * sizeof *items);
}

/* The length of the gap after a range. A gap that has held elements must never be closed, so it
 * counts as infinite. */
static uint64_t gap_after(const range_list *list, size_t at)
{
    range gap = {list->items[at].end, list->items[at + 1].first};
    return range_is_empty(range_overlap(gap, list->held)) ? range_count(gap) : UINT64_MAX;
}

void scaled_halo_ranges(const scaled_grid *shape, range cells, range held,
                        range ranges[HALO_RANGES])
{
    range_list list;
    list_lacking(shape, cells, held, &list);
    for (size_t at = 0; at + 1 < list.count;)
        if (list.items[at + 1].first <= list.items[at].end)
            join_with_next(&list, at);
        else
            at++;
    /* A kernel takes only HALO_RANGES ranges. Closing the shortest gaps sends the fewest elements
     * that nobody reads. */
    while (list.count > HALO_RANGES) {
        size_t shortest = 0;
        for (size_t at = 1; at + 1 < list.count; at++)
            shortest = gap_after(&list, at) < gap_after(&list, shortest) ? at : shortest;
        join_with_next(&list, shortest);
    }
    for (size_t at = 0; at < HALO_RANGES; at++)
        ranges[at] = at < list.count ? list.items[at] : (range){0, 0};
}

/* ---- The interior, which is searched in steps of INTERIOR_STEP cells ---- */

static range cells_of_steps(range cells, uint64_t first, uint64_t end)
{
    return range_overlap(cells, (range){first * INTERIOR_STEP, end * INTERIOR_STEP});
}

static bool reads_only(const scaled_grid *shape, range cells, range held)
{
    range_list list;
    list_lacking(shape, cells, held, &list);
    return list.count == 0;
}

/* Step `seed` reads only held elements. Returns the farthest step, towards `beyond` but short of
 * it, such that all steps from the seed to there do so too. */
static uint64_t farthest_step(const scaled_grid *shape, range cells, range held, int64_t seed,
                              int64_t beyond)
{
    int64_t reached = seed;
    while (beyond - reached > 1 || reached - beyond > 1) {
        int64_t middle = reached + (beyond - reached) / 2;
        range tried = cells_of_steps(cells, min_of((uint64_t)seed, (uint64_t)middle),
                                     max_of((uint64_t)seed, (uint64_t)middle) + 1);
        if (reads_only(shape, tried, held))
            reached = middle;
        else
            beyond = middle;
    }
    return (uint64_t)reached;
}

/* Tries a few evenly spaced steps, the middle one first, and grows the interior both ways from the
 * first that reads only held elements. An interior that they all miss is not worth a launch. */
range scaled_interior(const scaled_grid *shape, range cells, range held)
{
    if (reads_only(shape, cells, held))
        return cells;
    range steps = {cells.first / INTERIOR_STEP, divide_up(cells.end, INTERIOR_STEP)};
    for (uint64_t sample = 0; sample < INTERIOR_TRIES; sample++) {
        uint64_t fraction = (sample + INTERIOR_TRIES / 2) % INTERIOR_TRIES;
        uint64_t seed = steps.first + range_count(steps) * fraction / INTERIOR_TRIES;
        if (reads_only(shape, cells_of_steps(cells, seed, seed + 1), held))
            return cells_of_steps(
                cells, farthest_step(shape, cells, held, (int64_t)seed, (int64_t)steps.first - 1),
                farthest_step(shape, cells, held, (int64_t)seed, (int64_t)steps.end) + 1);
    }
    return (range){cells.first, cells.first};
}
