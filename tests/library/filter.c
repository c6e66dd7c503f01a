/* Filter. */
#include "fixtures.h"

static const uint64_t limits[] = {0, 1U << 22, 1U << 31, UINT64_C(1) << 32};

TEST_EACH(filter_keeps_none_few_half_or_all_in_order, LAYOUTS)
{
    skl_function *below = below_function();
    for (size_t i = 0; i < TILE_LENGTHS; i++) {
        size_t mark = test_mark();
        uint64_t length = tile_length(i);
        uint64_t limit = limits[(i + (size_t)row) % COUNT_OF(limits)];
        uint64_t count = 0;
        uint32_t *data = random_elements(UINT, length);
        uint32_t *expected = kept_below(data, length, limit, &count);
        test_note("length %" PRIu64 ", limit %" PRIu64, length, limit);
        skl_vector *kept =
            make_filtered(below, make_vector(UINT, length, row, data), SKL_ARGS(skl_uint(limit)));
        ck_assert_uint_eq(skl_vector_length(kept), count);
        ck_assert_int_eq(skl_vector_distribution(kept), SKL_BLOCK);
        EXPECT_CONTENTS(kept, expected, UINT);
        test_unwind(mark);
    }
}

TEST(survivors_stay_on_their_devices)
{
    enum { LENGTH = 1001, KEPT = 400 };
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, counting(LENGTH));
    uint64_t *expected = cuts_of(x);
    for (int d = 0; d <= skl_device_count(test_context()); d++)
        expected[d] = expected[d] < KEPT ? expected[d] : KEPT;
    skl_vector *kept = make_filtered(below_function(), x, SKL_ARGS(skl_uint(KEPT)));
    ck_assert(same_cuts(cuts_of(kept), expected));
}

/* Only a test against zero keeps 2^32: narrowing the answer to an int would lose it. */
TEST(filter_takes_structs_and_any_answer_but_zero)
{
    particle *data = numbered_particles(SEVERAL_TILES);
    skl_vector *x = make_vector(particle_type(), SEVERAL_TILES, RAGGED, data);
    skl_function *keep = make_function("long keep(particle p) { return (long)p.x % 3 << 32; }");
    skl_vector *kept = make_filtered(keep, x, NULL);
    uint64_t count = 0;
    for (size_t i = 0; i < SEVERAL_TILES; i++)
        if ((int)data[i].x % 3)
            data[count++] = data[i];
    ck_assert_uint_eq(skl_vector_length(kept), count);
    EXPECT_CONTENTS(kept, data, particle_type());
}

TEST(filter_takes_256_byte_elements_and_a_mask)
{
    enum { LENGTH = 2003 };
    wide *data = random_wides(LENGTH);
    uint8_t *mask = random_elements(UCHAR, LENGTH);
    skl_vector *x = make_vector(wide_type(), LENGTH, RAGGED, data);
    skl_vector *kept = make_filtered(make_function("bool keep(wide x, uchar m) { return m & 1; }"),
                                     x, SKL_ARGS(skl_each(make_vector(UCHAR, LENGTH, EVEN, mask))));
    uint64_t count = 0;
    for (size_t i = 0; i < LENGTH; i++)
        if (mask[i] & 1)
            data[count++] = data[i];
    ck_assert_uint_eq(skl_vector_length(kept), count);
    EXPECT_CONTENTS(kept, data, wide_type());
}

TEST(bad_filters_are_refused)
{
    skl_vector *x = make_vector(UINT, 10, EVEN, NULL);
    skl_vector *out = NULL;
    const skl_arg *one = SKL_ARGS(skl_int(1));
    EXPECT_REFUSED(skl_filter(below_function(), x, one, NULL), "");
    EXPECT_REFUSED(skl_filter(below_function(), x, NULL, &out), "below");
    EXPECT_REFUSED(skl_filter(below_function(), make_index_view(5), one, &out), "ulong");
    EXPECT_REFUSED(skl_filter(tally_function(), x, SKL_ARGS(skl_own(x), one[0]), &out), "");
    ck_assert_ptr_null(out);
}
