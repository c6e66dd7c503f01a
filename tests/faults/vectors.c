/* Moving data, and files. */
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "injection.h"

enum { LENGTH = 9001, BYTES = 4 * LENGTH };

FAULT_TEST(redistribution_loses_nothing)
{
    const skl_distribution route[] = {SKL_COPY, SKL_SINGLE, SKL_BLOCK};
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(LENGTH, RAGGED, &values);
    bool going = SUCCEEDS(skl_vector_balance(x));
    for (size_t i = 0; i < COUNT_OF(route) && going; i++)
        going = SUCCEEDS(skl_vector_distribute(x, route[i]));
    EXPECT_CONTENTS(x, values, UINT);
}

FAULT_TEST(merge)
{
    uint32_t *values = NULL;
    skl_function *add = add_operator();
    skl_function *tally = tally_function();
    skl_vector *bins = computed_vector(LENGTH, RAGGED, &values);
    skl_vector *samples = make_vector(UINT, LENGTH, EVEN, counting(LENGTH));
    if (SUCCEEDS(skl_vector_accumulate(bins, add)) &&
        SUCCEEDS(skl_map(tally, samples, SKL_ARGS(skl_whole(bins), skl_uint(LENGTH)), NULL)) &&
        SUCCEEDS(skl_vector_distribute(bins, SKL_COPY))) {
        for (size_t i = 0; i < LENGTH; i++)
            values[i]++;
        EXPECT_CONTENTS(bins, values, UINT);
    }
}

FAULT_TEST(fill_write_copy_and_read)
{
    particle *expected = numbered_particles(LENGTH);
    particle *found = test_allocate(LENGTH, sizeof *found);
    skl_vector *x = make_vector(particle_type(), LENGTH, EVEN, NULL);
    skl_vector *y = make_vector(particle_type(), LENGTH, COPIED, NULL);
    expected[0] = expected[LENGTH - 1];
    if (SUCCEEDS(skl_vector_fill(x, expected, sizeof *expected)) &&
        SUCCEEDS(skl_vector_write(x, 1, LENGTH - 2, expected + 1)) &&
        SUCCEEDS(skl_vector_copy(x, y)) && SUCCEEDS(skl_vector_read(y, 0, LENGTH, found)))
        EXPECT_SAME(found, expected, LENGTH, particle_type());
}

FAULT_TEST(chosen_cuts_and_a_copied_range)
{
    enum { COUNT = LENGTH / 2 };
    uint32_t *values = NULL, *expected = test_allocate(LENGTH, sizeof *expected);
    skl_vector *x = computed_vector(LENGTH, EVEN, &values), *y = NULL, *indices = NULL;
    uint64_t *cuts = cuts_of(make_vector(UINT, LENGTH, RAGGED, NULL));
    memcpy(expected + COUNT, values + 1, COUNT * sizeof *values);
    if (SUCCEEDS(skl_vector_create_cut(test_context(), "uint", cuts, &y)) &&
        SUCCEEDS(skl_index_view_like(y, &indices)) &&
        SUCCEEDS(skl_vector_copy_range(x, 1, COUNT, y, COUNT)))
        EXPECT_CONTENTS(y, expected, UINT);
    adopt(y);
    adopt(indices);
    EXPECT_CONTENTS(x, values, UINT);
}

FAULT_TEST(acquire_fails_on_its_rank_alone)
{
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(LENGTH, EVEN, &values);
    skl_part part = {0};
    injection_arm();
    skl_status status = skl_vector_acquire(x, SKL_READ, &part);
    injection_disarm();
    if (status != SKL_OK)
        EXPECT_OK(skl_vector_acquire(x, SKL_READ, &part));
    EXPECT_SAME(part.data, values + part.first, part.count, UINT);
    EXPECT_OK(skl_vector_release(x));
}

