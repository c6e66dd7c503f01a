/* Loans to CUDA, on the stand-in for the driver. Its pointers are the host's, so the tests read
 * through them. They write by a queued copy, which happens only if the library waits for CUDA. */
#include <dirent.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "machines/mock_cuda.h"
#include "skelter_cuda.h"
#include "support/objects.h"

enum { LENGTH = 70001, MAX_PARTS = MOCK_CUDA_DEVICES };

/* A function of the stand-in, which the library has loaded. */
#define MOCK(name) ((__typeof__(name) *)find_in_mock(#name))

static void *find_in_mock(const char *name)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    void *found = library ? dlsym(library, name) : NULL;
    EXPECT(found, "libcuda.so.1 is not the stand-in");
    return found;
}

static int part_count(void)
{
    return skl_local_device_count(test_context());
}

static void lend(skl_vector *vector, skl_access access, skl_cuda_part parts[MAX_PARTS])
{
    EXPECT_OK(skl_cuda_init(test_context()));
    EXPECT_OK(skl_cuda_acquire(vector, access, parts));
}

static void expect_lent(skl_vector *vector, const uint32_t *expected)
{
    skl_cuda_part parts[MAX_PARTS];
    uint64_t total = 0;
    lend(vector, SKL_READ, parts);
    for (int d = 0; d < part_count(); d++) {
        ck_assert((parts[d].data == NULL) == (parts[d].count == 0));
        if (parts[d].data)
            EXPECT_SAME(parts[d].data, expected + parts[d].first, parts[d].count, UINT);
        total += parts[d].count;
    }
    EXPECT_OK(skl_vector_release(vector));
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    int copies = skl_vector_distribution(vector) == SKL_COPY ? skl_device_count(test_context()) : 1;
    ck_assert_uint_eq(total, skl_vector_length(vector) * (uint64_t)copies);
}

static void queue_write(const skl_cuda_part parts[MAX_PARTS], const uint32_t *values)
{
    __auto_type queue_copy = MOCK(mock_cuda_queue_copy);
    for (int d = 0; d < part_count(); d++) {
        int ordinal;
        EXPECT_OK(skl_cuda_get_device(test_context(), d, &ordinal));
        if (parts[d].data)
            queue_copy(ordinal, parts[d].data, values + parts[d].first,
                       parts[d].count * sizeof *values);
    }
}

/* Increments the vector on the devices, and the array alike. */
static void increment(skl_vector *vector, uint32_t *expected)
{
    for (size_t i = 0; i < LENGTH; i++)
        expected[i]++;
    EXPECT_OK(skl_map(make_function("uint next(uint x) { return x + 1; }"), vector, NULL, vector));
}

static void make_driver_fail(const char *call)
{
    ck_assert_int_eq(call ? setenv("MOCK_CUDA_FAIL", call, 1) : unsetenv("MOCK_CUDA_FAIL"), 0);
}

static int open_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    EXPECT(folder, "/proc/self/fd cannot be read");
    int count = 0;
    while (readdir(folder))
        count++;
    ck_assert_int_eq(closedir(folder), 0);
    return count;
}

TEST_EACH(cuda_sees_the_elements_in_every_layout, LAYOUTS)
{
    const uint32_t *expected = random_elements(UINT, LENGTH);
    expect_lent(make_vector(UINT, LENGTH, row, expected), expected);
}

TEST_EACH(skeletons_and_cuda_take_turns_without_the_host, BLOCK_LAYOUTS)
{
    uint32_t *expected = random_elements(UINT, LENGTH);
    skl_vector *x = make_vector(UINT, LENGTH, row, expected);
    increment(x, expected);
    uint64_t downloaded = counter("bytes_to_host"), uploaded = counter("bytes_to_device");
    for (int turn = 0; turn < 3; turn++) {
        skl_cuda_part parts[MAX_PARTS];
        expect_lent(x, expected);
        expected = random_elements(UINT, LENGTH);
        lend(x, turn == 0 ? SKL_WRITE : SKL_READ_WRITE, parts);
        queue_write(parts, expected);
        EXPECT_OK(skl_vector_release(x));
        increment(x, expected);
    }
    ck_assert_uint_eq(counter("bytes_to_host"), downloaded);
    ck_assert_uint_eq(counter("bytes_to_device"), uploaded);
    EXPECT_CONTENTS(x, expected, UINT);
}

