/* Reduce. */
#include <math.h>

#include "fixtures.h"

TEST_EACH(reduce_keeps_order_at_every_length, LAYOUTS)
{
    skl_function *op = compose_operator();
    for (size_t i = 0; i < TILE_LENGTHS; i++) {
        size_t mark = test_mark();
        uint64_t length = tile_length(i);
        uint32_t *maps = random_maps(length);
        uint32_t total = 0;
        test_note("length %" PRIu64, length);
        EXPECT_OK(skl_reduce(op, make_vector(UINT, length, row, maps), NULL, 4, &total));
        EXPECT_SAME(&total, &(uint32_t){composed(maps, length)}, 1, UINT);
        test_unwind(mark);
    }
}

TEST_EACH(reduce_joins_only_adjacent_intervals, BLOCK_LAYOUTS)
{
    skl_function *join = join_operator();
    for (size_t i = 0; i < TILE_LENGTHS; i++) {
        size_t mark = test_mark();
        uint64_t length = tile_length(i);
        skl_vector *x = make_vector(interval_type(), length, row, unit_intervals(length));
        interval whole = {7, 7};
        interval expected = {length ? 0 : -1, (int32_t)length - 1};
        test_note("length %" PRIu64, length);
        EXPECT_OK(skl_reduce(join, x, NULL, sizeof whole, &whole));
        EXPECT_SAME(&whole, &expected, 1, interval_type());
        test_unwind(mark);
    }
}

TEST(reduce_of_5_and_7_is_12)
{
    uint32_t sum = 0;
    skl_vector *x = make_vector(UINT, 2, EVEN, (uint32_t[]){5, 7});
    EXPECT_OK(skl_reduce(add_operator(), x, NULL, sizeof sum, &sum));
    ck_assert_uint_eq(sum, 12);
}

TEST(minimum_of_eights_with_identity_9_is_8)
{
    uint8_t least = 8;
    skl_function *op = make_operator("uchar least(uchar x, uchar y) { return min(x, y); }", "9");
    skl_vector *x = make_vector(UCHAR, 1000, RAGGED, NULL);
    EXPECT_OK(skl_vector_fill(x, &least, 1));
    EXPECT_OK(skl_reduce(op, x, NULL, 1, &least));
    ck_assert_uint_eq(least, 8);
    EXPECT_OK(skl_reduce(op, make_vector(UCHAR, 0, EVEN, NULL), NULL, 1, &least));
    ck_assert_uint_eq(least, 9);
}

/* One binary tree over the indices; a node without a sibling passes up unchanged. */
static float tree_sum(const float *x, uint64_t length)
{
    uint64_t left = 1;
    while (2 * left < length)
        left *= 2;
    return length == 1 ? x[0] : tree_sum(x, left) + tree_sum(x + left, length - left);
}

TEST_EACH(float_sum_has_the_same_bits_for_any_cuts_and_work_groups, LAYOUTS)
{
    skl_function *sum = float_sum_operator();
    const size_t groups[LAYOUTS] = {[LAST_RANK] = 1, [SCATTERED] = 64, [SINGLE] = 24};
    if (groups[row] <= device_limit("work_group"))
        EXPECT_OK(skl_function_set_work_group(sum, groups[row]));
    for (size_t i = 1; i < TILE_LENGTHS; i++) {
        size_t mark = test_mark();
        uint64_t length = tile_length(i);
        float *x = random_floats(length);
        float total = 0;
        test_note("length %" PRIu64, length);
        EXPECT_OK(skl_reduce(sum, make_vector(FLOAT, length, row, x), NULL, 4, &total));
        EXPECT_SAME(&total, &(float){tree_sum(x, length)}, 1, FLOAT);
        test_unwind(mark);
    }
}

