/* Map and zip. */
#include "fixtures.h"

TEST_EACH(map_is_right_at_every_length, BLOCK_LAYOUTS)
{
    skl_function *f = scramble_function();
    for (size_t i = 0; i < TILE_LENGTHS; i++) {
        size_t mark = test_mark();
        uint64_t length = tile_length(i);
        uint32_t *data = random_elements(UINT, length);
        skl_vector *x = make_vector(UINT, length, row, data);
        skl_vector *out = make_vector(UINT, length, EVEN, NULL);
        EXPECT_OK(skl_map(f, x, NULL, out));
        EXPECT_CONTENTS(out, scrambled(data, length), UINT);
        EXPECT_CONTENTS(x, data, UINT);
        test_unwind(mark);
    }
}

TEST_EACH(zip_joins_any_three_layouts_and_changes_no_input, LAYOUT_PAIRS)
{
    enum { LENGTH = 1003 };
    layout x_layout = row / LAYOUTS;
    layout y_layout = row % LAYOUTS;
    uint32_t *xs = NULL;
    uint32_t *ys = NULL;
    skl_vector *x = computed_vector(LENGTH, x_layout, &xs);
    skl_vector *y = computed_vector(LENGTH, y_layout, &ys);
    skl_vector *leader = y_layout < BLOCK_LAYOUTS ? y : make_vector(UINT, LENGTH, EVEN, NULL);
    uint64_t *working = cuts_of(x_layout < BLOCK_LAYOUTS ? x : leader);
    uint64_t *y_cuts = cuts_of(leader);
    skl_distribution x_before = skl_vector_distribution(x);
    skl_distribution y_before = skl_vector_distribution(y);

    for (layout out_layout = 0; out_layout < LAYOUTS; out_layout++) {
        skl_vector *out = make_vector(UINT, LENGTH, out_layout, counting(LENGTH));
        skl_distribution before = skl_vector_distribution(out);
        test_note("output layout %d", out_layout);
        EXPECT_OK(skl_zip(blend_function(), x, y, NULL, out));
        EXPECT_CONTENTS(out, blended(xs, ys, LENGTH), UINT);
        ck_assert_int_eq(skl_vector_distribution(out), before);
        ck_assert(before != SKL_BLOCK || same_cuts(cuts_of(out), working));
    }
    ck_assert(skl_vector_distribution(x) == x_before && skl_vector_distribution(y) == y_before);
    ck_assert(same_cuts(cuts_of(leader), y_cuts));

    EXPECT_OK(skl_zip(blend_function(), x, y, NULL, y));
    ys = blended(xs, ys, LENGTH);
    EXPECT_OK(skl_zip(blend_function(), x, y, NULL, x));
    EXPECT_CONTENTS(y, ys, UINT);
    EXPECT_CONTENTS(x, blended(xs, ys, LENGTH), UINT);
}

TEST_EACH(function_runs_once_for_each_element, LAYOUTS)
{
    enum { LENGTH = 1003 };
    skl_vector *visits = make_vector(UINT, LENGTH, EVEN, NULL);
    uint32_t *ones = test_allocate(LENGTH, sizeof *ones);
    for (size_t i = 0; i < LENGTH; i++)
        ones[i] = 1;
    EXPECT_OK(skl_vector_accumulate(visits, add_operator()));
    EXPECT_OK(skl_map(tally_function(), make_vector(UINT, LENGTH, row, counting(LENGTH)),
                      SKL_ARGS(skl_whole(visits), skl_uint(LENGTH)), NULL));
    EXPECT_CONTENTS(visits, ones, UINT);
}

TEST(zip_mixes_elements_of_1_12_and_3_bytes)
{
    enum { LENGTH = 5003 };
    uint8_t *shades = random_elements(UCHAR, LENGTH);
    particle *particles = numbered_particles(LENGTH);
    colour *expected = test_allocate(LENGTH, sizeof *expected);
    for (size_t i = 0; i < LENGTH; i++)
        expected[i] = (colour){shades[i], (uint8_t)particles[i].y, (uint8_t)particles[i].id};
    skl_vector *x = make_vector(UCHAR, LENGTH, RAGGED, shades);
    skl_vector *y = make_vector(particle_type(), LENGTH, COPIED, particles);
    skl_vector *out = make_vector(colour_type(), LENGTH, EVEN, NULL);
    skl_function *paint = make_function("colour paint(uchar shade, particle p)"
                                        "{ return (colour){shade, (uchar)p.y, (uchar)p.id}; }");
    EXPECT_OK(skl_zip(paint, x, y, NULL, out));
    EXPECT_CONTENTS(out, expected, colour_type());
}

