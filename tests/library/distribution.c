/* Every change of distribution, and merging. */
#include <string.h>

#include "fixtures.h"

static const skl_distribution plain[] = {SKL_BLOCK, SKL_COPY, SKL_SINGLE};
static const uint64_t lengths[] = {0, 1, 3, 1001, 40009};

/* A device's copy shows only in what that device computes, so this reads through even blocks. */
static void expect_on_devices(skl_vector *x, const uint32_t *values)
{
    uint64_t length = skl_vector_length(x);
    skl_vector *out = make_vector(UINT, length, EVEN, NULL);
    EXPECT_OK(skl_map(scramble_function(), x, NULL, out));
    EXPECT_CONTENTS(out, scrambled(values, length), UINT);
    EXPECT_CONTENTS(x, values, UINT);
}

TEST_EACH(every_change_keeps_the_contents, COUNT_OF(plain) * LAYOUTS)
{
    layout from = row % LAYOUTS;
    skl_distribution to = plain[row / LAYOUTS];
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        uint32_t *values = NULL;
        skl_vector *on_devices = computed_vector(lengths[i], from, &values);
        skl_vector *on_host = make_vector(UINT, lengths[i], from, values);
        test_note("length %" PRIu64, lengths[i]);
        EXPECT_OK(skl_vector_distribute(on_devices, to));
        EXPECT_OK(skl_vector_distribute(on_host, to));
        ck_assert_int_eq(skl_vector_distribution(on_devices), to);
        expect_on_devices(on_devices, values);
        expect_on_devices(on_host, values);
    }
}

TEST(elements_of_odd_sizes_travel_whole)
{
    element types[] = {colour_type(), particle_type(), wide_type()};
    const skl_distribution route[] = {SKL_COPY, SKL_SINGLE, SKL_BLOCK, SKL_SINGLE, SKL_COPY};
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        void *data = random_elements(types[t], 3001);
        skl_vector *x = make_vector(types[t], 3001, RAGGED, data);
        for (size_t i = 0; i < COUNT_OF(route); i++)
            EXPECT_OK(skl_vector_distribute(x, route[i]));
        EXPECT_CONTENTS(x, data, types[t]);
    }
}

TEST_EACH(balance_evens_out_any_cuts, BLOCK_LAYOUTS)
{
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        uint32_t *values = NULL;
        skl_vector *x = computed_vector(lengths[i], row, &values);
        EXPECT_OK(skl_vector_balance(x));
        ck_assert(same_cuts(cuts_of(x), cuts_of(make_vector(UINT, lengths[i], EVEN, NULL))));
        expect_on_devices(x, values);
    }
}

/* Each device composes a map of its own onto every element of its copy. */
static void update_copies(skl_vector *x, uint32_t *model)
{
    uint64_t devices = (uint64_t)skl_device_count(test_context());
    uint64_t length = skl_vector_length(x);
    uint32_t *seeds = random_maps(devices);
    skl_function *stamp = make_function("void stamp(uint seed, __global uint *copy, uint length)\n"
                                        "{\n"
                                        "    for (uint i = 0; i < length; i++)\n"
                                        "        copy[i] = copy[i] - 0x10000 + (seed ^ i << 17);\n"
                                        "}\n");
    EXPECT_OK(skl_map(stamp, make_vector(UINT, devices, EVEN, seeds),
                      SKL_ARGS(skl_whole(x), skl_uint(length)), NULL));
    for (uint64_t device = 0; device < devices; device++)
        for (uint32_t i = 0; i < length; i++)
            model[i] = compose(model[i], seeds[device] ^ i << 17);
}

TEST_EACH(merge_folds_old_contents_then_copies_in_device_order, COUNT_OF(plain) * LAYOUTS)
{
    skl_distribution to = plain[row / LAYOUTS];
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        uint32_t *model = random_maps(lengths[i]);
        skl_vector *x = make_vector(UINT, lengths[i], row % LAYOUTS, model);
        for (int round = 0; round < 2; round++) {
            test_note("length %" PRIu64 ", round %d", lengths[i], round);
            EXPECT_OK(skl_vector_accumulate(x, compose_operator()));
            ck_assert_int_eq(skl_vector_distribution(x), SKL_REDUCE);
            update_copies(x, model);
            EXPECT_OK(skl_vector_distribute(x, to));
            ck_assert_int_eq(skl_vector_distribution(x), to);
        }
        expect_on_devices(x, model);
    }
}

TEST_EACH(merge_counts_a_filled_value_once, 3)
{
    enum { LENGTH = 1001 };
    const uint32_t values[] = {0, COMPOSE_IDENTITY, 0x30005};
    uint32_t *model = test_allocate(LENGTH, sizeof *model);
    skl_vector *x = make_vector(UINT, LENGTH, COPIED, NULL);
    for (size_t i = 0; i < LENGTH; i++)
        model[i] = values[row];
    if (row > 0)
        EXPECT_OK(skl_vector_fill(x, model, sizeof *model));
    EXPECT_OK(skl_vector_accumulate(x, compose_operator()));
    update_copies(x, model);
    EXPECT_OK(skl_vector_distribute(x, SKL_BLOCK));
    expect_on_devices(x, model);
}

