/* Every kernel once, over a few work-groups: small enough for Oclgrind's simulator. Buffers are
 * allocated in steps of 256 bytes, so the lengths are chosen to leave an overrun no slack. */
#include "pattern_fixtures.h"

enum { LENGTH = 2 * 64 * 131, SHORT = 2 * 64 * 9 };

static uint64_t length_of_row(int row)
{
    return row == 0 ? LENGTH : 1001;
}

TEST_EACH(map_and_zip_kernels, 2)
{
    uint64_t length = row == 0 ? SHORT : 1001;
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(length, EVEN, &values);
    skl_vector *y = make_vector(UINT, length, COPIED, counting(length));
    EXPECT_OK(skl_zip(blend_function(), x, y, NULL, x));
    EXPECT_CONTENTS(x, blended(values, counting(length), length), UINT);
}

TEST_EACH(reduce_and_scan_kernels, 2)
{
    uint64_t length = length_of_row(row);
    uint32_t *maps = random_maps(length);
    uint32_t total = 0;
    skl_vector *x = make_vector(UINT, length, EVEN, maps);
    EXPECT_OK(skl_reduce(compose_operator(), x, NULL, sizeof total, &total));
    ck_assert_uint_eq(total, composed(maps, length));
    EXPECT_OK((row ? skl_scan_inclusive : skl_scan)(compose_operator(), x, NULL, x));
    EXPECT_CONTENTS(x, scanned(maps, length, row), UINT);
}

TEST_EACH(filter_kernels, 2)
{
    uint64_t length = length_of_row(row);
    uint64_t limit = UINT64_C(1) << (32 - row);
    uint64_t count = 0;
    uint32_t *data = random_elements(UINT, length);
    skl_vector *x = make_vector(UINT, length, EVEN, data);
    EXPECT_CONTENTS(make_filtered(below_function(), x, SKL_ARGS(skl_uint(limit))),
                    kept_below(data, length, limit, &count), UINT);
}

TEST_EACH(sort_kernels, 2)
{
    uint64_t length = length_of_row(row);
    uint32_t *data = random_elements(UINT, length);
    skl_vector *x = make_vector(UINT, length, EVEN, data);
    EXPECT_OK(skl_sort(low_byte_function(), x, NULL, x));
    sort_by_low_byte(data, length);
    EXPECT_CONTENTS(x, data, UINT);
}

TEST(stencil_kernels)
{
    const skl_axis axes[] = {{16, 1, SKL_CLAMP}, {6, 1, SKL_MIRROR}, {12, 1, SKL_CONSTANT}};
    uint32_t *data = random_elements(UINT, SHORT);
    skl_vector *out = make_vector(UINT, SHORT, EVEN, NULL);
    EXPECT_OK(skl_stencil(window_hash_function(), make_vector(UINT, SHORT, EVEN, data), 3, axes,
                          "77", SKL_ARGS(skl_int(1), skl_int(1), skl_int(1)), out));
    EXPECT_CONTENTS(out, window_hashes(data, 3, axes, 77), UINT);
}

TEST(all_pairs_kernels)
{
    enum { ROWS = 10 };
    uint32_t *ys = random_elements(UINT, SHORT);
    uint32_t expected[ROWS] = {0};
    skl_vector *x = make_vector(UINT, ROWS, EVEN, counting(ROWS));
    EXPECT_OK(skl_all_pairs(blend_function(), add_operator(), x, make_vector(UINT, SHORT, EVEN, ys),
                            NULL, x));
    for (uint32_t i = 0; i < ROWS; i++)
        for (size_t j = 0; j < SHORT; j++)
            expected[i] += blend(i, ys[j]);
    EXPECT_CONTENTS(x, expected, UINT);
}

TEST(merge_kernels)
{
    skl_vector *bins = make_vector(UINT, SHORT, EVEN, counting(SHORT));
    EXPECT_OK(skl_vector_accumulate(bins, add_operator()));
    EXPECT_OK(skl_map(tally_function(), make_vector(UINT, SHORT, EVEN, counting(SHORT)),
                      SKL_ARGS(skl_whole(bins), skl_uint(SHORT)), NULL));
    EXPECT_CONTENTS(bins, counting(SHORT + 1) + 1, UINT);
}

TEST_EACH(pattern_kernels, 2)
{
    enum { TARGET = 128 };
    known_pattern pattern = random_pattern(row ? RUNS : ANYWHERE, SHORT, EVEN, TARGET, EVEN);
    uint32_t *maps = random_maps(SHORT), *expected = composed_by_index(pattern, maps);
    skl_vector *x = make_vector(UINT, SHORT, EVEN, maps);
    skl_vector *out = make_vector(UINT, TARGET, EVEN, NULL);
    EXPECT_OK(skl_reduce_by_index(compose_operator(), pattern.handle, x, NULL, out));
    EXPECT_CONTENTS(out, expected, UINT);
    EXPECT_OK(skl_scatter(pattern.handle, x, out));
    expected = scattered(pattern, maps, expected, sizeof *maps);
    EXPECT_OK(skl_gather(pattern.handle, out, x));
    EXPECT_CONTENTS(x, gathered(pattern, expected, sizeof *maps), UINT);
}

TEST(migration_kernels)
{
    uint32_t *data = random_elements(UINT, SHORT);
    skl_vector *x = make_vector(UINT, SHORT, EVEN, data), *moved = NULL;
    EXPECT_OK(skl_migrate(remainder_function(), x, SKL_ARGS(skl_uint(SHORT)), x, &moved));
    adopt(moved);
    EXPECT_CONTENTS(moved, migrated(data, SHORT, cuts_of(x)), UINT);
}
