/* The halos and interiors of random grids, against a list of every element that is read. */
#include "layout/scales.h"
#include "stencil_fixtures.h"

static range random_range(uint64_t length)
{
    uint64_t first = random_below(4) ? random_below(length + 1) : 0;
    return (range){first, random_below(4) ? first + random_below(length - first + 1) : length};
}

static bool holds(range of, uint64_t index)
{
    return index >= of.first && index < of.end;
}

static scaled_grid shape_of(const grid_case *of)
{
    scaled_grid shape = {.input = {.dims = of->dims, .length = input_length(of)}};
    for (int axis = 0; axis < GRID_DIMS; axis++) {
        shape.input.axes[axis] = axis < of->dims ? of->axes[axis] : (skl_axis){1, 0, SKL_CLAMP};
        shape.scales[axis] = axis < of->dims ? of->scales[axis] : (skl_scale){1, 1, 0, 1};
    }
    return shape;
}

/* Marks the elements that the cells read and `held` lacks. No cell of the interior may read one. */
static bool *find_lacking(const grid_case *of, range cells, range held, range interior)
{
    bool *lacks = test_allocate(input_length(of), sizeof *lacks);
    const skl_axis *axes = of->axes;
    for (uint64_t cell = cells.first; cell < cells.end; cell++)
        for (int dz = -axes[2].radius; dz <= axes[2].radius; dz++)
            for (int dy = -axes[1].radius; dy <= axes[1].radius; dy++)
                for (int dx = -axes[0].radius; dx <= axes[0].radius; dx++) {
                    int64_t read = neighbour_of(of, cell, (const int[]){dx, dy, dz});
                    if (read < 0 || holds(held, (uint64_t)read))
                        continue;
                    lacks[read] = true;
                    EXPECT(!holds(interior, cell), "cell %" PRIu64 " is not interior", cell);
                }
    return lacks;
}

static void expect_halo(const grid_case *of, const range ranges[HALO_RANGES], range held,
                        const bool *lacks)
{
    uint64_t end = 0, length = input_length(of);
    for (const range *next = ranges; next != ranges + HALO_RANGES; next++) {
        if (range_is_empty(*next))
            continue;
        ck_assert(next->first >= end && next->end <= length);
        ck_assert(range_is_empty(range_overlap(*next, held)));
        for (uint64_t i = end; i < next->first; i++)
            EXPECT(!lacks[i], "element %" PRIu64 " is in no range", i);
        end = next->end;
    }
    for (uint64_t i = end; i < length; i++)
        EXPECT(!lacks[i], "element %" PRIu64 " is in no range", i);
}

TEST_EACH(halo_holds_all_that_is_read_and_the_interior_reads_none_of_it, 2)
{
    for (int trial = 0; trial < (is_thorough() ? 10000 : 300); trial++) {
        size_t mark = test_mark();
        test_note("trial %d", trial);
        grid_case drawn = random_grid_case(row);
        scaled_grid shape = shape_of(&drawn);
        range cells = random_range(output_length(&drawn)), ranges[HALO_RANGES];
        range held = row ? random_range(input_length(&drawn)) : cells;
        range interior =
            row ? scaled_interior(&shape, cells, held) : halo_of(&shape.input, cells).interior;
        if (row)
            scaled_halo_ranges(&shape, cells, held, ranges);
        else
            halo_ranges(&shape.input, cells, ranges);
        ck_assert(cells.first <= interior.first && interior.first <= interior.end &&
                  interior.end <= cells.end);
        expect_halo(&drawn, ranges, held, find_lacking(&drawn, cells, held, interior));
        test_unwind(mark);
    }
}

/* Along one axis, windows that touch leave no gaps, so the halo is exact. */
TEST(halo_of_a_line_holds_nothing_else)
{
    for (int trial = 0; trial < 20000; trial++) {
        size_t mark = test_mark();
        test_note("trial %d", trial);
        grid_case line = {.dims = 1};
        line.axes[0].extent = 1 + random_below(12);
        line.axes[0].radius = 1 + (int)random_below(3);
        line.axes[0].boundary = (skl_boundary)random_below(SKL_REFLECT + 1);
        line.scales[0].extent = 1 + random_below(8);
        line.scales[0].step = (int)random_below(7) - 3;
        line.scales[0].offset = (int)random_below(60) - 30;
        line.scales[0].repeat = 1 + (int)random_below(3);
        scaled_grid shape = shape_of(&line);
        range cells = random_range(output_length(&line)), held = random_range(input_length(&line));
        range ranges[HALO_RANGES];
        scaled_halo_ranges(&shape, cells, held, ranges);
        const bool *lacks = find_lacking(&line, cells, held, (range){0, 0});
        expect_halo(&line, ranges, held, lacks);
        for (const range *next = ranges; next != ranges + HALO_RANGES; next++)
            for (uint64_t i = next->first; i < next->end; i++)
                EXPECT(lacks[i], "element %" PRIu64 " is not read", i);
        test_unwind(mark);
    }
}

/* 64 planes of 32 x 32 are halved; the device holds planes 16 to 47 and computes planes 8 to 23. */
TEST(interior_is_all_but_the_planes_at_the_cuts)
{
    const skl_axis side = {32, 1, SKL_PERIODIC};
    const grid_case cube = {3,
                            {side, side, {64, 1, SKL_PERIODIC}},
                            {{16, 2, 0, 1}, {16, 2, 0, 1}, {32, 2, 0, 1}},
                            false};
    const uint64_t fine = 1024, coarse = 256;
    scaled_grid shape = shape_of(&cube);
    range interior =
        scaled_interior(&shape, (range){8 * coarse, 24 * coarse}, (range){16 * fine, 48 * fine});
    ck_assert_uint_eq(interior.first, 9 * coarse);
    ck_assert_uint_eq(interior.end, 24 * coarse);
}
