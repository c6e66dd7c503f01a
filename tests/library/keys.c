/* Reduce by key, and migration. */
#include <string.h>

#include "pattern_fixtures.h"

static const uint64_t lengths[] = {0, 1, 2, 33, 1000, 20011};

static void expect_composed_by_key(skl_vector *keys, const int64_t *key_data, skl_vector *x,
                                   const uint32_t *data)
{
    int64_t *expected_keys;
    uint32_t *expected;
    uint64_t count =
        composed_by_key(key_data, data, skl_vector_length(x), &expected_keys, &expected);
    skl_vector *distinct = NULL, *out = NULL;
    EXPECT_OK(skl_reduce_by_key(compose_operator(), keys, x, NULL, &distinct, &out));
    ck_assert_uint_eq(skl_vector_length(adopt(distinct)), count);
    ck_assert(same_cuts(cuts_of(distinct), cuts_of(adopt(out))));
    EXPECT_CONTENTS(distinct, expected_keys, LONG);
    EXPECT_CONTENTS(out, expected, UINT);
}

TEST_EACH(reduce_by_key_keeps_order_for_one_few_or_all_keys, LAYOUTS)
{
    static const uint64_t key_ranges[] = {1, 40, 3000, 0};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        size_t mark = test_mark();
        uint64_t length = lengths[i], range = key_ranges[(i + (size_t)row) % COUNT_OF(key_ranges)];
        test_note("length %" PRIu64 ", %" PRIu64 " keys", length, range);
        int64_t *keys = random_elements(LONG, length);
        for (uint64_t k = 0; range > 0 && k < length; k++)
            keys[k] %= (int64_t)range;
        uint32_t *data = random_maps(length);
        expect_composed_by_key(make_vector(LONG, length, (layout)random_below(LAYOUTS), keys), keys,
                               make_vector(UINT, length, row, data), data);
        test_unwind(mark);
    }
}

TEST(reduce_by_key_takes_views)
{
    enum { LENGTH = 5000 };
    skl_function *key = make_function("long key(ulong i) { return (long)(i * i % 101) - 50; }");
    int64_t *keys = test_allocate(LENGTH, sizeof *keys);
    for (int64_t i = 0; i < LENGTH; i++)
        keys[i] = i * i % 101 - 50;
    uint32_t *maps = random_maps(LENGTH);
    known_pattern pattern = random_pattern(ANYWHERE, LENGTH, RAGGED, LENGTH, EVEN);
    expect_composed_by_key(make_map_view(key, make_index_view(LENGTH), NULL), keys,
                           make_gather_view(pattern.handle, make_vector(UINT, LENGTH, EVEN, maps)),
                           gathered(pattern, maps, sizeof *maps));
}

TEST(distinct_keys_are_spread_over_the_devices)
{
    enum { LENGTH = 30000 };
    skl_vector *distinct = NULL, *out = NULL;
    EXPECT_OK(skl_reduce_by_key(compose_operator(),
                                make_vector(LONG, LENGTH, LAST_RANK, random_elements(LONG, LENGTH)),
                                make_vector(UINT, LENGTH, LAST_RANK, NULL), NULL, &distinct, &out));
    uint64_t *cuts = cuts_of(adopt(distinct));
    int devices = skl_device_count(test_context());
    adopt(out);
    /* A cut is off by less than one of each device's 32 samples, and one more for the rounding. */
    for (int d = 0; d < devices; d++)
        ck_assert_uint_le(cuts[d + 1] - cuts[d], LENGTH / (uint64_t)devices + 4 * LENGTH / 32);
}

TEST_EACH(migration_takes_each_element_to_its_index_in_order, LAYOUT_PAIRS)
{
    enum { MODEL = 37 };
    uint64_t length = lengths[(size_t)row % 7 % COUNT_OF(lengths)];
    uint32_t *data = random_elements(UINT, length);
    skl_vector *model = make_vector(FLOAT, MODEL, row % LAYOUTS, NULL), *out = NULL;
    uint64_t *cuts =
        cuts_of(row % LAYOUTS >= BLOCK_LAYOUTS ? make_vector(FLOAT, MODEL, EVEN, NULL) : model);
    for (int d = 1; row % LAYOUTS == SINGLE && d < skl_device_count(test_context()); d++)
        cuts[d] = MODEL;
    uint32_t *expected = migrated(data, length, cuts);
    EXPECT_OK(skl_migrate(remainder_function(), make_vector(UINT, length, row / LAYOUTS, data),
                          SKL_ARGS(skl_uint(MODEL)), model, &out));
    ck_assert(same_cuts(cuts_of(adopt(out)), cuts));
    EXPECT_CONTENTS(out, expected, UINT);
}

TEST(bad_keys_and_migrations_are_refused)
{
    skl_vector *x = make_vector(UINT, 100, EVEN, counting(100)), *distinct = NULL, *out = NULL;
    skl_vector *floats = make_vector(FLOAT, 100, EVEN, NULL);
    skl_function *op = compose_operator();
    EXPECT_ERROR(SKL_ERR_TYPE, skl_reduce_by_key(op, floats, x, NULL, &distinct, &out), "integer");
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_reduce_by_key(op, make_index_view(9), x, NULL, &distinct, &out),
                 "9 keys for 100");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_reduce_by_key(op, x, x, NULL, NULL, &out), "distinct");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_reduce_by_key(op, NULL, x, NULL, &distinct, &out), "NULL");

    const skl_arg *hundred = SKL_ARGS(skl_uint(100));
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_migrate(remainder_function(), x, hundred, make_index_view(71), &out),
                 "position 71 an index outside the model");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_migrate(remainder_function(), x, hundred, NULL, &out),
                 "model");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_migrate(float_sum_operator(), floats, hundred, x, &out),
                 "integer");
    ck_assert(!distinct && !out);
}
