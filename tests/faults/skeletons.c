/* A skeleton that succeeds is right, and one that fails leaves its inputs as they were. */
#include "injection.h"
#include "library/stencil_fixtures.h"

enum { WIDTH = 100, HEIGHT = 90, LENGTH = WIDTH * HEIGHT };

typedef struct {
    skl_vector *x, *y, *out;
    uint32_t *xs, *ys;
} operands;

/* x is on the devices, y on the host, and no two have the same cuts. */
static operands prepare(void)
{
    operands made = {.ys = random_maps(LENGTH)};
    made.x = computed_vector(LENGTH, EVEN, &made.xs);
    made.y = make_vector(UINT, LENGTH, RAGGED, made.ys);
    made.out = make_vector(UINT, LENGTH, SINGLE, NULL);
    return made;
}

static void expect_outcome(operands used, bool succeeded, const uint32_t *expected)
{
    if (succeeded)
        EXPECT_CONTENTS(used.out, expected, UINT);
    EXPECT_CONTENTS(used.x, used.xs, UINT);
    EXPECT_CONTENTS(used.y, used.ys, UINT);
}

FAULT_TEST(map_on_matching_cuts)
{
    operands on = prepare();
    skl_function *f = scramble_function();
    on.out = make_vector(UINT, LENGTH, EVEN, NULL);
    expect_outcome(on, SUCCEEDS(skl_map(f, on.y, NULL, on.out)), scrambled(on.ys, LENGTH));
}

FAULT_TEST(zip_of_a_view_on_other_cuts)
{
    operands on = prepare();
    skl_function *f = scramble_function();
    skl_function *g = blend_function();
    skl_vector *view = NULL;
    if (SUCCEEDS(skl_map_view(f, on.x, NULL, &view)))
        expect_outcome(on, SUCCEEDS(skl_zip(g, on.y, adopt(view), NULL, on.out)),
                       blended(on.ys, scrambled(on.xs, LENGTH), LENGTH));
}

FAULT_TEST(launch)
{
    skl_function *kernel = increment_kernel();
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, counting(LENGTH));
    if (SUCCEEDS(skl_launch(kernel, x, SKL_ARGS(skl_own(x), skl_own_count(x)))))
        EXPECT_CONTENTS(x, counting(LENGTH + 1) + 1, UINT);
}

FAULT_TEST(reduce)
{
    operands on = prepare();
    skl_function *op = compose_operator();
    uint32_t total = 0;
    skl_status status = SKL_OK;
    SUCCEEDS(status = skl_reduce(op, on.y, NULL, sizeof total, &total));
    ck_assert_uint_eq(total, status == SKL_OK ? composed(on.ys, LENGTH) : 0);
    on.out = make_vector(UINT, 1, COPIED, NULL);
    total = composed(on.ys, LENGTH);
    expect_outcome(on, SUCCEEDS(skl_reduce_into(op, on.y, NULL, on.out)), &total);
}

FAULT_TEST(scan)
{
    operands on = prepare();
    skl_function *op = compose_operator();
    expect_outcome(on, SUCCEEDS(skl_scan(op, on.y, NULL, on.out)), scanned(on.ys, LENGTH, false));
}

FAULT_TEST(filter)
{
    operands on = prepare();
    skl_function *below = below_function();
    uint64_t count = 0;
    on.out = NULL;
    skl_status status = SKL_OK;
    bool succeeded =
        SUCCEEDS(status = skl_filter(below, on.x, SKL_ARGS(skl_uint(1U << 31)), &on.out));
    ck_assert((status == SKL_OK) == (adopt(on.out) != NULL));
    expect_outcome(on, succeeded, kept_below(on.xs, LENGTH, 1U << 31, &count));
}

FAULT_TEST(sort)
{
    operands on = prepare();
    skl_function *key = low_byte_function();
    uint32_t *expected = contents(on.y, UINT);
    sort_by_low_byte(expected, LENGTH);
    expect_outcome(on, SUCCEEDS(skl_sort(key, on.y, NULL, on.out)), expected);
}

FAULT_TEST(stencil)
{
    const skl_axis axes[] = {{WIDTH, 1, SKL_PERIODIC}, {HEIGHT, 2, SKL_CONSTANT}};
    const skl_arg *radii = SKL_ARGS(skl_int(1), skl_int(2), skl_int(0));
    operands on = prepare();
    skl_function *f = window_hash_function();
    expect_outcome(on, SUCCEEDS(skl_stencil(f, on.x, 2, axes, "77", radii, on.out)),
                   window_hashes(on.xs, 2, axes, 77));
}

/* The second window's vector has other cuts than x, so it moves before the halos do. A stencil with
 * several windows takes the same steps. */
FAULT_TEST(resample_with_two_windows)
{
    enum { FINE = 20 * 24, COARSE = 10 * 12 };
    const grid_case shape = {
        2, {{20, 1, SKL_MIRROR}, {24, 1, SKL_PERIODIC}}, {{10, 2, 0, 1}, {12, 2, 1, 1}}, true};
    skl_function *f = two_windows_function(&shape);
    colour *shades = random_elements(colour_type(), FINE);
    skl_vector *colours = make_vector(colour_type(), FINE, RAGGED, shades);
    operands on = {.xs = random_maps(FINE), .ys = random_maps(COARSE)};
    on.x = make_vector(UINT, FINE, EVEN, on.xs);
    on.y = make_vector(UINT, COARSE, EVEN, on.ys);
    on.out = make_vector(UINT, COARSE, EVEN, NULL);
    expect_outcome(on, SUCCEEDS(hash_two_windows(f, &shape, on.x, colours, on.y, on.out)),
                   two_window_hashes(&shape, on.xs, shades, on.ys));
}

FAULT_TEST(all_pairs)
{
    enum { ROWS = 20 };
    operands on = prepare();
    skl_function *f = blend_function();
    skl_function *add = add_operator();
    uint32_t expected[ROWS] = {0};
    for (uint32_t i = 0; i < ROWS; i++)
        for (size_t j = 0; j < LENGTH; j++)
            expected[i] += blend(i, on.xs[j]);
    on.out = make_vector(UINT, ROWS, EVEN, counting(ROWS));
    expect_outcome(on, SUCCEEDS(skl_all_pairs(f, add, on.out, on.x, NULL, on.out)), expected);
}
