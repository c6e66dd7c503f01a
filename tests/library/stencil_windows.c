/* Stencils with typed and several windows. */
#include <string.h>

#include "stencil_fixtures.h"

/* SKL_REFLECT on every axis, also with a radius past the grid and on an axis of one cell. */
static const grid_case cases[] = {
    {2, {{71, 2, SKL_REFLECT}, {53, 1, SKL_CONSTANT}}, .unrolled = true},
    {3, {{1, 2, SKL_REFLECT}, {3, 7, SKL_REFLECT}, {9, 2, SKL_REFLECT}}, .unrolled = false},
};

TEST_EACH(two_windows_read_their_neighbours_in_any_layouts, COUNT_OF(cases))
{
    for (layout pair = 0; pair < LAYOUT_PAIRS; pair++)
        expect_two_windows(&cases[row], pair / LAYOUTS, pair % LAYOUTS, (pair + 1) % LAYOUTS,
                           pair / 2 % LAYOUTS);
}

TEST_EACH(random_stencils_agree_with_the_reference, 40)
{
    if (!is_thorough())
        SKIP("SKELTER_TEST_THOROUGH is not set");
    random_seed((uint64_t)row + 1);
    grid_case drawn = random_grid_case(false);
    for (layout where = 0; where < LAYOUTS; where++)
        expect_two_windows(&drawn, where, (where + row) % LAYOUTS, EVEN, (where + 1) % LAYOUTS);
}

TEST(windows_take_views_and_merge_what_accumulates)
{
    const grid_case *shape = &cases[0];
    uint64_t length = input_length(shape);
    uint32_t *data = NULL;
    skl_vector *x = computed_vector(length, RAGGED, &data);
    skl_vector *tallies = make_vector(UINT, length, EVEN, counting(length));
    EXPECT_OK(skl_vector_accumulate(tallies, add_operator()));
    EXPECT_OK(skl_map(tally_function(), make_vector(UINT, length, EVEN, counting(length)),
                      SKL_ARGS(skl_whole(tallies), skl_uint(length)), NULL));
    skl_vector *view = make_map_view(scramble_function(), x, NULL);
    skl_vector *sums = make_vector(UINT, length, SCATTERED, NULL);
    skl_vector *steps = make_vector(UINT, length, EVEN, NULL);

    /* The first window is passed for a typed one and the others for a plain one. */
    skl_function *f = make_function(
        "typedef unsigned int word;\n"
        "typedef skl_window(word) words;\n"
        "uint next(skl_window (w)) { return skl_at(w, 1); }\n"
        "uint previous(skl_window(uint32_t) w) { return skl_at(w, -1); }\n"
        "void f(skl_window x, words view, const skl_window(cl_uint) tallies, words again,\n"
        "       __global uint *sum, __global uint *step)\n"
        "{\n"
        "    skl_window(uint) chosen = skl_position(x, 0) % 2 ? view : x;\n"
        "    *sum = previous(x) + 3 * next(chosen) + 5 * next(tallies);\n"
        "    *step = next(again) - previous(view);\n"
        "}\n");
    EXPECT_OK(skl_stencil(f, x, 1, &(skl_axis){length, 1, SKL_CONSTANT}, "9",
                          SKL_ARGS(skl_around(view), skl_around(tallies), skl_around(view),
                                   skl_each(sums), skl_each(steps)),
                          NULL));
    uint32_t *expected = test_allocate(2 * length, sizeof *expected);
    for (uint32_t i = 0; i < length; i++) {
        bool is_last = i + 1 == length;
        uint32_t in_view = is_last ? 0 : scramble(data[i + 1]), in_x = is_last ? 9 : data[i + 1];
        expected[i] =
            (i > 0 ? data[i - 1] : 9) + 3 * (i % 2 ? in_view : in_x) + (is_last ? 0 : 5 * (i + 2));
        expected[length + i] = in_view - (i > 0 ? scramble(data[i - 1]) : 0);
    }
    EXPECT_CONTENTS(sums, expected, UINT);
    EXPECT_CONTENTS(steps, expected + length, UINT);
}

/* With whole rows on each device, a radius of 1 and no wrapping, a row of 4 + 3 bytes a cell
 * crosses each cut between ranks in each direction. */
TEST(two_windows_send_their_halos_and_make_no_collective)
{
    grid_case shape = cases[0];
    shape.axes[1].extent = 4 * (uint64_t)skl_device_count(test_context());
    uint64_t length = input_length(&shape), neighbours = 0;
    neighbours += test_rank() > 0;
    neighbours += test_rank() + 1 < test_ranks();
    skl_function *f = two_windows_function(&shape);
    skl_vector *x = make_vector(UINT, length, EVEN, counting(length));
    skl_vector *shades = make_vector(colour_type(), length, EVEN, NULL);
    skl_vector *out = make_vector(UINT, length, EVEN, NULL);
    uint64_t sent = counter("bytes_sent"), collectives = counter("collectives");
    EXPECT_OK(hash_two_windows(f, &shape, x, shades, x, out));
    const char *errors = NULL, *check = NULL;
    EXPECT_OK(skl_option(test_context(), "errors", &errors));
    EXPECT_OK(skl_option(test_context(), "check", &check));
    if (strcmp(errors, "return") != 0 && strcmp(check, "off") == 0)
        ck_assert_uint_eq(counter("collectives"), collectives);
    ck_assert_uint_eq(counter("bytes_sent") - sent, neighbours * shape.axes[0].extent * 7);
}

