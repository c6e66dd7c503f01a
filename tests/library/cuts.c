/* Chosen cuts, and copies of ranges. */
#include <string.h>

#include "fixtures.h"

/* Parts of 1, 0, 21, 31, 0, 51, ... elements. */
static uint64_t *chosen_cuts(void)
{
    int devices = skl_device_count(test_context());
    uint64_t *cuts = test_allocate((uint64_t)devices + 1, sizeof *cuts);
    for (int d = 0; d < devices; d++)
        cuts[d + 1] = cuts[d] + (d % 3 == 1 ? 0 : 10 * (uint64_t)d + 1);
    return cuts;
}

static uint64_t *told_cuts(const skl_vector *vector)
{
    uint64_t *cuts = test_allocate((uint64_t)skl_device_count(test_context()) + 1, sizeof *cuts);
    EXPECT_OK(skl_vector_cuts(vector, cuts));
    return cuts;
}

static skl_vector *make_chosen(element type)
{
    skl_vector *vector = NULL;
    EXPECT_OK(skl_vector_create_cut(test_context(), type.name, chosen_cuts(), &vector));
    return adopt(vector);
}

TEST(a_vector_lies_where_its_cuts_say)
{
    skl_vector *vector = make_chosen((element){"uint32_t", 4});
    ck_assert(same_cuts(cuts_of(vector), chosen_cuts()));
    ck_assert(same_cuts(told_cuts(vector), chosen_cuts()));
    ck_assert_str_eq(skl_vector_type(vector), "uint");
    ck_assert_uint_eq(skl_vector_element_size(make_chosen(particle_type())), sizeof(particle));
}

TEST(an_index_view_hands_on_the_cuts_of_its_model)
{
    skl_vector *model = make_chosen(UCHAR), *indices = NULL;
    uint64_t length = skl_vector_length(model);
    EXPECT_OK(skl_index_view_like(model, &indices));
    skl_vector *numbers = make_map_view(narrow_function(), adopt(indices), NULL);
    EXPECT_OK(skl_vector_balance(model));
    ck_assert(same_cuts(told_cuts(numbers), chosen_cuts()));

    skl_vector *out = make_vector(UINT, length, EVEN, NULL);
    uint64_t sent = counter("bytes_sent");
    EXPECT_OK(skl_map(narrow_function(), indices, NULL, out));
    ck_assert_uint_eq(counter("bytes_sent"), sent);
    ck_assert(same_cuts(cuts_of(out), chosen_cuts()));
    EXPECT_CONTENTS(out, counting(length), UINT);
}

TEST(a_wrapped_array_is_cut_between_the_devices_of_a_rank)
{
    int locals = skl_local_device_count(test_context()), first = 0;
    MPI_Exscan(&locals, &first, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    uint64_t *cuts = chosen_cuts(), *counts = test_allocate((uint64_t)locals, sizeof *counts);
    first = test_rank() == 0 ? 0 : first;
    for (int d = 0; d < locals; d++)
        counts[d] = cuts[first + d + 1] - cuts[first + d];
    uint64_t length = cuts[skl_device_count(test_context())];
    uint32_t *data = counting(length);
    skl_vector *vector = NULL;
    EXPECT_OK(skl_vector_wrap_cut(test_context(), "uint", data + cuts[first], counts, &vector));
    ck_assert(same_cuts(cuts_of(adopt(vector)), cuts));
    EXPECT_OK(skl_map(scramble_function(), vector, NULL, vector));
    EXPECT_CONTENTS(vector, scrambled(counting(length), length), UINT);
}

TEST(bad_cuts_are_refused)
{
    skl_context *context = test_context();
    skl_vector *vector = NULL;
    uint64_t *cuts = chosen_cuts();
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_create_cut(context, "uint", NULL, &vector), "NULL");
    cuts[0] = 1;
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_create_cut(context, "uint", cuts, &vector), "at 0");
    cuts[0] = 0;
    cuts[1] = UINT64_MAX;
    EXPECT_ERROR(skl_device_count(context) > 1 ? SKL_ERR_ARGUMENT : SKL_ERR_MEMORY,
                 skl_vector_create_cut(context, "uint", cuts, &vector), "");
    uint64_t *counts = test_allocate((uint64_t)skl_local_device_count(context), sizeof *counts);
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_vector_wrap_cut(context, "uint", cuts, test_rank() ? counts : NULL, &vector),
                 "counts");
    memset(counts, 0xff, (size_t)skl_local_device_count(context) * sizeof *counts);
    EXPECT_ERROR(SKL_ERR_MEMORY, skl_vector_wrap_cut(context, "uint", cuts, counts, &vector), "");
    ck_assert_ptr_null(vector);
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_cuts(make_vector(UINT, 5, COPIED, NULL), cuts), "COPY");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_cuts(make_vector(UINT, 5, SINGLE, NULL), cuts), "");
}

TEST_EACH(a_range_is_copied_between_any_layouts, LAYOUT_PAIRS)
{
    enum { FROM_LENGTH = 1500, TO_LENGTH = 1111 };
    uint32_t *source, *expected = random_elements(UINT, TO_LENGTH);
    skl_vector *from = computed_vector(FROM_LENGTH, row / LAYOUTS, &source);
    skl_vector *to = make_vector(UINT, TO_LENGTH, row % LAYOUTS, expected);
    skl_distribution before = skl_vector_distribution(to);
    uint64_t *cuts = before == SKL_BLOCK ? told_cuts(to) : NULL;
    for (uint64_t count = TO_LENGTH; count > 0; count /= 5) {
        uint64_t first = random_below(FROM_LENGTH - count + 1);
        uint64_t to_first = random_below(TO_LENGTH - count + 1);
        EXPECT_OK(skl_vector_copy_range(from, first, count, to, to_first));
        memcpy(expected + to_first, source + first, count * sizeof *source);
        EXPECT_CONTENTS(to, expected, UINT);
    }
    ck_assert_int_eq(skl_vector_distribution(to), before);
    ck_assert(!cuts || same_cuts(told_cuts(to), cuts));
    EXPECT_OK(skl_map(scramble_function(), to, NULL, to));
    EXPECT_CONTENTS(to, scrambled(expected, TO_LENGTH), UINT);
}

TEST_EACH(a_range_is_copied_within_a_vector_and_from_a_view, LAYOUTS)
{
    enum { LENGTH = 1000 };
    uint32_t *expected = test_allocate(LENGTH, sizeof *expected);
    skl_vector *vector = make_vector(UINT, LENGTH, row, NULL);
    skl_vector *numbers = make_map_view(narrow_function(), make_index_view(LENGTH), NULL);
    EXPECT_OK(skl_vector_copy_range(numbers, 700, 300, vector, 50));
    EXPECT_OK(skl_vector_copy_range(vector, 0, 400, vector, 400));
    for (uint32_t i = 0; i < 300; i++)
        expected[50 + i] = expected[450 + i] = 700 + i;
    EXPECT_CONTENTS(vector, expected, UINT);

    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_copy_range(vector, 0, 401, vector, 400), "overlap");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_copy_range(numbers, 1, LENGTH, vector, 0), "source");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_copy_range(numbers, 0, 2, vector, UINT64_MAX),
                 "target");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_vector_copy_range(make_index_view(5), 0, 1, vector, 0), "ulong");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_copy_range(vector, 0, 1, numbers, 0), "view");
    EXPECT_OK(skl_vector_copy_range(vector, LENGTH, 0, vector, LENGTH));
    EXPECT_CONTENTS(vector, expected, UINT);
}