FAULT_TEST(destroy_returns_a_wrapped_array_or_says_so)
{
    uint32_t *data = counting(LENGTH);
    skl_vector *x = NULL;
    if (!SUCCEEDS(skl_vector_wrap(test_context(), "uint", data, LENGTH, &x)))
        return;
    EXPECT_OK(skl_map(scramble_function(), x, NULL, x));
    injection_arm();
    skl_status destroyed = skl_vector_destroy(x);
    injection_disarm();
    if (destroyed == SKL_OK)
        EXPECT_SAME(data, scrambled(counting(LENGTH), LENGTH), LENGTH, UINT);
    /* The others hear of it too. */
    skl_status waited = test_ranks() > 1 ? skl_wait(test_context()) : destroyed;
    ck_assert(destroyed == SKL_OK || waited == destroyed);
}

/* The folder holds this one file, of these elements, or nothing. */
static void expect_only_file(const char *path, const uint32_t *values, uint64_t length)
{
    glob_t files;
    struct stat about;
    test_barrier();
    size_t count = glob(test_format("%s*", path), 0, NULL, &files) == 0 ? files.gl_pathc : 0;
    globfree(&files);
    EXPECT(count == (length > 0), "%zu files are left", count);
    if (length > 0) {
        skl_vector *loaded = make_vector(UINT, length, EVEN, NULL);
        EXPECT(stat(path, &about) == 0 && (uint64_t)about.st_size == 4 * length, "wrong size");
        EXPECT_OK(skl_vector_load(loaded, path, 0));
        EXPECT_CONTENTS(loaded, values, UINT);
    }
    test_barrier();
    if (test_rank() == 0 && length > 0)
        ck_assert_int_eq(unlink(path), 0);
    test_barrier();
}

static void save_over(uint64_t old_length, uint64_t first)
{
    const char *path = test_path("output");
    uint32_t *expected = counting(first + LENGTH);
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(LENGTH, EVEN, &values);
    if (old_length > 0)
        EXPECT_OK(skl_vector_save(make_vector(UINT, old_length, EVEN, expected), path, 0));
    bool saved = SUCCEEDS(skl_vector_save(x, path, 4 * first));
    if (saved)
        memcpy(expected + first, values, BYTES);
    expect_only_file(path, expected, saved ? first + LENGTH : old_length);
}

FAULT_TEST(new_file_is_whole_or_absent)
{
    save_over(0, 0);
}

FAULT_TEST(overwritten_file_is_old_or_new)
{
    save_over(LENGTH, 0);
}

FAULT_TEST(failed_append_is_cut_off)
{
    save_over(88, 88);
}

FAULT_TEST(load)
{
    uint32_t *values = NULL;
    skl_vector *x = make_vector(UINT, LENGTH, COPIED, NULL);
    EXPECT_OK(skl_vector_save(computed_vector(LENGTH, EVEN, &values), test_path("input"), 0));
    if (SUCCEEDS(skl_vector_load(x, test_path("input"), 0)))
        EXPECT_CONTENTS(x, values, UINT);
}

/* SKELTER_TEST_SMALL_DISK names a file system of 64 KiB. */
TEST(full_disk_is_reported_and_harms_no_file)
{
    enum { TOO_MANY = 30000, FEW = 88 };
    const char *folder = getenv("SKELTER_TEST_SMALL_DISK");
    if (!folder)
        SKIP("SKELTER_TEST_SMALL_DISK is not set");
    const char *path = test_format("%s/output", folder);
    skl_vector *large = make_vector(UINT, TOO_MANY, EVEN, counting(TOO_MANY));
    EXPECT_ERROR(SKL_ERR_IO, skl_vector_save(large, path, 0), strerror(ENOSPC));
    expect_only_file(path, NULL, 0);
    for (uint64_t first = 0; first <= FEW; first += FEW / 2) {
        EXPECT_OK(skl_vector_save(make_vector(UINT, FEW, EVEN, counting(FEW)), path, 0));
        EXPECT_ERROR(SKL_ERR_IO, skl_vector_save(large, path, 4 * first), path);
        expect_only_file(path, counting(FEW), FEW);
    }
}
