/* Host access: acquire, release and wrapped arrays. */
#include <string.h>
#include <sys/mman.h>

#include "fixtures.h"

enum { LENGTH = 2003 };

TEST_EACH(acquire_shows_this_ranks_elements, LAYOUTS)
{
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(LENGTH, row, &values);
    skl_part part;
    EXPECT_OK(skl_vector_acquire(x, SKL_READ, &part));
    if (part.count)
        EXPECT_SAME(part.data, values + part.first, part.count, UINT);
    EXPECT_OK(skl_vector_release(x));

    uint64_t before = 0;
    MPI_Scan(&part.count, &before, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (row == COPIED || (row == SINGLE && test_rank() == 0))
        ck_assert(part.first == 0 && part.count == LENGTH);
    else if (row == SINGLE)
        ck_assert_uint_eq(part.count, 0);
    else
        ck_assert_uint_eq(part.first + part.count, before);
}

TEST_EACH(writes_through_acquire_reach_the_devices, LAYOUTS)
{
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(LENGTH, row, &values);
    skl_part part;
    if (row == COPIED) {
        EXPECT_ERROR(SKL_ERR_STATE, skl_vector_acquire(x, SKL_WRITE, &part), "SKL_COPY");
        EXPECT_ERROR(SKL_ERR_STATE, skl_vector_acquire(x, SKL_READ_WRITE, &part), "SKL_COPY");
        return;
    }
    EXPECT_OK(skl_vector_acquire(x, SKL_READ_WRITE, &part));
    for (uint64_t i = 0; i < part.count; i++)
        ((uint32_t *)part.data)[i] = scramble(((uint32_t *)part.data)[i]);
    EXPECT_OK(skl_vector_release(x));
    EXPECT_OK(skl_map(scramble_function(), x, NULL, x));
    EXPECT_CONTENTS(x, scrambled(scrambled(values, LENGTH), LENGTH), UINT);

    EXPECT_OK(skl_map(scramble_function(), x, NULL, x));
    EXPECT_OK(skl_vector_acquire(x, SKL_WRITE, &part));
    for (uint64_t i = 0; i < part.count; i++)
        ((uint32_t *)part.data)[i] = (uint32_t)(part.first + i);
    EXPECT_OK(skl_vector_release(x));
    EXPECT_OK(skl_map(scramble_function(), x, NULL, x));
    EXPECT_CONTENTS(x, scrambled(counting(LENGTH), LENGTH), UINT);
}

TEST(range_moves_only_its_own_elements)
{
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(LENGTH, EVEN, &values);
    skl_function *f = scramble_function();
    skl_part whole;
    skl_part halo;
    EXPECT_OK(skl_vector_acquire(x, SKL_READ, &whole));
    EXPECT_OK(skl_vector_release(x));
    EXPECT_OK(skl_map(f, x, NULL, x));
    values = scrambled(values, LENGTH);

    uint64_t down = counter("bytes_to_host");
    uint64_t up = counter("bytes_to_device");
    uint64_t last = whole.first + whole.count - 3;
    EXPECT_OK(skl_vector_acquire_range(x, SKL_READ, last, 3, &halo));
    ck_assert(halo.first == last && halo.count == 3);
    EXPECT_SAME(halo.data, values + last, 3, UINT);
    EXPECT_OK(skl_vector_release(x));

    uint64_t written[] = {whole.first, last + 1};
    for (size_t i = 0; i < COUNT_OF(written); i++) {
        EXPECT_OK(skl_vector_acquire_range(x, SKL_WRITE, written[i], 2, &halo));
        memset(halo.data, 0, 2 * sizeof *values);
        EXPECT_OK(skl_vector_release(x));
        memset(values + written[i], 0, 2 * sizeof *values);
    }
    EXPECT_OK(skl_map(f, x, NULL, x));
    ck_assert_uint_eq(counter("bytes_to_host") - down, 3 * sizeof *values);
    ck_assert_uint_eq(counter("bytes_to_device") - up, 4 * sizeof *values);

    EXPECT_OK(skl_vector_acquire(x, SKL_READ, &whole));
    EXPECT_SAME(whole.data, scrambled(values, LENGTH) + whole.first, whole.count, UINT);
    EXPECT_OK(skl_vector_release(x));
}

TEST(one_rank_may_read_alone)
{
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(LENGTH, EVEN, &values);
    if (test_rank() == test_ranks() - 1) {
        skl_part part;
        EXPECT_OK(skl_vector_acquire(x, SKL_READ, &part));
        EXPECT_SAME(part.data, values + part.first, part.count, UINT);
        EXPECT_OK(skl_vector_release(x));
    }
    EXPECT_OK(skl_vector_distribute(x, SKL_COPY));
    EXPECT_OK(skl_map(scramble_function(), x, NULL, x));
    EXPECT_CONTENTS(x, scrambled(values, LENGTH), UINT);
}

/* The other ranks must not conclude from their own untouched parts that nothing needs to move. */
TEST(write_on_one_rank_to_a_new_vector_reaches_all)
{
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, NULL);
    uint32_t *expected = test_allocate(LENGTH, sizeof *expected);
    skl_part part;
    EXPECT_OK(skl_vector_acquire_range(x, SKL_WRITE, 0, test_rank() == 0, &part));
    if (part.count)
        *(uint32_t *)part.data = 42;
    EXPECT_OK(skl_vector_release(x));
    EXPECT_OK(skl_vector_distribute(x, SKL_COPY));
    expected[0] = 42;
    EXPECT_CONTENTS(x, expected, UINT);
}

