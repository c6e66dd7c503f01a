/* Creating, reading, writing, filling and copying vectors. */
#include <string.h>

#include "fixtures.h"

TEST_EACH(new_vector_reads_as_zero_on_host_and_device, LAYOUTS)
{
    enum { LENGTH = 5000 };
    uint32_t *zeros = test_allocate(LENGTH, sizeof *zeros);
    uint32_t *unused = NULL;

    /* Leaves used buffers behind for the new vectors to pick up. */
    size_t mark = test_mark();
    contents(computed_vector(LENGTH, row, &unused), UINT);
    test_unwind(mark);

    skl_vector *x = make_vector(UINT, LENGTH, row, NULL);
    EXPECT_OK(skl_map(scramble_function(), x, NULL, x));
    EXPECT_CONTENTS(x, scrambled(zeros, LENGTH), UINT);
    EXPECT_CONTENTS(make_vector(UINT, LENGTH, row, NULL), zeros, UINT);
}

TEST(default_cuts_are_even)
{
    uint64_t devices = (uint64_t)skl_device_count(test_context());
    for (uint64_t length = 0; length < 3 * devices; length++) {
        skl_vector *x = make_vector(UINT, length, EVEN, NULL);
        uint64_t *cuts = cuts_of(x);
        uint64_t extra = length % devices;
        ck_assert_int_eq(skl_vector_distribution(x), SKL_BLOCK);
        for (uint64_t d = 0; d < devices; d++)
            ck_assert_uint_eq(cuts[d], d * (length / devices) + (d < extra ? d : extra));
    }
}

TEST(create_like_takes_length_and_cuts)
{
    skl_vector *model = make_wrapped(UINT, 1001, counting(1001));
    skl_vector *like = NULL;
    EXPECT_OK(skl_vector_create_like(model, "float4", &like));
    ck_assert(same_cuts(cuts_of(adopt(like)), cuts_of(model)));
}

TEST(create_per_device_gives_each_device_the_count)
{
    skl_vector *x = NULL;
    EXPECT_OK(skl_vector_create_per_device(test_context(), "short", 7, &x));
    uint64_t *cuts = cuts_of(adopt(x));
    for (uint64_t d = 0; d <= (uint64_t)skl_device_count(test_context()); d++)
        ck_assert_uint_eq(cuts[d], 7 * d);
}

TEST_EACH(ranges_are_written_and_read_over_device_contents, LAYOUTS)
{
    enum { LENGTH = 3001 };
    uint32_t *model = NULL;
    skl_vector *x = computed_vector(LENGTH, row, &model);
    uint32_t *found = test_allocate(LENGTH, sizeof *found);
    for (int round = 0; round < 12; round++) {
        uint64_t first = random_below(LENGTH + 1);
        uint64_t count = random_below(LENGTH - first + 1) >> random_below(8);
        uint32_t *data = random_elements(UINT, count);
        test_note("round %d", round);
        EXPECT_OK(skl_vector_write(x, first, count, data));
        memcpy(model + first, data, count * sizeof *data);
        memset(data, 0, count * sizeof *data);

        first = random_below(LENGTH + 1);
        count = random_below(LENGTH - first + 1);
        EXPECT_OK(skl_vector_read(x, first, count, found));
        EXPECT_SAME(found, model + first, count, UINT);
        if (round % 3 == 2) {
            EXPECT_OK(skl_map(scramble_function(), x, NULL, x));
            model = scrambled(model, LENGTH);
        }
    }
    EXPECT_CONTENTS(x, model, UINT);
}

TEST_EACH(fill_takes_elements_of_any_size, LAYOUTS)
{
    enum { LENGTH = 1027 };
    element types[] = {UCHAR, colour_type(), UINT, particle_type(), {"long16", 128}, wide_type()};
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        element type = types[t];
        char *value = random_elements(type, 1);
        char *expected = test_allocate(LENGTH, type.size);
        for (size_t i = 0; i < LENGTH; i++)
            memcpy(expected + i * type.size, value, type.size);

        skl_vector *x = make_vector(type, LENGTH, row, random_elements(type, LENGTH));
        EXPECT_OK(skl_vector_fill(x, value, type.size));
        memset(value, 0, type.size);
        EXPECT_CONTENTS(x, expected, type);
        EXPECT_OK(skl_vector_fill(x, expected, type.size));
        EXPECT_OK(skl_vector_write(x, 5, 1, value));
        memset(expected + 5 * type.size, 0, type.size);
        EXPECT_OK(skl_vector_distribute(x, SKL_COPY));
        EXPECT_CONTENTS(x, expected, type);
    }
}

TEST_EACH(copy_joins_any_two_layouts_and_keeps_both, LAYOUT_PAIRS)
{
    enum { LENGTH = 2003 };
    uint32_t *values = NULL;
    skl_vector *from = computed_vector(LENGTH, row / LAYOUTS, &values);
    skl_vector *to = make_vector(UINT, LENGTH, row % LAYOUTS, counting(LENGTH));
    skl_distribution from_before = skl_vector_distribution(from);
    skl_distribution to_before = skl_vector_distribution(to);
    EXPECT_OK(skl_vector_copy(from, to));
    EXPECT_OK(skl_vector_copy(to, to));
    EXPECT_OK(skl_map(scramble_function(), from, NULL, from));
    EXPECT_CONTENTS(to, values, UINT);
    EXPECT_CONTENTS(from, scrambled(values, LENGTH), UINT);
    ck_assert_int_eq(skl_vector_distribution(from), from_before);
    ck_assert_int_eq(skl_vector_distribution(to), to_before);
}

