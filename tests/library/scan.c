/* Exclusive and inclusive scan. */
#include <math.h>

#include "fixtures.h"

TEST_EACH(scan_keeps_order_at_every_length, LAYOUTS)
{
    skl_function *op = compose_operator();
    for (size_t i = 0; i < TILE_LENGTHS; i++) {
        size_t mark = test_mark();
        uint64_t length = tile_length(i);
        uint32_t *maps = random_maps(length);
        skl_vector *x = make_vector(UINT, length, row, maps);
        skl_vector *out = make_vector(UINT, length, (layout)(i % LAYOUTS), NULL);
        test_note("inclusive");
        EXPECT_OK(skl_scan_inclusive(op, x, NULL, out));
        EXPECT_CONTENTS(out, scanned(maps, length, true), UINT);
        test_note("exclusive, in place");
        EXPECT_OK(skl_scan(op, x, NULL, x));
        EXPECT_CONTENTS(x, scanned(maps, length, false), UINT);
        test_unwind(mark);
    }
}

TEST_EACH(scan_joins_only_adjacent_intervals, BLOCK_LAYOUTS)
{
    skl_function *join = join_operator();
    for (size_t i = 0; i < TILE_LENGTHS; i++) {
        size_t mark = test_mark();
        uint64_t length = tile_length(i);
        interval *intervals = unit_intervals(length);
        skl_vector *x = make_vector(interval_type(), length, row, intervals);
        EXPECT_OK(skl_scan_inclusive(join, x, NULL, x));
        for (uint64_t j = 0; j < length; j++)
            intervals[j].first = 0;
        EXPECT_CONTENTS(x, intervals, interval_type());
        test_unwind(mark);
    }
}

static skl_function *long_sum_operator(void)
{
    return make_operator("long sum(long x, long y) { return x + y; }", "0");
}

TEST(exclusive_scan_in_place_of_1_2_3)
{
    skl_vector *x = make_vector(LONG, 3, EVEN, (int64_t[]){1, 2, 3});
    EXPECT_OK(skl_scan(long_sum_operator(), x, NULL, x));
    EXPECT_CONTENTS(x, ((int64_t[]){0, 1, 3}), LONG);
}

TEST(inclusive_scan_of_six_ones_counts_to_six)
{
    skl_vector *x = make_vector(LONG, 6, EVEN, NULL);
    EXPECT_OK(skl_vector_fill(x, &(int64_t){1}, 8));
    EXPECT_OK(skl_scan_inclusive(long_sum_operator(), x, NULL, x));
    EXPECT_CONTENTS(x, ((int64_t[]){1, 2, 3, 4, 5, 6}), LONG);
}

TEST(scan_reaches_the_largest_long)
{
    skl_vector *x = make_vector(LONG, 3, EVEN, (int64_t[]){INT64_MAX - 1, 1, 0});
    EXPECT_OK(skl_scan(long_sum_operator(), x, NULL, x));
    EXPECT_CONTENTS(x, ((int64_t[]){0, INT64_MAX - 1, INT64_MAX}), LONG);
}

TEST(float_scan_is_accurate_and_repeats_its_bits)
{
    enum { LENGTH = 600011 };
    float *data = random_floats(LENGTH);
    skl_function *sum = float_sum_operator();
    skl_vector *x = make_vector(FLOAT, LENGTH, RAGGED, data);
    skl_vector *out = make_vector(FLOAT, LENGTH, EVEN, NULL);
    EXPECT_OK(skl_scan_inclusive(sum, x, NULL, out));
    float *first = contents(out, FLOAT);
    double exact = 0;
    double scale = 0;
    for (size_t i = 0; i < LENGTH; i++) {
        exact += data[i];
        scale += fabsf(data[i]);
        EXPECT(fabs(first[i] - exact) <= 1e-6 * scale, "%zu is %g, not %g", i, first[i], exact);
    }
    for (int run = 0; run < 5; run++) {
        EXPECT_OK(skl_scan_inclusive(sum, x, NULL, out));
        EXPECT_CONTENTS(out, first, FLOAT);
    }
}

TEST(scan_takes_256_byte_elements)
{
    enum { LENGTH = 2003 };
    wide *data = random_wides(LENGTH);
    skl_vector *x = make_vector(wide_type(), LENGTH, RAGGED, data);
    EXPECT_OK(skl_scan_inclusive(wide_operator(), x, NULL, x));
    EXPECT_CONTENTS(x, wides_scanned(data, LENGTH), wide_type());
}

TEST(scan_takes_3_byte_elements)
{
    element type = colour_type();
    skl_function *op =
        make_operator("colour f(colour a, colour b) { return (colour)"
                      "{a.red + b.red, a.green ^ b.green, b.blue ? b.blue : a.blue}; }",
                      "(colour){0, 0, 0}");
    colour *data = random_elements(type, SEVERAL_TILES);
    skl_vector *x = make_vector(type, SEVERAL_TILES, RAGGED, data);
    EXPECT_OK(skl_scan_inclusive(op, x, NULL, x));
    for (size_t i = 1; i < SEVERAL_TILES; i++) {
        data[i].red = (uint8_t)(data[i].red + data[i - 1].red);
        data[i].green ^= data[i - 1].green;
        data[i].blue = data[i].blue ? data[i].blue : data[i - 1].blue;
    }
    EXPECT_CONTENTS(x, data, type);
}

TEST_EACH(scan_obeys_a_small_work_group, 2)
{
    size_t group = row ? 24 : 1;
    if (device_limit("work_group") < group)
        SKIP("the devices' work-groups are too small");
    skl_function *op = compose_operator();
    uint32_t *maps = random_maps(SEVERAL_TILES);
    skl_vector *x = make_vector(UINT, SEVERAL_TILES, RAGGED, maps);
    EXPECT_OK(skl_function_set_work_group(op, group));
    EXPECT_OK(skl_scan(op, x, NULL, x));
    EXPECT_CONTENTS(x, scanned(maps, SEVERAL_TILES, false), UINT);
}

TEST(bad_scans_are_refused)
{
    skl_function *add = add_operator();
    skl_vector *x = make_vector(UINT, 10, EVEN, counting(10));
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_scan(add, x, NULL, make_vector(UINT, 9, EVEN, NULL)), "9");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_scan(add, x, NULL, NULL), "");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_scan(add, x, NULL, make_vector(INT, 10, EVEN, NULL)), "int");
    EXPECT_REFUSED(skl_scan_inclusive(blend_function(), x, NULL, x), "operator");
    EXPECT_CONTENTS(x, counting(10), UINT);
}