TEST(map_takes_opencl_vectors_and_three_lanes_take_four)
{
    enum { LENGTH = 1001 };
    int16_t(*data)[4] = random_elements(LONG, LENGTH);
    int64_t(*expected)[2] = test_allocate(LENGTH, sizeof *expected);
    for (size_t i = 0; i < LENGTH; i++) {
        expected[i][0] = data[i][2];
        expected[i][1] = (int64_t)data[i][0] * data[i][1];
    }
    element long2 = {"long2", 16};
    skl_vector *out = make_vector(long2, LENGTH, EVEN, NULL);
    EXPECT_OK(skl_map(make_function("long2 f(short3 v) { return (long2)(v.z, v.x * v.y); }"),
                      make_vector((element){"short3", 8}, LENGTH, RAGGED, data), NULL, out));
    EXPECT_CONTENTS(out, expected, long2);
}

TEST(map_gives_the_same_bits_for_any_ranks_cuts_and_work_groups)
{
    enum { LENGTH = 10007 };
    const char *source = "float f(float x) { return x * x + x * 0.37f + sqrt(fabs(x)) / 3; }";
    float *data = random_floats(LENGTH);
    float *expected = test_allocate(LENGTH, sizeof *expected);
    skl_context *alone = make_context(MPI_COMM_SELF, "devices_per_rank=1");
    skl_function *f = NULL;
    skl_vector *x = NULL;
    EXPECT_OK(skl_function_create(alone, source, &f));
    EXPECT_OK(skl_vector_create(alone, "float", LENGTH, &x));
    EXPECT_OK(skl_vector_write(x, 0, LENGTH, data));
    EXPECT_OK(skl_map(f, x, NULL, x));
    EXPECT_OK(skl_vector_read(x, 0, LENGTH, expected));

    f = make_function(source);
    for (layout where = 0; where < LAYOUTS; where++) {
        x = make_vector(FLOAT, LENGTH, where, data);
        if (where == SCATTERED)
            EXPECT_OK(skl_function_set_work_group(f, device_limit("work_group") < 24 ? 1 : 24));
        EXPECT_OK(skl_map(f, x, NULL, x));
        EXPECT_CONTENTS(x, expected, FLOAT);
    }
}

TEST(mismatched_maps_and_zips_are_refused)
{
    skl_function *f = scramble_function();
    skl_function *g = blend_function();
    skl_vector *x = make_vector(UINT, 10, EVEN, counting(10));
    skl_vector *longer = make_vector(UINT, 11, EVEN, NULL);
    skl_vector *floats = make_vector(FLOAT, 10, EVEN, NULL);
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_map(f, x, NULL, longer), "11");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_zip(g, x, longer, NULL, x), "11");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_map(f, floats, NULL, x), "float");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_map(f, x, NULL, floats), "float");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_zip(g, x, floats, NULL, x), "float");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_map(f, make_vector(INT, 10, EVEN, NULL), NULL, x), "int");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_map(f, x, NULL, NULL), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_map(f, NULL, NULL, x), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_map(NULL, x, NULL, x), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_zip(g, x, NULL, NULL, x), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_map(g, x, NULL, x), "blend");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_map(f, x, SKL_ARGS(skl_int(1)), x), "scramble");
    EXPECT_ERROR(SKL_ERR_STATE, skl_map(f, x, NULL, make_map_view(f, x, NULL)), "view");
    EXPECT_REFUSED(skl_zip(f, x, x, NULL, x), "scramble");
    EXPECT_REFUSED(skl_map(increment_kernel(), x, SKL_ARGS(skl_int(1)), NULL), "increment");
    EXPECT_CONTENTS(x, counting(10), UINT);
}