enum { BY_READ, BY_MAP, BY_WRITE, BY_COPY, BY_REDUCE, BY_ACCUMULATE, BY_BALANCE, USES };

TEST_EACH(any_other_use_merges_into_blocks_first, USES)
{
    enum { LENGTH = 1001 };
    uint32_t *model = random_maps(LENGTH);
    skl_vector *x = make_vector(UINT, LENGTH, SINGLE, model);
    skl_vector *other = make_vector(UINT, LENGTH, EVEN, NULL);
    uint32_t value = 0;

    /* The vector must keep what it needs of the operator. */
    size_t mark = test_mark();
    EXPECT_OK(skl_vector_accumulate(x, compose_operator()));
    test_unwind(mark);
    update_copies(x, model);

    if (row == BY_READ) {
        EXPECT_OK(skl_vector_read(x, 7, 1, &value));
        ck_assert_uint_eq(value, model[7]);
    } else if (row == BY_MAP) {
        EXPECT_OK(skl_map(scramble_function(), x, NULL, other));
        EXPECT_CONTENTS(other, scrambled(model, LENGTH), UINT);
    } else if (row == BY_WRITE) {
        EXPECT_OK(skl_vector_write(x, 7, 1, &value));
        model[7] = value;
    } else if (row == BY_COPY) {
        EXPECT_OK(skl_vector_copy(x, other));
        EXPECT_CONTENTS(other, model, UINT);
    } else if (row == BY_REDUCE) {
        EXPECT_OK(skl_reduce(compose_operator(), x, NULL, sizeof value, &value));
        ck_assert_uint_eq(value, composed(model, LENGTH));
    } else if (row == BY_ACCUMULATE) {
        EXPECT_OK(skl_vector_accumulate(x, add_operator()));
    } else {
        EXPECT_OK(skl_vector_balance(x));
    }
    ck_assert_int_eq(skl_vector_distribution(x), row == BY_ACCUMULATE ? SKL_REDUCE : SKL_BLOCK);
    expect_on_devices(x, model);
}

TEST(merge_takes_256_byte_elements)
{
    enum { LENGTH = 2003 };
    wide *model = random_wides(LENGTH);
    skl_vector *x = make_vector(wide_type(), LENGTH, RAGGED, model);
    skl_function *mark =
        make_function("void mark(uint i, __global wide *x) { x[i].lanes[63] = i; }");
    EXPECT_OK(skl_vector_accumulate(x, wide_operator()));
    EXPECT_OK(skl_map(mark, make_vector(UINT, LENGTH, EVEN, counting(LENGTH)),
                      SKL_ARGS(skl_whole(x)), NULL));
    EXPECT_OK(skl_vector_distribute(x, SKL_COPY));
    for (uint32_t i = 0; i < LENGTH; i++)
        model[i].lanes[63] += i;
    EXPECT_CONTENTS(x, model, wide_type());
}

TEST(running_histogram_over_three_batches_totals_300)
{
    enum { BINS = 7, BATCH = 100 };
    skl_vector *bins = make_vector(UINT, BINS, EVEN, NULL);
    uint32_t expected[BINS] = {0};
    uint32_t total = 0;
    for (int batch = 0; batch < 3; batch++) {
        uint32_t *samples = random_elements(UINT, BATCH);
        for (size_t i = 0; i < BATCH; i++)
            expected[samples[i] % BINS]++;
        EXPECT_OK(skl_vector_accumulate(bins, add_operator()));
        EXPECT_OK(skl_map(tally_function(), make_vector(UINT, BATCH, EVEN, samples),
                          SKL_ARGS(skl_whole(bins), skl_uint(BINS)), NULL));
        EXPECT_OK(skl_vector_distribute(bins, SKL_COPY));
    }
    EXPECT_OK(skl_reduce(add_operator(), bins, NULL, sizeof total, &total));
    ck_assert_uint_eq(total, 300);
    EXPECT_CONTENTS(bins, expected, UINT);
}

TEST(copies_of_a_struct_start_as_its_identity)
{
    enum { LENGTH = 1001 };
    interval *model = test_allocate(LENGTH, sizeof *model);
    for (int32_t i = 0; i < LENGTH; i++)
        model[i] = (interval){i, 2 * i};
    skl_vector *x = make_vector(interval_type(), LENGTH, RAGGED, model);
    EXPECT_OK(skl_vector_accumulate(x, join_operator()));
    EXPECT_CONTENTS(x, model, interval_type());
}

TEST(accumulate_needs_an_operator_of_the_vectors_type)
{
    skl_vector *x = make_vector(UINT, 10, EVEN, NULL);
    EXPECT_ERROR(SKL_ERR_TYPE, skl_vector_accumulate(x, float_sum_operator()), "float");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_accumulate(x, blend_function()), "operator");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_accumulate(x, NULL), "");
    ck_assert_int_eq(skl_vector_distribution(x), SKL_BLOCK);
}
