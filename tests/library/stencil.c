/* Stencils. */
#include "fixtures.h"

typedef struct {
    int dims;
    skl_axis axes[3];
} grid;

/* Between them: every boundary on every axis, and radii wider than a part and than the grid. */
static const grid grids[] = {
    {1, {{70001, 2, SKL_CONSTANT}}},
    {1, {{10, 4, SKL_CLAMP}}},
    {1, {{5, 12, SKL_PERIODIC}}},
    {1, {{5, 12, SKL_MIRROR}}},
    {1, {{3001, 900, SKL_MIRROR}}},
    {2, {{301, 1, SKL_PERIODIC}, {203, 2, SKL_CONSTANT}}},
    {2, {{1, 1, SKL_CONSTANT}, {6, 5, SKL_CLAMP}}},
    {2, {{1031, 0, SKL_CLAMP}, {2, 3, SKL_PERIODIC}}},
    {3, {{37, 1, SKL_MIRROR}, {29, 2, SKL_PERIODIC}, {41, 1, SKL_CLAMP}}},
    {3, {{64, 1, SKL_CLAMP}, {16, 1, SKL_MIRROR}, {12, 1, SKL_CONSTANT}}},
    {3, {{3, 4, SKL_PERIODIC}, {2, 1, SKL_CONSTANT}, {4, 5, SKL_MIRROR}}},
    {3, {{9, 2, SKL_CONSTANT}, {7, 0, SKL_CLAMP}, {8, 2, SKL_PERIODIC}}},
};

static uint64_t length_of(const grid *shape)
{
    uint64_t length = 1;
    for (int axis = 0; axis < shape->dims; axis++)
        length *= shape->axes[axis].extent;
    return length;
}

static skl_status hash_windows(const grid *shape, skl_vector *x, skl_vector *out)
{
    const skl_axis *axes = shape->axes;
    return skl_stencil(
        window_hash_function(), x, shape->dims, axes, "77",
        SKL_ARGS(skl_int(axes[0].radius), skl_int(axes[1].radius), skl_int(axes[2].radius)), out);
}

TEST_EACH(stencil_reads_every_neighbour_for_any_cuts, COUNT_OF(grids))
{
    const grid *shape = &grids[row];
    uint64_t length = length_of(shape);
    uint32_t *data = random_elements(UINT, length);
    uint32_t *expected = window_hashes(data, shape->dims, shape->axes, 77);
    for (layout where = 0; where < LAYOUTS; where++) {
        skl_vector *out = make_vector(UINT, length, (where + row) % LAYOUTS, NULL);
        test_note("layout %d", where);
        EXPECT_OK(hash_windows(shape, make_vector(UINT, length, where, data), out));
        EXPECT_CONTENTS(out, expected, UINT);
    }
}

TEST_EACH(stencil_takes_a_view, BLOCK_LAYOUTS)
{
    const grid *shape = &grids[5];
    uint64_t length = length_of(shape);
    uint32_t *data = NULL;
    skl_vector *view =
        make_map_view(scramble_function(), computed_vector(length, row, &data), NULL);
    skl_vector *out = make_vector(UINT, length, EVEN, NULL);
    EXPECT_OK(hash_windows(shape, view, out));
    EXPECT_CONTENTS(out, window_hashes(scrambled(data, length), 2, shape->axes, 77), UINT);
}

/* Without a loop, and with rows that are and are not whole packets. */
TEST_EACH(seven_points_step_back_and_forth, 2)
{
    uint64_t width = row ? 128 : 35;
    uint64_t plane = width * 18;
    uint64_t length = plane * 21;
    const skl_axis axes[] = {{width, 1, SKL_CLAMP}, {18, 1, SKL_CONSTANT}, {21, 1, SKL_PERIODIC}};
    skl_function *step = make_function(
        "uint step(skl_window w)\n"
        "{\n"
        "    return skl_at(w, 0, 0, 0) + 3 * skl_at(w, -1, 0, 0) + 5 * skl_at(w, 1, 0, 0) +\n"
        "           7 * skl_at(w, 0, -1, 0) + 11 * skl_at(w, 0, 1, 0) +\n"
        "           13 * skl_at(w, 0, 0, -1) + 17 * skl_at(w, 0, 0, 1);\n"
        "}\n");
    uint32_t *now = random_elements(UINT, length);
    for (layout where = 0; where < BLOCK_LAYOUTS; where++) {
        skl_vector *pair[] = {make_vector(UINT, length, where, now),
                              make_vector(UINT, length, EVEN, NULL)};
        for (int time = 0; time < 4; time++) {
            uint32_t *next = test_allocate(length, sizeof *next);
            EXPECT_OK(skl_stencil(step, pair[time % 2], 3, axes, NULL, NULL, pair[1 - time % 2]));
            for (uint64_t i = 0; i < length; i++)
                next[i] = now[i] + 3 * now[i - (i % width > 0)] +
                          5 * now[i + (i % width < width - 1)] +
                          (i % plane >= width ? 7 * now[i - width] : 0) +
                          (i % plane < plane - width ? 11 * now[i + width] : 0) +
                          13 * now[(i + length - plane) % length] + 17 * now[(i + plane) % length];
            now = next;
        }
        test_note("layout %d", where);
        EXPECT_CONTENTS(pair[0], now, UINT);
    }
}