TEST(bad_ranges_and_sizes_are_refused_and_change_nothing)
{
    uint32_t *data = counting(11);
    skl_vector *x = make_vector(UINT, 10, EVEN, data);
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_write(x, 0, 11, data), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_write(x, 11, 0, data), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_write(x, UINT64_MAX, 2, data), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_write(x, 0, 1, NULL), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_read(x, 5, 6, data), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_read(x, 2, UINT64_MAX, data), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_read(x, 0, 1, NULL), "");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_vector_fill(x, data, 8), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_fill(x, NULL, 4), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_copy(make_vector(UINT, 9, EVEN, NULL), x), "");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_vector_copy(make_vector(FLOAT, 10, EVEN, NULL), x), "float");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_copy(x, NULL), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_distribute(x, SKL_REDUCE), "accumulate");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_distribute(x, (skl_distribution)9), "");
    EXPECT_OK(skl_vector_write(x, 10, 0, NULL));
    EXPECT_OK(skl_vector_read(x, 10, 0, NULL));
    EXPECT_OK(skl_vector_destroy(NULL));
    EXPECT_CONTENTS(x, data, UINT);
}

TEST(bad_creation_is_refused)
{
    skl_context *context = test_context();
    skl_vector *x = NULL;
    EXPECT_ERROR(SKL_ERR_TYPE, skl_vector_create(context, "float5", 1, &x), "float5");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_vector_create(context, "void", 1, &x), "void");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_vector_create(context, "", 1, &x), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_create(context, NULL, 1, &x), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_create(context, "int", 1, NULL), "");
    ck_assert_ptr_null(x);
}

TEST(part_too_large_for_a_device_gives_both_sizes)
{
    uint64_t limit = device_limit("allocation");
    skl_vector *x = NULL;
    EXPECT_ERROR(SKL_ERR_MEMORY,
                 skl_vector_create_per_device(test_context(), "uchar", limit + 1, &x),
                 test_format("%" PRIu64, limit));
    ck_assert_ptr_nonnull(strstr(skl_error_message(), test_format("%" PRIu64, limit + 1)));
}

TEST(sizes_that_overflow_are_refused)
{
    const uint64_t lengths[] = {UINT64_MAX, UINT64_C(1) << 63, UINT64_C(1) << 62,
                                (UINT64_C(1) << 61) + 1};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        skl_vector *x = NULL;
        ck_assert_int_ne(skl_vector_create(test_context(), "long", lengths[i], &x), SKL_OK);
        ck_assert_int_ne(skl_vector_create_per_device(test_context(), "long", lengths[i], &x),
                         SKL_OK);
    }
}

TEST(vector_too_large_to_copy_stays_in_blocks)
{
    if (skl_device_count(test_context()) == 1)
        SKIP("needs two devices");
    uint64_t length = device_limit("allocation") + 1;
    skl_vector *x = make_vector(UCHAR, length, EVEN, NULL);
    EXPECT_ERROR(SKL_ERR_MEMORY, skl_vector_distribute(x, SKL_COPY),
                 test_format("%" PRIu64, length));
    EXPECT_ERROR(SKL_ERR_MEMORY, skl_vector_distribute(x, SKL_SINGLE), "");
    ck_assert_int_eq(skl_vector_distribution(x), SKL_BLOCK);
}

TEST(destroyed_input_lives_until_queued_work_is_done)
{
    uint32_t *data = random_elements(UINT, SEVERAL_TILES);
    skl_vector *out = make_vector(UINT, SEVERAL_TILES, EVEN, NULL);
    size_t mark = test_mark();
    EXPECT_OK(
        skl_map(scramble_function(), make_vector(UINT, SEVERAL_TILES, EVEN, data), NULL, out));
    test_unwind(mark);

    uint32_t *other = NULL;
    skl_vector *successor = computed_vector(SEVERAL_TILES, EVEN, &other);
    EXPECT_CONTENTS(out, scrambled(data, SEVERAL_TILES), UINT);
    EXPECT_CONTENTS(successor, other, UINT);
}

TEST(write_does_not_overtake_a_queued_upload)
{
    uint32_t *before = random_elements(UINT, SEVERAL_TILES);
    uint32_t *after = random_elements(UINT, SEVERAL_TILES);
    skl_vector *x = make_vector(UINT, SEVERAL_TILES, EVEN, before);
    skl_vector *out = make_vector(UINT, SEVERAL_TILES, EVEN, NULL);
    skl_function *f = scramble_function();
    for (int i = 0; i < 50; i++)
        EXPECT_OK(skl_map(f, out, NULL, out));
    EXPECT_OK(skl_map(f, x, NULL, out));
    EXPECT_OK(skl_vector_write(x, 0, SEVERAL_TILES, after));
    EXPECT_CONTENTS(out, scrambled(before, SEVERAL_TILES), UINT);
    EXPECT_CONTENTS(x, after, UINT);
}