TEST(misuse_of_acquire_is_refused)
{
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, counting(LENGTH));
    skl_vector *out = make_vector(UINT, LENGTH, EVEN, NULL);
    skl_function *f = scramble_function();
    skl_part part;
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_release(x), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_acquire(x, (skl_access)0, &part), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_acquire(x, SKL_READ, NULL), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_acquire_range(x, SKL_READ, 0, LENGTH + 1, &part), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_acquire_range(x, SKL_READ, UINT64_MAX, 2, &part), "");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_acquire(make_index_view(5), SKL_READ, &part), "view");
    if (test_ranks() > 1)
        EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_acquire_range(x, SKL_READ, 0, LENGTH, &part), "");

    EXPECT_OK(skl_vector_acquire(x, SKL_READ_WRITE, &part));
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_acquire(x, SKL_READ, &part), "acquired");
    EXPECT_ERROR(SKL_ERR_STATE, skl_map(f, x, NULL, out), "acquired");
    EXPECT_ERROR(SKL_ERR_STATE, skl_map(f, out, NULL, x), "acquired");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_distribute(x, SKL_COPY), "acquired");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_write(x, 0, 1, counting(1)), "acquired");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_fill(x, counting(1), 4), "acquired");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_accumulate(x, add_operator()), "acquired");
    EXPECT_OK(skl_vector_release(x));
    EXPECT_CONTENTS(x, counting(LENGTH), UINT);

    EXPECT_OK(skl_vector_accumulate(x, add_operator()));
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_acquire(x, SKL_READ, &part), "SKL_REDUCE");
}

TEST(wrapped_array_is_current_after_acquire_and_after_destroy)
{
    uint64_t count = test_rank() == 1 ? 0 : 100 + (uint64_t)test_rank();
    uint64_t length = 0;
    MPI_Allreduce(&count, &length, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    uint32_t *data = counting(count);
    uint32_t *once = scrambled(data, count);
    skl_vector *x = NULL;
    skl_part part;
    EXPECT_OK(skl_vector_wrap(test_context(), "uint", count ? data : NULL, count, &x));
    ck_assert_uint_eq(skl_vector_length(x), length);

    EXPECT_OK(skl_map(scramble_function(), x, NULL, x));
    EXPECT_OK(skl_vector_acquire(x, SKL_READ, &part));
    ck_assert(part.count == count && (count == 0 || part.data == data));
    EXPECT_SAME(data, once, count, UINT);
    EXPECT_OK(skl_vector_release(x));

    EXPECT_OK(skl_map(scramble_function(), x, NULL, x));
    EXPECT_OK(skl_vector_destroy(x));
    EXPECT_SAME(data, scrambled(once, count), count, UINT);
}

TEST(wrapped_vector_keeps_its_cuts)
{
    skl_vector *x = make_wrapped(UINT, LENGTH, counting(LENGTH));
    uint64_t *cuts = cuts_of(x);
    uint32_t *values = NULL;
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_distribute(x, SKL_COPY), "wrap");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_distribute(x, SKL_SINGLE), "wrap");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_accumulate(x, add_operator()), "wrap");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_balance(x), "wrap");
    EXPECT_OK(skl_vector_distribute(x, SKL_BLOCK));
    EXPECT_OK(skl_map(scramble_function(), computed_vector(LENGTH, EVEN, &values), NULL, x));
    EXPECT_CONTENTS(x, scrambled(values, LENGTH), UINT);
    ck_assert(same_cuts(cuts_of(x), cuts));
}

TEST(constant_array_is_never_written_nor_touched_after_destroy)
{
    enum { COUNT = 4096 };
    size_t bytes = COUNT * sizeof(uint32_t);
    uint32_t *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(data, MAP_FAILED);
    uint32_t *all = counting(COUNT * (uint64_t)test_ranks());
    memcpy(data, all + (size_t)test_rank() * COUNT, bytes);
    ck_assert_int_eq(mprotect(data, bytes, PROT_READ), 0);

    skl_function *f = scramble_function();
    skl_vector *x = NULL;
    skl_part part;
    EXPECT_OK(skl_vector_wrap_const(test_context(), "uint", data, COUNT, &x));
    uint64_t length = skl_vector_length(x);
    EXPECT_ERROR(SKL_ERR_STATE, skl_map(f, x, NULL, x), "");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_write(x, 0, 1, all), "");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_fill(x, all, sizeof *all), "");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_acquire(x, SKL_WRITE, &part), "");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_load(x, "/dev/zero", 0), "");

    skl_vector *view = make_map_view(f, x, NULL);
    skl_vector *out = make_vector(UINT, length, EVEN, NULL);
    EXPECT_OK(skl_vector_destroy(x));
    ck_assert_int_eq(munmap(data, bytes), 0);
    EXPECT_OK(skl_map(f, view, NULL, out));
    EXPECT_CONTENTS(out, scrambled(scrambled(all, length), length), UINT);
}

TEST(null_array_on_one_rank_fails_on_all)
{
    skl_vector *x = NULL;
    uint32_t *data = test_rank() == test_ranks() - 1 ? NULL : counting(5);
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_wrap(test_context(), "uint", data, 5, &x), "");
    ck_assert_ptr_null(x);
}