TEST(a_loan_waits_for_queued_skeletons_and_sends_no_message)
{
    enum { MAPS = 200 };
    skl_cuda_part parts[MAX_PARTS];
    uint32_t *expected = random_elements(UINT, LENGTH);
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, expected);
    skl_function *next = make_function("uint next(uint x) { return x + 1; }");
    expect_lent(x, expected);
    for (size_t i = 0; i < LENGTH; i++)
        expected[i] += MAPS;
    uint64_t collectives = counter("collectives");
    for (int map = 0; map < MAPS; map++)
        EXPECT_OK(skl_map(next, x, NULL, x));
    lend(x, SKL_READ, parts);
    EXPECT_SAME(parts[0].data, expected + parts[0].first, parts[0].count, UINT);
    EXPECT_OK(skl_vector_release(x));
    ck_assert_uint_eq(counter("collectives"), collectives);
}

TEST(a_part_that_is_newer_on_each_side_in_places_is_joined)
{
    uint32_t *expected = random_elements(UINT, LENGTH);
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, expected);
    increment(x, expected);
    memset(expected + 100, 7, 50 * sizeof *expected);
    EXPECT_OK(skl_vector_write(x, 100, 50, expected + 100));
    expect_lent(x, expected);
}

TEST(a_wrapped_array_gets_what_cuda_wrote)
{
    skl_cuda_part parts[MAX_PARTS];
    const uint32_t *expected = random_elements(UINT, LENGTH);
    skl_vector *x = make_wrapped(UINT, LENGTH, random_elements(UINT, LENGTH));
    lend(x, SKL_READ_WRITE, parts);
    queue_write(parts, expected);
    EXPECT_OK(skl_vector_release(x));
    EXPECT_CONTENTS(x, expected, UINT);
}

TEST(a_wrapped_array_gets_what_cuda_wrote_even_without_a_release)
{
    skl_cuda_part parts[MAX_PARTS];
    uint32_t *array = random_elements(UINT, LENGTH);
    uint32_t *expected = random_elements(UINT, (size_t)LENGTH * (size_t)test_ranks());
    skl_vector *x;
    EXPECT_OK(skl_vector_wrap(test_context(), "uint", array, LENGTH, &x));
    lend(x, SKL_READ_WRITE, parts);
    queue_write(parts, expected);
    EXPECT_OK(skl_vector_destroy(x));
    EXPECT_SAME(array, expected + parts[0].first, LENGTH, UINT);
}

TEST(a_part_stays_where_it_is_between_block_and_copy)
{
    enum { OVER_A_PAGE = 600000 };
    skl_cuda_part first[MAX_PARTS], later[MAX_PARTS];
    const uint32_t *expected = random_elements(UINT, OVER_A_PAGE);
    skl_vector *x = make_vector(UINT, OVER_A_PAGE, EVEN, expected);
    expect_lent(x, expected);
    EXPECT_OK(skl_vector_distribute(x, SKL_COPY));
    lend(x, SKL_READ, first);
    EXPECT_OK(skl_vector_release(x));

    int allocations = MOCK(mock_cuda_allocations)();
    for (int turn = 0; turn < 4; turn++) {
        EXPECT_OK(skl_vector_distribute(x, turn % 2 ? SKL_COPY : SKL_BLOCK));
        expect_lent(x, expected);
        lend(x, SKL_READ, later);
        for (int d = 0; d < part_count(); d++)
            ck_assert_ptr_eq(later[d].data, (uint32_t *)first[d].data + later[d].first);
        EXPECT_OK(skl_vector_release(x));
    }
    ck_assert_int_eq(MOCK(mock_cuda_allocations)(), allocations);
}

TEST(the_memory_of_a_destroyed_vector_serves_the_next)
{
    int allocations = 0;
    for (int turn = 0; turn < 5; turn++) {
        size_t mark = test_mark();
        const uint32_t *expected = random_elements(UINT, LENGTH);
        expect_lent(make_vector(UINT, LENGTH, EVEN, expected), expected);
        test_unwind(mark);
        if (turn == 0)
            allocations = MOCK(mock_cuda_allocations)();
    }
    ck_assert_int_eq(MOCK(mock_cuda_allocations)(), allocations);
}

TEST(destroying_a_lent_vector_waits_for_cuda)
{
    skl_cuda_part parts[MAX_PARTS];
    const uint32_t *expected = random_elements(UINT, LENGTH);
    size_t mark = test_mark();
    lend(make_vector(UINT, LENGTH, EVEN, NULL), SKL_WRITE, parts);
    queue_write(parts, expected);
    test_unwind(mark);
    EXPECT_SAME(parts[0].data, expected + parts[0].first, parts[0].count, UINT); /* in the pool */
}

/* Fills a new vector, lends it, retains its first part and destroys it. */
static skl_cuda_part retain_a_part(skl_context *context, uint32_t value)
{
    skl_vector *x;
    skl_cuda_part parts[MAX_PARTS];
    EXPECT_OK(skl_vector_create(context, "uint", LENGTH, &x));
    EXPECT_OK(skl_vector_fill(x, &value, sizeof value));
    EXPECT_OK(skl_cuda_acquire(x, SKL_READ, parts));
    skl_cuda_memory_retain(parts[0].memory);
    EXPECT_OK(skl_vector_release(x));
    EXPECT_OK(skl_vector_destroy(x));
    return parts[0];
}

