/* All pairs. */
#include "fixtures.h"

static skl_function *pair_map_function(void)
{
    return make_function("uint pair_map(uint x, uint y) { return (31 * x + y) | 0x10000; }");
}

static uint32_t *folded_pairs(const uint32_t *x, uint64_t rows, const uint32_t *y, uint64_t columns)
{
    uint32_t *out = test_allocate(rows, sizeof *out);
    for (uint64_t i = 0; i < rows; i++) {
        out[i] = COMPOSE_IDENTITY;
        for (uint64_t j = 0; j < columns; j++)
            out[i] = compose(out[i], blend(x[i], y[j]) | COMPOSE_IDENTITY);
    }
    return out;
}

TEST_EACH(all_pairs_keeps_order_for_any_layouts, LAYOUT_PAIRS)
{
    const uint64_t shapes[][2] = {{0, 5},    {5, 0},     {1, 1},     {2, 3},
                                  {7, 9001}, {1030, 65}, {300, 1025}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        uint64_t rows = shapes[i][0];
        uint64_t columns = shapes[i][1];
        uint32_t *xs = NULL;
        uint32_t *ys = NULL;
        skl_vector *x = computed_vector(rows, row / LAYOUTS, &xs);
        skl_vector *y = computed_vector(columns, row % LAYOUTS, &ys);
        skl_vector *out = make_vector(UINT, rows, (layout)(i % LAYOUTS), NULL);
        test_note("%" PRIu64 " by %" PRIu64, rows, columns);
        EXPECT_OK(skl_all_pairs(pair_map_function(), compose_operator(), x, y, NULL, out));
        EXPECT_CONTENTS(out, folded_pairs(xs, rows, ys, columns), UINT);
    }
}

TEST_EACH(all_pairs_may_overwrite_its_inputs, BLOCK_LAYOUTS)
{
    enum { LENGTH = 1301 };
    uint32_t *xs = NULL;
    skl_vector *x = computed_vector(LENGTH, row, &xs);
    EXPECT_OK(skl_all_pairs(pair_map_function(), compose_operator(), x, x, NULL, x));
    EXPECT_CONTENTS(x, folded_pairs(xs, LENGTH, xs, LENGTH), UINT);
}

TEST(all_pairs_takes_views)
{
    enum { ROWS = 101, COLUMNS = 1301 };
    uint32_t *ys = NULL;
    skl_vector *x = make_map_view(narrow_function(), make_index_view(ROWS), NULL);
    skl_vector *y = make_map_view(scramble_function(), computed_vector(COLUMNS, RAGGED, &ys), NULL);
    skl_vector *out = make_vector(UINT, ROWS, EVEN, NULL);
    EXPECT_OK(skl_all_pairs(pair_map_function(), compose_operator(), x, y, NULL, out));
    EXPECT_CONTENTS(out, folded_pairs(counting(ROWS), ROWS, scrambled(ys, COLUMNS), COLUMNS), UINT);
}

TEST_EACH(float_pairs_of_mixed_types_fold_from_the_left, BLOCK_LAYOUTS)
{
    enum { ROWS = 301, COLUMNS = 2003 };
    float *xs = random_floats(ROWS);
    float *offsets = random_floats(ROWS);
    particle *ys = numbered_particles(COLUMNS);
    skl_vector *y = make_vector(particle_type(), COLUMNS, row, ys);
    skl_vector *out = make_vector(FLOAT, ROWS, EVEN, NULL);
    skl_function *pull = make_function("float pull(float x, particle p, float scale, float offset)"
                                       "{ return x * p.y * scale + offset; }");
    EXPECT_OK(skl_all_pairs(
        pull, float_sum_operator(), make_vector(FLOAT, ROWS, RAGGED, xs), y,
        SKL_ARGS(skl_real(0.3F), skl_each(make_vector(FLOAT, ROWS, EVEN, offsets))), out));

    float *expected = test_allocate(ROWS, sizeof *expected);
    for (size_t i = 0; i < ROWS; i++)
        for (size_t j = 0; j < COLUMNS; j++) {
            float term = xs[i] * ys[j].y * 0.3F;
            expected[i] += term + offsets[i];
        }
    EXPECT_CONTENTS(out, expected, FLOAT);
}

TEST(all_pairs_stages_256_byte_elements)
{
    enum { ROWS = 70, COLUMNS = 503 };
    uint32_t *ys = random_elements(UINT, COLUMNS);
    wide *wides = random_wides(COLUMNS);
    for (size_t j = 0; j < COLUMNS; j++)
        wides[j].lanes[63] = ys[j];
    skl_vector *y = make_vector(wide_type(), COLUMNS, RAGGED, wides);
    skl_vector *x = make_vector(UINT, ROWS, EVEN, counting(ROWS));
    skl_function *f =
        make_function("uint f(uint x, wide y) { return (31 * x + y.lanes[63]) | 0x10000; }");
    EXPECT_OK(skl_all_pairs(f, compose_operator(), x, y, NULL, x));
    EXPECT_CONTENTS(x, folded_pairs(counting(ROWS), ROWS, ys, COLUMNS), UINT);
}

TEST(bad_all_pairs_are_refused)
{
    skl_function *f = pair_map_function();
    skl_function *op = compose_operator();
    skl_vector *x = make_vector(UINT, 10, EVEN, NULL);
    skl_vector *y = make_vector(UINT, 7, EVEN, NULL);
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_all_pairs(f, op, x, y, NULL, y), "7");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_all_pairs(f, float_sum_operator(), x, y, NULL, x), "float");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_all_pairs(f, op, x, make_index_view(3), NULL, x), "ulong");
    EXPECT_REFUSED(skl_all_pairs(f, f, x, y, NULL, x), "operator");
    EXPECT_REFUSED(skl_all_pairs(f, NULL, x, y, NULL, x), "");
    EXPECT_REFUSED(skl_all_pairs(f, op, x, NULL, NULL, x), "");
    EXPECT_REFUSED(skl_all_pairs(f, op, x, y, NULL, NULL), "");
}
