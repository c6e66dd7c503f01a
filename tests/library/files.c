/* skl_vector_load and skl_vector_save. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixtures.h"

enum { LENGTH = 5003, BYTES = 4 * LENGTH };

static void write_file(const char *path, const void *data, size_t size)
{
    test_barrier();
    if (test_rank() == 0) {
        FILE *file = fopen(path, "wb");
        EXPECT(file && fwrite(data, 1, size, file) == size && fclose(file) == 0, "%s", path);
    }
    test_barrier();
}

static void expect_file(const char *path, const void *data, size_t size)
{
    char *found = test_allocate(size + 1, 1);
    FILE *file = fopen(path, "rb");
    EXPECT(file, "cannot open %s", path);
    size_t count = fread(found, 1, size + 1, file);
    ck_assert_int_eq(fclose(file), 0);
    ck_assert_uint_eq(count, size);
    EXPECT_SAME(found, data, size, UCHAR);
    test_barrier();
}

TEST_EACH(save_writes_raw_elements, LAYOUTS)
{
    const char *path = test_path(test_format("saved-%d", row));
    uint32_t *values = NULL;
    EXPECT_OK(skl_vector_save(computed_vector(LENGTH, row, &values), path, 0));
    expect_file(path, values, BYTES);
    EXPECT_OK(skl_vector_save(computed_vector(LENGTH, row, &values), path, 0));
    expect_file(path, values, BYTES);
}

TEST_EACH(load_replaces_device_contents_from_an_odd_offset, LAYOUTS)
{
    const char *path = test_path("loaded");
    char *bytes = random_elements(UCHAR, BYTES + 10);
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(LENGTH, row, &values);
    write_file(path, bytes, BYTES + 10);
    EXPECT_OK(skl_vector_load(x, path, 3));
    memcpy(values, bytes + 3, BYTES);
    EXPECT_OK(skl_map(scramble_function(), x, NULL, x));
    EXPECT_CONTENTS(x, scrambled(values, LENGTH), UINT);
}

static const struct {
    size_t old_size, offset;
} placings[] = {{352, 352}, {3 * (size_t)BYTES, 7}, {2 * (size_t)BYTES, 0}, {100, 50}, {10, 90}};

TEST_EACH(save_keeps_the_rest_of_the_file, COUNT_OF(placings))
{
    const char *path = test_path("shared");
    size_t old_size = placings[row].old_size;
    size_t end = placings[row].offset + BYTES;
    char *expected = test_allocate(old_size + end, 1);
    uint32_t *values = NULL;
    memcpy(expected, random_elements(UCHAR, old_size), old_size);
    write_file(path, expected, old_size);
    EXPECT_OK(skl_vector_save(computed_vector(LENGTH, RAGGED, &values), path, end - BYTES));
    memcpy(expected + end - BYTES, values, BYTES);
    expect_file(path, expected, end > old_size ? end : old_size);
}

TEST(overwriting_keeps_links_and_permissions)
{
    const char *target = test_path("target");
    const char *link = test_path("link");
    uint32_t *values = counting(LENGTH);
    struct stat about;
    write_file(target, "old", 3);
    if (test_rank() == 0)
        ck_assert(chmod(target, 0640) == 0 && symlink(target, link) == 0);
    test_barrier();
    EXPECT_OK(skl_vector_save(make_vector(UINT, LENGTH, EVEN, values), link, 0));
    expect_file(target, values, BYTES);
    ck_assert(stat(target, &about) == 0 && (about.st_mode & 0777) == 0640);
}

TEST(offsets_pass_4_gib)
{
    const char *path = test_path("sparse");
    uint64_t offset = (UINT64_C(1) << 32) + 5;
    skl_vector *x = make_vector(UINT, LENGTH, RAGGED, NULL);
    EXPECT_OK(skl_vector_save(make_vector(UINT, LENGTH, EVEN, counting(LENGTH)), path, offset));
    EXPECT_OK(skl_vector_load(x, path, offset));
    EXPECT_CONTENTS(x, counting(LENGTH), UINT);
}

TEST(empty_vector_saves_and_loads)
{
    skl_vector *x = make_vector(UINT, 0, EVEN, NULL);
    EXPECT_OK(skl_vector_save(x, test_path("empty"), 0));
    expect_file(test_path("empty"), "", 0);
    EXPECT_OK(skl_vector_load(x, test_path("empty"), 0));
}

TEST(short_or_missing_file_is_named_and_loses_nothing)
{
    const char *path = test_path("short");
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(LENGTH, EVEN, &values);
    write_file(path, counting(LENGTH), BYTES - 1);
    EXPECT_ERROR(SKL_ERR_IO, skl_vector_load(x, path, 0), path);
    ck_assert_int_ne(skl_vector_load(x, path, UINT64_MAX - 8), SKL_OK);
    ck_assert_int_ne(skl_vector_save(x, path, UINT64_MAX - 8), SKL_OK);
    EXPECT_ERROR(SKL_ERR_IO, skl_vector_load(x, test_path("absent"), 0), "absent");
    EXPECT_ERROR(SKL_ERR_IO, skl_vector_load(x, test_path("."), 0), "");
    EXPECT_ERROR(SKL_ERR_IO, skl_vector_save(x, test_path("absent/file"), 0), "absent/file");
    EXPECT_ERROR(SKL_ERR_IO, skl_vector_save(x, test_path("."), 0), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_load(x, NULL, 0), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_save(x, NULL, 0), "");
    EXPECT_CONTENTS(x, values, UINT);
    expect_file(path, counting(LENGTH), BYTES - 1);
}
