/* Lengths past a thousand tiles. */
#include "fixtures.h"

enum { LENGTH = 9500003 };

TEST(scan_and_reduce_pass_a_thousand_tiles)
{
    uint32_t *maps = random_maps(LENGTH);
    uint32_t total = 0;
    skl_vector *x = make_vector(UINT, LENGTH, LAST_RANK, maps);
    EXPECT_OK(skl_reduce(compose_operator(), x, NULL, sizeof total, &total));
    ck_assert_uint_eq(total, composed(maps, LENGTH));
    EXPECT_OK(skl_scan(compose_operator(), x, NULL, x));
    EXPECT_CONTENTS(x, scanned(maps, LENGTH, false), UINT);
}

TEST(filter_passes_a_thousand_tiles)
{
    uint32_t *data = random_elements(UINT, LENGTH);
    uint64_t count = 0;
    uint32_t *expected = kept_below(data, LENGTH, 1U << 31, &count);
    skl_vector *kept = make_filtered(below_function(), make_vector(UINT, LENGTH, LAST_RANK, data),
                                     SKL_ARGS(skl_uint(1U << 31)));
    ck_assert_uint_eq(skl_vector_length(kept), count);
    EXPECT_CONTENTS(kept, expected, UINT);
}

TEST(sort_passes_a_thousand_tiles)
{
    uint32_t *data = random_elements(UINT, LENGTH);
    skl_vector *x = make_vector(UINT, LENGTH, RAGGED, data);
    EXPECT_OK(skl_sort(low_byte_function(), x, NULL, x));
    sort_by_low_byte(data, LENGTH);
    EXPECT_CONTENTS(x, data, UINT);
}

TEST(merge_passes_many_chunks)
{
    uint32_t *samples = random_elements(UINT, SEVERAL_TILES);
    uint32_t *expected = counting(LENGTH);
    skl_vector *bins = make_vector(UINT, LENGTH, EVEN, expected);
    EXPECT_OK(skl_vector_accumulate(bins, add_operator()));
    EXPECT_OK(skl_map(tally_function(), make_vector(UINT, SEVERAL_TILES, EVEN, samples),
                      SKL_ARGS(skl_whole(bins), skl_uint(LENGTH)), NULL));
    EXPECT_OK(skl_vector_distribute(bins, SKL_COPY));
    for (size_t i = 0; i < SEVERAL_TILES; i++)
        expected[samples[i] % LENGTH]++;
    EXPECT_CONTENTS(bins, expected, UINT);
}
