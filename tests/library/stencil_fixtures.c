#include "stencil_fixtures.h"

#include <math.h>
#include <stdlib.h>

enum { OUTSIDE = 77 };

static bool resamples(const grid_case *of)
{
    return of->scales[0].repeat != 0;
}

static int64_t output_extent(const grid_case *of, int axis)
{
    return axis >= of->dims
               ? 1
               : (int64_t)(resamples(of) ? of->scales[axis].extent : of->axes[axis].extent);
}

uint64_t input_length(const grid_case *of)
{
    uint64_t length = 1;
    for (int axis = 0; axis < of->dims; axis++)
        length *= of->axes[axis].extent;
    return length;
}

uint64_t output_length(const grid_case *of)
{
    return (uint64_t)(output_extent(of, 0) * output_extent(of, 1) * output_extent(of, 2));
}

/* Steps through the offsets that the function reads, from those before the first. */
static bool next_offsets(const grid_case *of, int offsets[3])
{
    for (;;) {
        int axis = 0, moved = 0, lowest = 0;
        for (; axis < 3 && offsets[axis] == of->axes[axis].radius; axis++)
            offsets[axis] = -of->axes[axis].radius;
        if (axis == 3)
            return false;
        offsets[axis]++;
        for (axis = 0; axis < 3; axis++) {
            moved += offsets[axis] != 0;
            lowest += offsets[axis] == (axis == 1 ? 1 : -1) * of->axes[axis].radius;
        }
        bool is_last = offsets[0] + offsets[1] + offsets[2] ==
                       of->axes[0].radius + of->axes[1].radius + of->axes[2].radius;
        if (!of->unrolled || moved <= 1 || lowest == 3 || is_last)
            return true;
    }
}

#define FOR_EACH_OFFSETS(at, of)                                                                 \
    for (int(at)[3] = {-(of)->axes[0].radius - 1, -(of)->axes[1].radius, -(of)->axes[2].radius}; \
         next_offsets(of, at);)

skl_function *two_windows_function(const grid_case *of)
{
    const char *taps =
        "for (int dz = -rz; dz <= rz; dz++) for (int dy = -ry; dy <= ry; dy++)\n"
        "    for (int dx = -rx; dx <= rx; dx++)\n"
        "        hash = mixed(hash, skl_at(w, dx, dy, dz), skl_at(c, dx, dy, dz));\n";
    if (of->unrolled) {
        taps = "";
        FOR_EACH_OFFSETS(at, of)
        {
            const char *list = test_format("%d", at[0]);
            for (int axis = 1; axis < of->dims; axis++)
                list = test_format("%s, %d", list, at[axis]);
            taps = test_format("%shash = mixed(hash, skl_at(w, %s), skl_at(c, %s));\n", taps, list,
                               list);
        }
    }
    colour_type();
    return make_function(test_format(
        "uint mixed(uint hash, uint x, colour c) { return 31 * hash + x + 5 * c.red + c.blue; }\n"
        "uint f(skl_window w, skl_window(colour) c, uint hash, int rx, int ry, int rz)\n"
        "{\n"
        "hash += skl_position(w, 0) + 1000 * skl_position(c, 1) + 1000000 * skl_position(w, 2);\n"
        "%sreturn hash;\n"
        "}\n",
        taps));
}

skl_status hash_two_windows(skl_function *f, const grid_case *of, skl_vector *x,
                            skl_vector *colours, skl_vector *each, skl_vector *out)
{
    const skl_axis *axes = of->axes;
    const skl_arg *args = SKL_ARGS(skl_around(colours), skl_each(each), skl_int(axes[0].radius),
                                   skl_int(axes[1].radius), skl_int(axes[2].radius));
    return resamples(of) ? skl_resample(f, x, of->dims, axes, of->scales, "77", args, out)
                         : skl_stencil(f, x, of->dims, axes, "77", args, out);
}

/* Applies the boundary rule until the coordinate is inside; -1 for the constant. */
static int64_t brought_inside(skl_axis axis, int64_t at)
{
    int64_t last = (int64_t)axis.extent - 1;
    while (at < 0 || at > last)
        switch (axis.boundary) {
        case SKL_CONSTANT:
            return -1;
        case SKL_CLAMP:
            return at < 0 ? 0 : last;
        case SKL_PERIODIC:
            at += at < 0 ? last + 1 : -last - 1;
            break;
        case SKL_MIRROR:
            at = at < 0 ? -at - 1 : last - (at - last - 1);
            break;
        case SKL_REFLECT:
            at = last == 0 ? 0 : at < 0 ? -at : last - (at - last);
        }
    return at;
}