TEST(sum_of_negative_zeros_keeps_its_sign)
{
    const uint64_t lengths[] = {1, 3, 1001, SEVERAL_TILES};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        float total = -0.0F;
        skl_vector *x = make_vector(FLOAT, lengths[i], RAGGED, NULL);
        EXPECT_OK(skl_vector_fill(x, &total, sizeof total));
        EXPECT_OK(skl_reduce(float_sum_operator(), x, NULL, sizeof total, &total));
        EXPECT(total == 0 && signbit(total), "the sum of %" PRIu64 " is %g", lengths[i], total);
    }
}

TEST_EACH(dot_product_through_a_view_is_not_contracted, LAYOUTS)
{
    float *a = random_floats(SEVERAL_TILES);
    float *b = random_floats(SEVERAL_TILES);
    float dot = 0;
    skl_vector *products =
        make_zip_view(make_function("float mult(float x, float y) { return x * y; }"),
                      make_vector(FLOAT, SEVERAL_TILES, row, a),
                      make_vector(FLOAT, SEVERAL_TILES, (row + 1) % LAYOUTS, b), NULL);
    EXPECT_OK(skl_reduce(float_sum_operator(), products, NULL, sizeof dot, &dot));
    for (size_t i = 0; i < SEVERAL_TILES; i++)
        a[i] *= b[i];
    EXPECT_SAME(&dot, &(float){tree_sum(a, SEVERAL_TILES)}, 1, FLOAT);
}

TEST(reduce_takes_256_byte_elements)
{
    enum { LENGTH = 2003 };
    wide *x = random_wides(LENGTH);
    wide total;
    EXPECT_OK(skl_reduce(wide_operator(), make_vector(wide_type(), LENGTH, RAGGED, x), NULL,
                         sizeof total, &total));
    EXPECT_SAME(&total, &wides_scanned(x, LENGTH)[LENGTH - 1], 1, wide_type());
}

TEST(reduce_into_feeds_a_later_skeleton)
{
    const uint64_t lengths[] = {SEVERAL_TILES, 0, 1};
    skl_function *first =
        make_function("uint first(uint x, __global const uint *s) { return *s; }");
    skl_vector *scalar = make_vector(UINT, 1, COPIED, NULL);
    skl_vector *out = make_vector(UINT, 100, EVEN, NULL);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        uint32_t *maps = random_maps(lengths[i]);
        uint32_t expected = composed(maps, lengths[i]);
        skl_vector *x = make_vector(UINT, lengths[i], RAGGED, maps);
        EXPECT_OK(skl_reduce_into(compose_operator(), x, NULL, scalar));
        EXPECT_OK(skl_map(first, out, SKL_ARGS(skl_whole(scalar)), out));
        uint32_t *found = contents(out, UINT);
        for (size_t j = 0; j < 100; j++)
            EXPECT_SAME(&found[j], &expected, 1, UINT);
        EXPECT_CONTENTS(scalar, &expected, UINT);
    }
}

TEST(bad_reductions_are_refused_and_set_nothing)
{
    skl_function *add = add_operator();
    skl_vector *x = make_vector(UINT, 10, EVEN, NULL);
    uint64_t result = 77;
    EXPECT_ERROR(SKL_ERR_TYPE, skl_reduce(add, x, NULL, 8, &result), "8");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_reduce(float_sum_operator(), x, NULL, 4, &result), "float");
    EXPECT_REFUSED(skl_reduce(blend_function(), x, NULL, 4, &result), "operator");
    EXPECT_REFUSED(skl_reduce(add, x, NULL, 4, NULL), "");
    EXPECT_REFUSED(skl_reduce(add, NULL, NULL, 4, &result), "");
    EXPECT_REFUSED(skl_reduce_into(add, x, NULL, make_vector(UINT, 2, COPIED, NULL)), "");
    EXPECT_REFUSED(skl_reduce_into(add, x, NULL, make_vector(FLOAT, 1, COPIED, NULL)), "float");
    EXPECT_REFUSED(skl_reduce_into(add, x, NULL, NULL), "");
    ck_assert_uint_eq(result, 77);
}
