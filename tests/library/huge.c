/* Sizes past 32 bits. */
#include "pattern_fixtures.h"

TEST_EACH(maximum_of_an_index_view_is_its_last_index, 2)
{
    uint64_t length = row ? (UINT64_C(1) << 32) + 5 : (UINT64_C(1) << 31) - 1;
    uint64_t most = 0;
    skl_function *op = make_operator("ulong most(ulong x, ulong y) { return max(x, y); }", "0");
    EXPECT_OK(skl_reduce(op, make_index_view(length), NULL, sizeof most, &most));
    ck_assert_uint_eq(most, length - 1);
}

/* One device has all positions, so its lists need 64 bits. */
TEST(runs_reach_past_32_bits)
{
    const uint64_t counts[] = {3, UINT64_C(1) << 32, 0, 300}, length = counts[1] + 303;
    const uint64_t expected[] = {2, counts[1] + 2, 0, length - 1};
    int devices = skl_device_count(test_context());
    uint64_t *cuts = test_allocate((uint64_t)devices + 1, sizeof *cuts);
    cuts[devices] = length;
    skl_vector *shape = NULL, *indices = NULL, *out = make_vector(ULONG, 4, EVEN, NULL);
    if (device_limit("allocation") < length)
        SKIP("a device cannot hold 4 GiB in one buffer");
    EXPECT_OK(skl_vector_create_cut(test_context(), "uchar", cuts, &shape));
    EXPECT_OK(skl_index_view_like(adopt(shape), &indices));
    skl_function *op = make_operator("ulong most(ulong x, ulong y) { return max(x, y); }", "0");
    skl_pattern *runs = make_runs(make_vector(ULONG, 4, EVEN, counts), adopt(indices));
    EXPECT_OK(skl_reduce_by_index(op, runs, indices, NULL, out));
    EXPECT_CONTENTS(out, expected, ULONG);
}

TEST(transfer_over_2_gib_is_intact)
{
    uint64_t length = (UINT64_C(1) << 29) + 1001;
    if (device_limit("allocation") < 4 * length)
        SKIP("a device cannot hold 2 GiB in one buffer");
    skl_vector *x = make_vector(UINT, length, LAST_RANK, NULL);
    skl_function *mark = make_function("uint mark(uint x, ulong i) { return x + (uint)i; }");
    skl_vector *index = make_index_view(length);
    EXPECT_OK(skl_zip(mark, x, index, NULL, x));
    EXPECT_OK(skl_vector_distribute(x, SKL_SINGLE));

    skl_part part;
    uint64_t wrong = 0;
    EXPECT_OK(skl_vector_acquire(x, SKL_READ, &part));
    for (uint64_t i = 0; i < part.count; i++)
        wrong += ((const uint32_t *)part.data)[i] != i;
    EXPECT_OK(skl_vector_release(x));
    ck_assert_uint_eq(part.count, test_rank() == 0 ? length : 0);
    ck_assert_uint_eq(wrong, 0);
}
