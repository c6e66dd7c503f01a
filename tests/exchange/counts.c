/* No call makes a collective that nobody asked for. These run in each error mode. MPI's profiling
 * interface counts the calls too, so that the library's counter is not taken at its word. */
#include <stdlib.h>
#include <string.h>

#include "library/pattern_fixtures.h"
#include "profiling.h"

enum { WIDTH = 100, ROWS_EACH = 30 };

static bool option_is(const char *name, const char *expected)
{
    const char *value = NULL;
    EXPECT_OK(skl_option(test_context(), name, &value));
    return strcmp(value, expected) == 0;
}

/* Under errors=return, a call also makes the agreements that the header's promise needs. */
static uint64_t expected_collectives(uint64_t asked, uint64_t agreements)
{
    return test_ranks() == 1 ? 0 : option_is("errors", "return") ? asked + agreements : asked;
}

#define EXPECT_COLLECTIVES(call, asked, agreements)                          \
    do {                                                                     \
        uint64_t counted = counter("collectives"), seen = collectives_seen;  \
        EXPECT_OK(call);                                                     \
        counted = counter("collectives") - counted;                          \
        ck_assert_uint_eq(counted, collectives_seen - seen);                 \
        ck_assert_uint_eq(counted, expected_collectives(asked, agreements)); \
    } while (0)

static uint64_t grid_length(void)
{
    return (uint64_t)WIDTH * ROWS_EACH * (uint64_t)skl_device_count(test_context());
}

static void expect_only_neighbours_were_sent_to(void)
{
    for (int rank = 0; rank < test_ranks(); rank++)
        if (rank != test_rank())
            ck_assert_int_eq(was_sent_to[rank], abs(rank - test_rank()) == 1);
}

TEST(stencil_talks_to_its_neighbours_alone)
{
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(grid_length(), EVEN, &values);
    skl_vector *out = make_vector(UINT, grid_length(), EVEN, NULL);
    skl_function *f = window_hash_function();
    const skl_axis axes[] = {{WIDTH, 1, SKL_CLAMP}, {grid_length() / WIDTH, 2, SKL_CLAMP}};
    memset(was_sent_to, 0, sizeof was_sent_to);
    for (int step = 0; step < 2; step++)
        EXPECT_COLLECTIVES(
            skl_stencil(f, x, 2, axes, NULL, SKL_ARGS(skl_int(1), skl_int(2), skl_int(0)), out), 0,
            1);
    expect_only_neighbours_were_sent_to();
    EXPECT_CONTENTS(out, window_hashes(values, 2, axes, 0), UINT);
}

/* Even positions point WIDTH back and odd ones WIDTH on, so each rank needs both its neighbours. */
TEST(patterns_talk_to_the_devices_concerned_alone)
{
    uint64_t length = grid_length();
    known_pattern pattern = {NULL, counting(length), length, length};
    for (uint32_t i = WIDTH; i + WIDTH < length; i++)
        pattern.index[i] = i % 2 ? i + WIDTH : i - WIDTH;
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(length, EVEN, &values);
    skl_vector *y = make_vector(UINT, length, EVEN, NULL);
    skl_vector *out = make_vector(UINT, length, EVEN, NULL);
    skl_function *add = add_operator();
    pattern.handle = make_pattern(make_vector(UINT, length, EVEN, pattern.index), x);
    skl_vector *view = make_gather_view(pattern.handle, x);
    memset(was_sent_to, 0, sizeof was_sent_to);
    EXPECT_COLLECTIVES(skl_gather(pattern.handle, x, y), 0, 0);
    EXPECT_COLLECTIVES(skl_scatter(pattern.handle, x, out), 0, 0);
    EXPECT_COLLECTIVES(skl_reduce_by_index(add, pattern.handle, view, NULL, out), 0, 0);
    expect_only_neighbours_were_sent_to();
    EXPECT_CONTENTS(y, gathered(pattern, values, sizeof *values), UINT);
}

TEST(new_patterns_keys_and_migration_make_a_fixed_number)
{
    uint64_t length = grid_length();
    uint32_t *backwards = counting(length), *ones = counting(length);
    for (uint64_t i = 0; i < length; i++) {
        backwards[i] = (uint32_t)(length - 1 - i);
        ones[i] = 1;
    }
    skl_vector *x = make_vector(UINT, length, EVEN, backwards), *keys = NULL, *made = NULL;
    skl_vector *counts = make_vector(UINT, length, RAGGED, ones);
    skl_function *add = add_operator(), *index = make_function("uint f(uint x) { return x; }");
    skl_pattern *pattern = NULL;
    uint64_t reports = !option_is("errors", "abort"); /* nothing could use a pattern that failed */
    EXPECT_COLLECTIVES(skl_pattern_create(x, x, &pattern), 2 + reports, 0);
    EXPECT_OK(skl_pattern_destroy(pattern));
    EXPECT_COLLECTIVES(skl_pattern_create_runs(counts, x, &pattern), 3 + reports, 0);
    EXPECT_OK(skl_pattern_destroy(pattern));
    EXPECT_COLLECTIVES(skl_reduce_by_key(add, x, x, NULL, &keys, &made), 3, 1);
    adopt(keys);
    adopt(made);
    EXPECT_COLLECTIVES(skl_migrate(index, x, NULL, x, &made), 2, 1);
    adopt(made);
}