TEST(stencil_takes_structs_and_each)
{
    enum { WIDTH = 33, HEIGHT = 31, LENGTH = WIDTH * HEIGHT };
    const skl_axis axes[] = {{WIDTH, 1, SKL_CONSTANT}, {HEIGHT, 1, SKL_CONSTANT}};
    particle *data = numbered_particles(LENGTH);
    skl_vector *x = make_vector(particle_type(), LENGTH, SCATTERED, data);
    skl_vector *out = make_vector(LONG, LENGTH, EVEN, NULL);
    skl_vector *extra = make_vector(UINT, LENGTH, EVEN, counting(LENGTH));
    skl_function *f = make_function("long f(skl_window w, uint extra) { particle p = "
                                    "skl_at(w, 1, -1, 0); return p.id + (long)p.y * extra; }");
    EXPECT_OK(skl_stencil(f, x, 2, axes, "(particle){0, 2, -5}", SKL_ARGS(skl_each(extra)), out));

    int64_t *expected = test_allocate(LENGTH, sizeof *expected);
    for (int64_t i = 0; i < LENGTH; i++) {
        bool inside = i % WIDTH < WIDTH - 1 && i >= WIDTH;
        particle p = inside ? data[i + 1 - WIDTH] : (particle){0, 2, -5};
        expected[i] = p.id + (int64_t)p.y * i;
    }
    EXPECT_CONTENTS(out, expected, LONG);
}

TEST(reading_past_the_radius_is_an_error_when_checked)
{
    skl_context *context = make_context(MPI_COMM_WORLD, "check=on");
    skl_axis axis = {1000, 1, SKL_CLAMP};
    skl_function *f = NULL;
    skl_vector *x = NULL;
    skl_vector *out = NULL;
    EXPECT_OK(skl_function_create(
        context, "uint peek(skl_window w, int far) { return skl_at(w, far, 0, 0); }", &f));
    EXPECT_OK(skl_vector_create(context, "uint", 1000, &x));
    EXPECT_OK(skl_vector_create(context, "uint", 1000, &out));
    EXPECT_OK(skl_stencil(f, x, 1, &axis, NULL, SKL_ARGS(skl_int(-1)), out));
    EXPECT_OK(skl_wait(context));
    skl_status status = skl_stencil(f, x, 1, &axis, NULL, SKL_ARGS(skl_int(-2)), out);
    EXPECT_REFUSED(status == SKL_OK ? skl_wait(context) : status, "radius");
}

TEST(bad_stencils_are_refused)
{
    const grid bad[] = {
        {0, {{12, 1, SKL_CLAMP}}},
        {4, {{12, 1, SKL_CLAMP}}},
        {1, {{13, 1, SKL_CLAMP}}},
        {1, {{12, -1, SKL_CLAMP}}},
        {1, {{12, 1, (skl_boundary)9}}},
        {2, {{(UINT64_C(1) << 63) + 6, 1, SKL_CLAMP}, {2, 1, SKL_CLAMP}}},
    };
    const grid good = {1, {{12, 1, SKL_CONSTANT}}};
    const skl_arg *radii = SKL_ARGS(skl_int(1), skl_int(0), skl_int(0));
    skl_function *f = window_hash_function();
    skl_vector *x = make_vector(UINT, 12, EVEN, NULL);
    skl_vector *out = make_vector(UINT, 12, EVEN, NULL);
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        test_note("grid %zu", i);
        EXPECT_ERROR(SKL_ERR_ARGUMENT, hash_windows(&bad[i], x, out), "");
    }
    EXPECT_REFUSED(hash_windows(&good, x, x), "");
    EXPECT_REFUSED(skl_stencil(f, x, 1, NULL, NULL, radii, out), "");
    EXPECT_REFUSED(skl_stencil(scramble_function(), x, 1, good.axes, NULL, NULL, out),
                   "skl_window");
    EXPECT_REFUSED(skl_map(f, x, radii, out), "skl_window");
    EXPECT_DEFERRED(SKL_ERR_BUILD, skl_stencil(f, x, 1, good.axes, "nowhere", radii, out),
                    "nowhere");
}

TEST(stencil_of_an_empty_grid_does_nothing)
{
    const grid empty = {2, {{0, 1, SKL_PERIODIC}, {5, 1, SKL_MIRROR}}};
    uint64_t sent = counter("bytes_sent");
    EXPECT_OK(
        hash_windows(&empty, make_vector(UINT, 0, EVEN, NULL), make_vector(UINT, 0, EVEN, NULL)));
    ck_assert_uint_eq(counter("bytes_sent"), sent);
}

/* Its neighbours would be read while they are overwritten. */
TEST(stencil_over_a_view_of_its_output_is_right_or_refused)
{
    const grid *shape = &grids[5];
    uint64_t length = length_of(shape);
    uint32_t *data = NULL;
    skl_vector *x = computed_vector(length, EVEN, &data);
    if (hash_windows(shape, make_map_view(scramble_function(), x, NULL), x) == SKL_OK)
        data = window_hashes(scrambled(data, length), 2, shape->axes, 77);
    EXPECT_CONTENTS(x, data, UINT);
}
