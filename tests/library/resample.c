/* Resampling. */
#include "stencil_fixtures.h"

static const grid_case cases[] = {
    /* Multigrid's way up, whose first centre is outside, and down. */
    {3,
     {{10, 1, SKL_PERIODIC}, {7, 1, SKL_REFLECT}, {21, 1, SKL_CONSTANT}},
     {{20, 1, -1, 2}, {14, 1, -1, 2}, {42, 1, -1, 2}},
     true},
    {2, {{131, 1, SKL_MIRROR}, {90, 1, SKL_PERIODIC}}, {{66, 2, 0, 1}, {45, 2, 1, 1}}, true},
    /* Backwards and standing still, far outside, with scales that are a kernel's arguments. */
    {3,
     {{9, 2, SKL_REFLECT}, {4, 0, SKL_CLAMP}, {11, 1, SKL_PERIODIC}},
     {{13, -17, 40, 5}, {3, 0, 9, 1}, {29, 20, -300, 19}},
     false},
};

TEST_EACH(resampling_reads_every_neighbour_in_any_layouts, COUNT_OF(cases))
{
    for (layout pair = 0; pair < LAYOUT_PAIRS; pair++)
        expect_two_windows(&cases[row], pair / LAYOUTS, (pair + row) % LAYOUTS, pair / 2 % LAYOUTS,
                           pair % LAYOUTS);
}

TEST_EACH(random_resamplings_agree_with_the_reference, 60)
{
    if (!is_thorough())
        SKIP("SKELTER_TEST_THOROUGH is not set");
    random_seed((uint64_t)row + 1000);
    grid_case drawn = random_grid_case(true);
    for (layout where = 0; where < LAYOUTS; where++)
        expect_two_windows(&drawn, where, (where + row) % LAYOUTS, EVEN,
                           (where + row / 2) % LAYOUTS);
}

TEST(resampling_takes_views_and_may_update_its_output)
{
    const grid_case *shape = &cases[1];
    uint64_t length = input_length(shape), cells = output_length(shape);
    uint32_t *data = NULL, *before = random_elements(UINT, cells);
    colour *shades = random_elements(colour_type(), length);
    skl_vector *view =
        make_map_view(scramble_function(), computed_vector(length, SCATTERED, &data), NULL);
    skl_vector *out = make_vector(UINT, cells, RAGGED, before);
    EXPECT_OK(hash_two_windows(two_windows_function(shape), shape, view,
                               make_vector(colour_type(), length, EVEN, shades), out, out));
    EXPECT_CONTENTS(out, two_window_hashes(shape, scrambled(data, length), shades, before), UINT);
}

/* Each device holds 8 rows of the input and 4 of the output. Those read the rows from its first to
 * the one after its last, which the next device holds: the first, for the last of them. */
TEST(resampling_sends_only_the_rows_that_a_device_lacks)
{
    grid_case shape = cases[1];
    shape.scales[1].extent = 4 * (uint64_t)skl_device_count(test_context());
    shape.axes[1].extent = 2 * shape.scales[1].extent;
    uint64_t length = input_length(&shape);
    skl_function *f = two_windows_function(&shape);
    skl_vector *x = make_vector(UINT, length, EVEN, counting(length));
    skl_vector *shades = make_vector(colour_type(), length, EVEN, NULL);
    skl_vector *out = make_vector(UINT, output_length(&shape), EVEN, NULL);
    uint64_t sent = counter("bytes_sent");
    EXPECT_OK(hash_two_windows(f, &shape, x, shades, out, out));
    ck_assert_uint_eq(counter("bytes_sent") - sent,
                      test_ranks() > 1 ? shape.axes[0].extent * (4 + 3) : 0);
}