TEST(reduce_scan_filter_read_and_wait_make_one)
{
    uint32_t *values = NULL, total = 0;
    skl_vector *x = computed_vector(grid_length(), RAGGED, &values), *kept = NULL;
    skl_vector *out = make_vector(UINT, grid_length(), EVEN, NULL);
    skl_vector *scalar = make_vector(UINT, 1, COPIED, NULL);
    skl_function *add = add_operator(), *below = below_function();
    EXPECT_COLLECTIVES(skl_reduce(add, x, NULL, sizeof total, &total), 1, 1);
    EXPECT_COLLECTIVES(skl_reduce_into(add, x, NULL, scalar), 1, 1);
    EXPECT_COLLECTIVES(skl_scan(add, x, NULL, out), 1, 1);
    EXPECT_COLLECTIVES(skl_filter(below, x, SKL_ARGS(skl_uint(1U << 31)), &kept), 1, 1);
    adopt(kept);
    EXPECT_COLLECTIVES(skl_vector_read(x, 0, grid_length(), values), 1, 0);
    EXPECT_COLLECTIVES(skl_wait(test_context()), 1, 0);
}

TEST(views_vectors_and_maps_make_none)
{
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(grid_length(), RAGGED, &values), *made = NULL;
    skl_function *f = scramble_function();
    EXPECT_COLLECTIVES(skl_map_view(f, x, NULL, &made), 0, 1);
    EXPECT_COLLECTIVES(skl_map(f, adopt(made), NULL, x), 0, 0);
    EXPECT_COLLECTIVES(skl_index_view(test_context(), 5, &made), 0, 1);
    adopt(made);
    EXPECT_COLLECTIVES(skl_vector_create_like(x, "uint", &made), 0, 1);
    adopt(made);
    EXPECT_COLLECTIVES(skl_vector_balance(x), 0, 1);
}

/* Only MPI's transport needs a collective for a merge, and one to make a copy again. */
TEST(merging_and_spreading_make_one_each_at_most)
{
    uint64_t by_mpi = option_is("transport", "mpi");
    skl_vector *bins = make_vector(UINT, WIDTH, EVEN, NULL);
    skl_vector *samples = make_vector(UINT, WIDTH, EVEN, counting(WIDTH));
    EXPECT_OK(skl_vector_accumulate(bins, add_operator()));
    EXPECT_OK(skl_map(tally_function(), samples, SKL_ARGS(skl_whole(bins), skl_uint(WIDTH)), NULL));
    EXPECT_COLLECTIVES(skl_vector_distribute(bins, SKL_BLOCK), by_mpi, 2);
    EXPECT_COLLECTIVES(skl_vector_distribute(bins, SKL_COPY), by_mpi, 1);
}

static int ascending(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Three collectives, and one for each byte in which the keys differ. */
TEST_EACH(sort_pays_only_for_bytes_that_differ, 6)
{
    const uint32_t masks[] = {0xffffffff, 0x00ffff00, 0xff0000ff, 0x0f0f0f00, 0x00010000, 0};
    const uint64_t bytes[] = {4, 2, 2, 3, 1, 0}, length = grid_length();
    uint32_t *keys = random_elements(UINT, length);
    for (uint64_t i = 0; i < length; i++)
        keys[i] = (keys[i] & masks[row]) | (0xa5c3e187 & ~masks[row]);
    skl_vector *x = make_vector(UINT, length, RAGGED, keys);
    skl_function *key = make_function("uint key(uint x) { return x; }");
    EXPECT_COLLECTIVES(skl_sort(key, x, NULL, x), 3 + bytes[row], 1);
    qsort(keys, length, sizeof *keys, ascending);
    EXPECT_CONTENTS(x, keys, UINT);
}

TEST(a_device_makes_no_pass_for_a_byte_that_all_keys_share)
{
    const char *type = NULL;
    EXPECT_OK(skl_device_property(test_context(), 0, "type", &type));
    if (strcmp(type, "cpu") != 0)
        SKIP("a GPU looks for such bytes only in long sorts");
    skl_function *key = make_function("uint key(uint x) { return x; }");
    uint64_t launches[2], length = grid_length();
    for (int narrow = 0; narrow < 2; narrow++) {
        uint32_t *keys = random_elements(UINT, length);
        for (uint64_t i = 0; narrow && i < length; i++)
            keys[i] &= 0xffff;
        skl_vector *x = make_vector(UINT, length, EVEN, keys);
        uint64_t before = counter("kernel_launches");
        EXPECT_OK(skl_sort_own(key, x, NULL, x));
        launches[narrow] = counter("kernel_launches") - before;
    }
    ck_assert_uint_eq(launches[0], 2 * launches[1]);
}
