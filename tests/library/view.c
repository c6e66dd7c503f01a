/* Views. */
#include "fixtures.h"

enum { LENGTH = 20011 };

TEST(index_view_counts_across_devices)
{
    const uint64_t lengths[] = {0, 1, 5, LENGTH};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        skl_vector *out = make_vector(UINT, lengths[i], RAGGED, NULL);
        skl_vector *view = make_index_view(lengths[i]);
        ck_assert_uint_eq(skl_vector_length(view), lengths[i]);
        EXPECT_OK(skl_map(narrow_function(), view, NULL, out));
        EXPECT_CONTENTS(out, counting(lengths[i]), UINT);
    }
}

TEST_EACH(nested_views_follow_their_inputs_layouts, LAYOUT_PAIRS)
{
    uint32_t *xs = NULL;
    uint32_t *ys = NULL;
    skl_function *g = blend_function();
    skl_vector *x = computed_vector(LENGTH, row / LAYOUTS, &xs);
    skl_vector *y = computed_vector(LENGTH, row % LAYOUTS, &ys);
    skl_vector *index = make_map_view(narrow_function(), make_index_view(LENGTH), NULL);
    skl_vector *left = make_zip_view(g, index, x, NULL);
    skl_vector *right = make_map_view(g, left, SKL_ARGS(skl_each(y)));
    EXPECT_OK(skl_zip(g, left, right, NULL, y));
    uint32_t *lefts = blended(counting(LENGTH), xs, LENGTH);
    EXPECT_CONTENTS(y, blended(lefts, blended(lefts, ys, LENGTH), LENGTH), UINT);
}

TEST(view_sees_what_its_input_holds_at_each_use)
{
    uint32_t *values = NULL;
    skl_function *f = scramble_function();
    skl_vector *x = computed_vector(LENGTH, RAGGED, &values);
    skl_vector *view = make_map_view(f, x, NULL);
    skl_vector *out = make_vector(UINT, LENGTH, EVEN, NULL);
    for (int round = 0; round < 4; round++) {
        values = random_elements(UINT, LENGTH);
        EXPECT_OK(skl_vector_write(x, 0, LENGTH, values));
        if (round == 3)
            EXPECT_OK(skl_vector_accumulate(x, add_operator()));
        else
            EXPECT_OK(skl_vector_distribute(x, (skl_distribution)round));
        EXPECT_OK(skl_map(f, view, NULL, out));
        EXPECT_CONTENTS(out, scrambled(scrambled(values, LENGTH), LENGTH), UINT);
    }
}

TEST(view_outlives_its_function_inputs_and_arguments)
{
    uint32_t *values = NULL;
    uint32_t offset = 5;
    skl_vector *view = NULL;
    uint32_t *expected = test_allocate(LENGTH, sizeof *expected);
    size_t mark = test_mark();
    skl_function *f = make_function("uint f(uint x, __global const uint *s) { return x + *s; }");
    skl_vector *inner =
        make_map_view(scramble_function(), computed_vector(LENGTH, EVEN, &values), NULL);
    EXPECT_OK(
        skl_map_view(f, inner, SKL_ARGS(skl_whole(make_vector(UINT, 1, COPIED, &offset))), &view));
    for (size_t i = 0; i < LENGTH; i++)
        expected[i] = scramble(values[i]) + offset;
    test_unwind(mark);

    skl_vector *out = make_vector(UINT, LENGTH, EVEN, NULL);
    EXPECT_OK(skl_map(scramble_function(), adopt(view), NULL, out));
    EXPECT_CONTENTS(out, scrambled(expected, LENGTH), UINT);
}

TEST_EACH(scan_and_filter_take_a_view, BLOCK_LAYOUTS)
{
    uint32_t *values = NULL;
    uint64_t count = 0;
    skl_vector *x = computed_vector(SEVERAL_TILES, row, &values);
    skl_vector *view = make_map_view(scramble_function(), x, NULL);
    values = scrambled(values, SEVERAL_TILES);

    skl_vector *kept = make_filtered(below_function(), view, SKL_ARGS(skl_uint(1U << 30)));
    uint32_t *expected = kept_below(values, SEVERAL_TILES, 1U << 30, &count);
    ck_assert_uint_eq(skl_vector_length(kept), count);
    EXPECT_CONTENTS(kept, expected, UINT);

    EXPECT_OK(skl_scan_inclusive(add_operator(), view, NULL, x));
    for (size_t i = 1; i < SEVERAL_TILES; i++)
        values[i] += values[i - 1];
    EXPECT_CONTENTS(x, values, UINT);
}

TEST(views_nest_twenty_deep)
{
    uint32_t *values = counting(100);
    skl_function *g = blend_function();
    skl_vector *x = make_vector(UINT, 100, EVEN, values);
    skl_vector *view = x;
    for (uint32_t depth = 0; depth < 20; depth++) {
        view = make_map_view(g, view, SKL_ARGS(skl_uint(depth)));
        for (size_t i = 0; i < 100; i++)
            values[i] = blend(values[i], depth);
    }
    EXPECT_OK(skl_map(scramble_function(), view, NULL, x));
    EXPECT_CONTENTS(x, scrambled(values, 100), UINT);
}

TEST(views_are_read_only_and_write_nothing)
{
    skl_vector *x = make_vector(UINT, 10, EVEN, NULL);
    skl_vector *view = make_map_view(scramble_function(), x, NULL);
    skl_vector *refused = NULL;
    uint32_t value = 0;
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_write(view, 0, 1, &value), "view");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_read(view, 0, 1, &value), "view");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_fill(view, &value, 4), "view");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_copy(x, view), "view");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_distribute(view, SKL_COPY), "view");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_accumulate(view, add_operator()), "view");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_load(view, "/dev/zero", 0), "view");

    skl_function *bump = make_function("uint bump(uint x, __global uint *y) { return x + ++*y; }");
    EXPECT_REFUSED(skl_map_view(bump, view, SKL_ARGS(skl_each(x)), &refused), "");
    EXPECT_REFUSED(skl_map_view(tally_function(), x, SKL_ARGS(skl_own(x), skl_int(1)), &refused),
                   "");
    EXPECT_REFUSED(skl_map_view(narrow_function(), x, NULL, &refused), "ulong");
    EXPECT_REFUSED(skl_map_view(scramble_function(), x, NULL, NULL), "");
    EXPECT_REFUSED(
        skl_zip_view(blend_function(), x, make_vector(UINT, 9, EVEN, NULL), NULL, &refused), "9");
    ck_assert_ptr_null(refused);
}
