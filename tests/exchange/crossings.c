/* The traffic and the memory of patterns and migration follow the elements that really cross. */
#include "library/pattern_fixtures.h"

/* A rank's messages also hold a few words of votes and lengths for each other rank. */
enum { EACH = 50000, CROSSING = 300, WORDS_BYTES = 64 };

static uint64_t devices(void)
{
    return (uint64_t)skl_device_count(test_context());
}

/* Nothing but small results comes to the host either. */
#define EXPECT_TRAFFIC(call, bytes)                                                   \
    do {                                                                              \
        uint64_t sent = counter("bytes_sent"), downloaded = counter("bytes_to_host"); \
        uint64_t allowed = (bytes) + WORDS_BYTES * devices();                         \
        EXPECT_OK(call);                                                              \
        ck_assert_uint_le(counter("bytes_sent") - sent, allowed);                     \
        ck_assert_uint_le(counter("bytes_to_host") - downloaded, allowed);            \
    } while (0)

/* Half of a device's positions point at CROSSING elements of the next device, many times each. */
TEST(an_element_travels_once_however_often_it_is_used)
{
    uint64_t length = EACH * devices();
    known_pattern pattern = {NULL, counting(length), length, length};
    for (uint32_t i = 0; i < length; i += 2)
        pattern.index[i] = (uint32_t)((i / EACH + 1) % devices() * EACH + i / 2 % CROSSING);
    uint32_t *values = NULL, *maps = random_maps(length);
    skl_vector *x = computed_vector(length, EVEN, &values);
    skl_vector *out = make_vector(UINT, length, EVEN, NULL);
    pattern.handle = make_pattern(make_vector(UINT, length, EVEN, pattern.index), x);
    EXPECT_TRAFFIC(skl_gather(pattern.handle, x, out), CROSSING * sizeof(uint32_t));
    EXPECT_CONTENTS(out, gathered(pattern, values, sizeof *values), UINT);

    skl_function *op = compose_operator();
    x = make_vector(UINT, length, EVEN, maps);
    EXPECT_TRAFFIC(skl_reduce_by_index(op, pattern.handle, x, NULL, out),
                   CROSSING * sizeof(uint32_t));
    EXPECT_CONTENTS(out, composed_by_index(pattern, maps), UINT);
    EXPECT_TRAFFIC(skl_scatter(pattern.handle, x, out), CROSSING * sizeof(uint32_t));
}

TEST(an_element_that_stays_never_leaves_its_device)
{
    uint64_t length = EACH * devices();
    uint32_t *indices = counting(length);
    for (uint64_t i = 0; i < length; i++)
        indices[i] += i % EACH < CROSSING ? EACH : 0;
    skl_function *index = remainder_function();
    skl_vector *x = make_vector(UINT, length, EVEN, indices), *moved = NULL;
    EXPECT_TRAFFIC(skl_migrate(index, x, SKL_ARGS(skl_uint(length)), x, &moved),
                   CROSSING * sizeof(uint32_t));
    adopt(moved);
    EXPECT_CONTENTS(moved, migrated(indices, length, cuts_of(x)), UINT);
}

/* Even a byte for each position would be 16 MiB on a device. */
TEST(runs_take_no_memory_for_each_position)
{
    enum { RUN = 1 << 22, RUNS_EACH = 4 };
    skl_context *context = make_context(MPI_COMM_WORLD, "errors=return");
    skl_vector *indices = NULL, *counts = NULL, *sums = NULL;
    skl_function *add = NULL;
    skl_pattern *pattern = NULL;
    uint64_t runs = RUNS_EACH * devices(), last = 0, peak = 0;
    EXPECT_OK(
        skl_operator_create(context, "ulong f(ulong x, ulong y) { return x + y; }", "0", &add));
    EXPECT_OK(skl_index_view(context, runs * RUN, &indices));
    EXPECT_OK(skl_vector_create(context, "uint", runs, &counts));
    EXPECT_OK(skl_vector_fill(counts, &(uint32_t){RUN}, sizeof(uint32_t)));
    EXPECT_OK(skl_vector_create_like(counts, "ulong", &sums));
    EXPECT_OK(skl_pattern_create_runs(counts, indices, &pattern));
    EXPECT_OK(skl_reduce_by_index(add, pattern, indices, NULL, sums));
    EXPECT_OK(skl_vector_read(sums, runs - 1, 1, &last));
    ck_assert_uint_eq(last, (runs - 1) * RUN * RUN + (uint64_t)RUN * (RUN - 1) / 2);
    EXPECT_OK(skl_counter(context, "peak_device_bytes", &peak));
    ck_assert_uint_le(peak, RUNS_EACH * RUN / 8);
}