static int64_t coordinate_of(const grid_case *of, uint64_t cell, int axis)
{
    for (int inner = 0; inner < axis; inner++)
        cell /= (uint64_t)output_extent(of, inner);
    return (int64_t)cell % output_extent(of, axis);
}

int64_t neighbour_of(const grid_case *of, uint64_t cell, const int offsets[3])
{
    int64_t index = 0;
    for (int axis = of->dims - 1; axis >= 0; axis--) {
        skl_scale scale = of->scales[axis];
        int64_t centre = coordinate_of(of, cell, axis);
        if (resamples(of))
            centre = (int64_t)floor(((double)centre * scale.step + scale.offset) / scale.repeat);
        int64_t at = brought_inside(of->axes[axis], centre + offsets[axis]);
        if (at < 0)
            return -1;
        index = index * (int64_t)of->axes[axis].extent + at;
    }
    return index;
}

uint32_t *two_window_hashes(const grid_case *of, const uint32_t *x, const colour *colours,
                            const uint32_t *each)
{
    uint32_t *out = test_allocate(output_length(of), sizeof *out);
    for (uint64_t i = 0; i < output_length(of); i++) {
        out[i] = each[i] + (uint32_t)(coordinate_of(of, i, 0) + 1000 * coordinate_of(of, i, 1) +
                                      1000000 * coordinate_of(of, i, 2));
        FOR_EACH_OFFSETS(at, of)
        {
            int64_t k = neighbour_of(of, i, at);
            out[i] = 31 * out[i] + (k < 0 ? OUTSIDE : x[k] + 5U * colours[k].red + colours[k].blue);
        }
    }
    return out;
}

void expect_two_windows(const grid_case *of, layout x, layout colours, layout each, layout out)
{
    size_t mark = test_mark();
    const char *axes = "";
    for (int axis = 0; axis < of->dims; axis++) {
        skl_axis along = of->axes[axis];
        skl_scale to = of->scales[axis];
        axes =
            test_format("%s {%" PRIu64 ", %d, %d} to {%" PRIu64 ", %d, %d, %d}", axes, along.extent,
                        along.radius, along.boundary, to.extent, to.step, to.offset, to.repeat);
    }
    test_note("layouts %d %d %d %d, unrolled %d,%s", x, colours, each, out, of->unrolled, axes);
    uint64_t length = input_length(of), cells = output_length(of);
    uint32_t *xs = random_elements(UINT, length), *eaches = random_elements(UINT, cells);
    colour *shades = random_elements(colour_type(), length);
    skl_vector *inputs[3];
    inputs[0] = make_vector(UINT, length, x, xs);
    inputs[1] = make_vector(colour_type(), length, colours, shades);
    inputs[2] = make_vector(UINT, cells, each, eaches);
    skl_vector *result = make_vector(UINT, cells, out, NULL);
    bool keeps_cuts = resamples(of) && out < BLOCK_LAYOUTS;
    const uint64_t *before = keeps_cuts ? cuts_of(result) : NULL;
    EXPECT_OK(
        hash_two_windows(two_windows_function(of), of, inputs[0], inputs[1], inputs[2], result));
    ck_assert(!keeps_cuts || same_cuts(before, cuts_of(result)));
    EXPECT_CONTENTS(result, two_window_hashes(of, xs, shades, eaches), UINT);
    test_unwind(mark);
}

bool is_thorough(void)
{
    const char *value = getenv("SKELTER_TEST_THOROUGH");
    return value && *value;
}

grid_case random_grid_case(bool resamples)
{
    grid_case made = {.dims = 1 + (int)random_below(3), .unrolled = random_below(3) > 0};
    uint64_t longest = made.dims == 1 ? 9000 : made.dims == 2 ? 130 : 36;
    for (int axis = 0; axis < made.dims; axis++) {
        uint64_t extents[2];
        for (int i = 0; i < 2; i++) {
            extents[i] = 1 + random_below(random_below(5) ? longest : 3);
            extents[i] += random_below(2) ? -extents[i] % 4 : 0;
        }
        made.axes[axis].extent = extents[0];
        made.axes[axis].radius = (int)random_below(3);
        made.axes[axis].boundary = (skl_boundary)random_below(SKL_REFLECT + 1);
        if (!resamples)
            continue;
        bool is_small = random_below(5) > 0;
        made.scales[axis].extent = extents[1];
        made.scales[axis].step = (int)random_below(is_small ? 5 : 40) - (is_small ? 1 : 10);
        made.scales[axis].offset = (int)random_below(is_small ? 7 : 200) - (is_small ? 3 : 100);
        made.scales[axis].repeat = 1 + (int)random_below(is_small ? 4 : 30);
    }
    return made;
}