TEST(retained_memory_outlives_its_context_and_nothing_else_does)
{
    EXPECT_OK(skl_cuda_init(test_context()));
    EXPECT_OK(skl_wait(test_context()));
    int mappings = MOCK(mock_cuda_mappings)(), descriptors = open_descriptors();
    skl_context *context;
    EXPECT_OK(skl_init(MPI_COMM_WORLD, "errors=return", &context));
    EXPECT_OK(skl_cuda_init(context));
    skl_cuda_part ones = retain_a_part(context, 1), twos = retain_a_part(context, 2);
    EXPECT_OK(skl_finalize(context));

    ck_assert_int_eq(MOCK(mock_cuda_mappings)(), mappings + 2);
    ck_assert_uint_eq(((uint32_t *)ones.data)[ones.count - 1], 1);
    ck_assert_uint_eq(((uint32_t *)twos.data)[twos.count - 1], 2);
    skl_cuda_memory_release(ones.memory);
    skl_cuda_memory_release(twos.memory);
    ck_assert_int_eq(MOCK(mock_cuda_mappings)(), mappings);
    ck_assert_int_eq(open_descriptors(), descriptors);
}

TEST(devices_are_matched_by_uuid)
{
    EXPECT_OK(skl_cuda_init(test_context()));
    for (int d = 0; d < part_count(); d++) {
        const char *name;
        int ordinal;
        EXPECT_OK(skl_device_property(test_context(), d, "pci_address", &name));
        EXPECT_OK(skl_cuda_get_device(test_context(), d, &ordinal));
        EXPECT(strstr(name, test_format(":%02d:", MOCK_CUDA_DEVICES - ordinal)),
               "device %s has the ordinal %d", name, ordinal);
    }
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_cuda_get_device(test_context(), part_count(), &(int){0}),
                 "this rank has");
}

TEST(the_rules_of_acquiring_hold)
{
    skl_cuda_part parts[MAX_PARTS];
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, NULL);
    lend(x, SKL_READ_WRITE, parts);
    EXPECT_ERROR(SKL_ERR_STATE, skl_cuda_acquire(x, SKL_READ, parts), "is acquired");
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_fill(x, &(uint32_t){1}, 4), "is acquired");
    EXPECT_OK(skl_vector_release(x));
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_release(x), "is not acquired");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_cuda_acquire(x, SKL_READ, NULL), "is NULL");
    EXPECT_ERROR(SKL_ERR_STATE, skl_cuda_acquire(make_index_view(9), SKL_READ, parts), "a view");
    EXPECT_ERROR(SKL_ERR_STATE,
                 skl_cuda_acquire(make_vector(UINT, 9, COPIED, NULL), SKL_WRITE, parts),
                 "SKL_COPY");
    if (test_rank() == 0) {
        EXPECT_OK(skl_cuda_acquire(x, SKL_READ, parts));
        EXPECT_OK(skl_vector_release(x));
    }
}

TEST(a_failed_loan_leaves_the_vector_as_it_was)
{
    enum { LARGER_THAN_ANY_IN_THE_POOL = 5000000 };
    skl_cuda_part parts[MAX_PARTS];
    const uint32_t value = 5;
    uint32_t found;
    skl_vector *x = make_vector(UINT, LARGER_THAN_ANY_IN_THE_POOL, EVEN, NULL);
    EXPECT_OK(skl_vector_write(x, 3, 1, &value));
    EXPECT_OK(skl_cuda_init(test_context()));

    make_driver_fail("cuMemCreate");
    EXPECT_ERROR(SKL_ERR_MEMORY, skl_cuda_acquire(x, SKL_WRITE, parts), "OUT_OF_MEMORY");
    int mappings = MOCK(mock_cuda_mappings)();
    make_driver_fail("cuMemMap");
    EXPECT_ERROR(SKL_ERR_DEVICE, skl_cuda_acquire(x, SKL_WRITE, parts), "cuMemMap failed");
    make_driver_fail(NULL);
    ck_assert_int_eq(MOCK(mock_cuda_mappings)(), mappings);
    EXPECT_OK(skl_vector_read(x, 3, 1, &found));
    ck_assert_uint_eq(found, value);
}

TEST(the_release_reports_that_cuda_failed_and_still_ends_the_loan)
{
    skl_cuda_part parts[MAX_PARTS];
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, NULL);
    lend(x, SKL_READ, parts);
    make_driver_fail("cuCtxSynchronize");
    EXPECT_ERROR(SKL_ERR_DEVICE, skl_vector_release(x), "cuCtxSynchronize failed");
    make_driver_fail(NULL);
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_release(x), "is not acquired");
}