TEST(resampling_writes_through_pointers_and_reads_an_empty_input_as_outside)
{
    enum { CELLS = 50 };
    skl_function *f = make_function("void f(skl_window(uint) w, __global uint *to) { *to = "
                                    "skl_at(w, 0) + skl_position(w, 0); }");
    skl_vector *none = make_vector(UINT, 0, EVEN, NULL),
               *to = make_vector(UINT, CELLS, RAGGED, NULL);
    const skl_axis empty = {0, 0, SKL_CONSTANT};
    EXPECT_OK(skl_resample(f, none, 1, &empty, &(skl_scale){CELLS, 1, 0, 1}, "1",
                           SKL_ARGS(skl_each(to)), NULL));
    EXPECT_CONTENTS(to, counting(CELLS + 1) + 1, UINT);
    EXPECT_OK(skl_resample(f, to, 1, &(skl_axis){CELLS, 0, SKL_CLAMP}, &(skl_scale){0, 1, 0, 1},
                           NULL, SKL_ARGS(skl_each(none)), NULL));
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_resample(f, none, 1, &(skl_axis){0, 0, SKL_CLAMP},
                              &(skl_scale){CELLS, 1, 0, 1}, NULL, SKL_ARGS(skl_each(to)), NULL),
                 "no cells");
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_resample(f, to, 1, &(skl_axis){CELLS, 0, SKL_CLAMP},
                              &(skl_scale){CELLS, 1, 1, 1}, NULL, SKL_ARGS(skl_each(to)), NULL),
                 "a vector that a window reads");
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_resample(f, to, 1, &(skl_axis){CELLS, 0, SKL_CLAMP},
                              &(skl_scale){UINT64_C(1) << 40, INT32_MAX, 0, 1}, NULL,
                              SKL_ARGS(skl_each(none)), NULL),
                 "past 2^60");
}

TEST(bad_resamplings_are_refused)
{
    const skl_axis axes[] = {{4, 1, SKL_CLAMP}, {3, 1, SKL_CLAMP}};
    const struct {
        skl_scale scales[2];
        const char *words;
    } bad[] = {
        {{{2, 2, 0, 1}, {3, 1, 0, 0}}, "axis 1 has repeat 0"},
        {{{2, 2, 0, -1}, {3, 1, 0, 1}}, "axis 0 has repeat -1"},
        {{{2, 2, 0, 1}, {4, 1, 0, 1}}, "2 x 4 x 1, but the output has 6"},
        {{{(UINT64_C(1) << 63) + 3, 1, 0, 1}, {2, 1, 0, 1}}, "2^60"},
    };
    const skl_scale good[] = {{2, 2, 0, 1}, {3, 1, 0, 1}};
    const skl_arg *radii = SKL_ARGS(skl_int(1), skl_int(1), skl_int(0));
    skl_function *f = window_hash_function();
    skl_vector *x = make_vector(UINT, 12, EVEN, NULL), *out = make_vector(UINT, 6, EVEN, NULL);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_resample(f, x, 2, axes, bad[i].scales, NULL, radii, out),
                     bad[i].words);
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_resample(f, x, 2, axes, NULL, NULL, radii, out), "scales");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_resample(f, NULL, 2, axes, good, NULL, radii, out), "input");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_resample(NULL, x, 2, axes, good, NULL, radii, out),
                 "function");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_resample(f, x, 2, axes, good, NULL, radii, NULL), "output");
    EXPECT_REFUSED(skl_resample(f, x, 2, axes, good, NULL, radii, make_index_view(6)), "view");
    EXPECT_ERROR(SKL_ERR_TYPE,
                 skl_resample(f, x, 2, axes, good, NULL, radii, make_vector(FLOAT, 6, EVEN, NULL)),
                 "float");
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_resample(f, x, 1, &(skl_axis){12, 1, SKL_CLAMP}, &(skl_scale){12, 1, 1, 1},
                              NULL, radii, x),
                 "cannot be the input");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_resample(scramble_function(), x, 2, axes, good, NULL, NULL, out),
                 "skl_window");
}

/* Small enough for Oclgrind: tiles, their edges and the halos of a stencil, and the tiles of a
 * resampling. */
TEST(window_kernels)
{
    const grid_case plane = {2, {{5, 2, SKL_REFLECT}, {40, 1, SKL_CONSTANT}}, .unrolled = true};
    const grid_case cube = {3,
                            {{4, 1, SKL_PERIODIC}, {2, 0, SKL_REFLECT}, {5, 1, SKL_CONSTANT}},
                            {{8, 1, -1, 2}, {4, 1, -1, 2}, {10, 1, -1, 2}},
                            true};
    expect_two_windows(&plane, EVEN, EVEN, EVEN, EVEN);
    expect_two_windows(&cube, COPIED, COPIED, EVEN, EVEN);
}