TEST(bad_windows_are_refused_when_the_function_is_created)
{
    static const struct {
        skl_status status;
        const char *source, *words;
    } bad[] = {
        {SKL_ERR_TYPE, "int f(skl_window a, skl_window b) { return 0; }", "must name its element"},
        {SKL_ERR_TYPE, "int f(int a, skl_window(int) b) { return 0; }", "the first must be one"},
        {SKL_ERR_BUILD, "int f(skl_window(flaot) a) { return 0; }", "cannot hold \"flaot\""},
        {SKL_ERR_BUILD, "int f(skl_window(int *) a) { return 0; }", "cannot hold \"int *\""},
        {SKL_ERR_BUILD, "int f(skl_window() a) { return 0; }", "cannot hold"},
        {SKL_ERR_BUILD, "typedef struct { int x; } own; int f(skl_window(own) a) { return 0; }",
         "SKL_DEFINE"},
        {SKL_ERR_BUILD, "float f(skl_window(float2) a) { return skl_at(a, 0).z; }", "source:1:"},
        {SKL_ERR_BUILD,
         "int g(skl_window(int) a) { return 0; } int f(skl_window(uint) a) { return g(a); }",
         "skl_window_uint"},
    };
    skl_function *f = NULL;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        test_note("%s", bad[i].source);
        EXPECT_ERROR(bad[i].status, skl_function_create(test_context(), bad[i].source, &f),
                     bad[i].words);
    }
}

TEST(bad_uses_of_windows_are_refused)
{
    const skl_axis line = {12, 1, SKL_CLAMP}, plane[] = {{4, 1, SKL_CLAMP}, {3, 1, SKL_CLAMP}};
    skl_function *f = make_function("uint f(skl_window(uint) a, skl_window(uint) b, __global uint "
                                    "*c) { return *c = skl_at(a, 1) + skl_at(b, 1); }");
    skl_vector *x = make_vector(UINT, 12, EVEN, NULL), *y = make_vector(UINT, 12, EVEN, NULL);
    skl_vector *z = make_vector(UINT, 12, EVEN, NULL), *out = make_vector(UINT, 12, EVEN, NULL);
    skl_vector *floats = make_vector(FLOAT, 12, EVEN, NULL);
    const struct {
        skl_status status;
        skl_arg window, pointer;
        const char *words;
    } bad[] = {
        {SKL_ERR_TYPE, skl_around(floats), skl_each(z),
         "(skl_window(uint) b) is given elements of"},
        {SKL_ERR_TYPE, skl_each(y), skl_each(z), "takes skl_around"},
        {SKL_ERR_TYPE, skl_int(1), skl_each(z), "takes skl_around"},
        {SKL_ERR_TYPE, skl_around(y), skl_around(z), "is no skl_window"},
        {SKL_ERR_ARGUMENT, skl_around(NULL), skl_each(z), "NULL"},
        {SKL_ERR_ARGUMENT, skl_around(make_vector(UINT, 13, EVEN, NULL)), skl_each(z), "13"},
        {SKL_ERR_ARGUMENT, skl_around(out), skl_each(z), "the output cannot be"},
        {SKL_ERR_ARGUMENT, skl_around(y), skl_each(y), "a vector that a window reads"},
        {SKL_ERR_ARGUMENT, skl_around(y), skl_own(y), "a vector that a window reads"},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        EXPECT_ERROR(
            bad[i].status,
            skl_stencil(f, x, 1, &line, NULL, SKL_ARGS(bad[i].window, bad[i].pointer), out),
            bad[i].words);
    const skl_arg *good = SKL_ARGS(skl_around(y), skl_each(z));
    EXPECT_ERROR(SKL_ERR_TYPE, skl_stencil(f, floats, 1, &line, NULL, good, out), "parameter 1");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_stencil(f, x, 2, plane, NULL, good, out), "1 offset(s)");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_map(blend_function(), x, SKL_ARGS(skl_around(y)), out),
                 "skl_around");
    skl_part part;
    EXPECT_OK(skl_vector_acquire(y, SKL_WRITE, &part));
    EXPECT_ERROR(SKL_ERR_STATE, skl_stencil(f, x, 1, &line, NULL, good, out), "acquired");
    EXPECT_OK(skl_vector_release(y));
}
