/* The kernel cache on disk. Each rank works alone, so that its counters are its own. */
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixtures.h"

typedef struct {
    uint64_t builds, hits;
} usage;

static usage work_with_cache(const char *folder)
{
    usage used = {0};
    size_t mark = test_mark();
    skl_context *context = make_context(
        MPI_COMM_SELF, test_format("devices_per_rank=1 log=quiet cache_dir=%s", folder));
    expect_context_works(context);
    EXPECT_OK(skl_counter(context, "kernel_builds", &used.builds));
    EXPECT_OK(skl_counter(context, "cache_hits", &used.hits));
    test_unwind(mark);
    return used;
}

static const char *filled_cache(const char *name, int row)
{
    const char *folder = test_path(test_format("%s-%d-%d/made/on/demand", name, row, test_rank()));
    usage cold = work_with_cache(folder);
    ck_assert(cold.builds > 0 && cold.hits == 0);
    return folder;
}

static void free_entries(void *entries)
{
    globfree(entries);
}

static glob_t *entries_of(const char *folder)
{
    glob_t *entries = test_allocate(1, sizeof *entries);
    ck_assert_int_eq(glob(test_format("%s/*", folder), 0, NULL, entries), 0);
    test_defer(free_entries, entries);
    ck_assert_uint_ge(entries->gl_pathc, 2);
    return entries;
}

TEST(second_context_builds_nothing)
{
    usage warm = work_with_cache(filled_cache("warm", 0));
    ck_assert(warm.builds == 0 && warm.hits > 0);
}

TEST(no_cache_builds_every_time)
{
    ck_assert_uint_eq(work_with_cache("none").hits, 0);
    ck_assert_uint_eq(work_with_cache("none").hits, 0);
    ck_assert_int_ne(access("none", F_OK), 0);
}

enum { EMPTY, CUT, FLIPPED_BYTE, FOREIGN_TEXT, OTHER_PROGRAM, DAMAGES };

static void damage(const char *path, int how)
{
    struct stat about;
    FILE *file = fopen(path, "r+b");
    ck_assert(file && stat(path, &about) == 0);
    if (how == FLIPPED_BYTE) {
        ck_assert_int_eq(fseek(file, about.st_size / 2, SEEK_SET), 0);
        int byte = fgetc(file);
        ck_assert(fseek(file, -1, SEEK_CUR) == 0 && fputc(byte ^ 1, file) != EOF);
    } else if (how == FOREIGN_TEXT) {
        for (int i = 0; i < 20; i++)
            ck_assert_int_ge(fputs("another program's file\n", file), 0);
    } else {
        ck_assert_int_eq(truncate(path, how == CUT ? about.st_size - 9 : 0), 0);
    }
    ck_assert_int_eq(fclose(file), 0);
}

TEST_EACH(damaged_entry_costs_one_rebuild, DAMAGES)
{
    const char *folder = filled_cache("damaged", row);
    glob_t *entries = entries_of(folder);
    if (row == OTHER_PROGRAM)
        ck_assert_int_eq(rename(entries->gl_pathv[0], entries->gl_pathv[1]), 0);
    else
        for (size_t i = 0; i < entries->gl_pathc; i++)
            damage(entries->gl_pathv[i], row);
    ck_assert_uint_eq(work_with_cache(folder).builds, row == OTHER_PROGRAM ? 2 : entries->gl_pathc);
    ck_assert_uint_eq(work_with_cache(folder).builds, 0);
}

/* Permissions do not stop root, but nobody can make a folder inside a device file. */
TEST(unwritable_cache_is_no_failure)
{
    const char *folder = test_path(test_format("read-only-%d", test_rank()));
    ck_assert_int_eq(mkdir(folder, 0500), 0);
    ck_assert_uint_gt(work_with_cache(folder).builds, 0);
    ck_assert_uint_gt(work_with_cache("/dev/null/cache").builds, 0);
}

enum { GROUP_WRITABLE, WORLD_WRITABLE, OWNED_BY_ANOTHER, EXPOSURES };

TEST_EACH(cache_that_another_user_can_write_is_not_trusted, EXPOSURES)
{
    const mode_t modes[] = {0770, 01707, 0700};
    const char *folder = filled_cache("exposed", row);
    if (row == OWNED_BY_ANOTHER && chown(folder, geteuid() + 1, getegid()) != 0)
        return;
    ck_assert_int_eq(chmod(folder, modes[row]), 0);
    ck_assert_uint_eq(work_with_cache(folder).hits, 0);
}

TEST(all_ranks_fill_one_cache_at_once)
{
    const char *folder = test_path("contended");
    test_barrier();
    work_with_cache(folder);
    test_barrier();
    usage warm = work_with_cache(folder);
    ck_assert_uint_eq(warm.builds, 0);
    ck_assert_uint_eq(entries_of(folder)->gl_pathc, warm.hits);
}
