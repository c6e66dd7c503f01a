/* Every transport gives the same bits, and each does what its name says. */
#include <stdlib.h>
#include <string.h>

#include "library/fixtures.h"

enum { WIDTH = 200, HEIGHT = 301, LENGTH = WIDTH * HEIGHT };

static uint64_t counter_of(const skl_context *context, const char *name)
{
    uint64_t value = 0;
    EXPECT_OK(skl_counter(context, name, &value));
    return value;
}

/* Sums of floats of many sizes, which come out differently in any other order. */
static skl_vector *merge_floats(skl_context *context)
{
    skl_function *add = NULL, *contribute = NULL;
    skl_vector *sums = NULL, *numbers = NULL;
    EXPECT_OK(
        skl_operator_create(context, "float add(float x, float y) { return x + y; }", "0", &add));
    EXPECT_OK(skl_function_create(
        context,
        "__kernel void contribute(__global float *copy, ulong device) {\n"
        "    uint noise = (get_global_id(0) + 1) * 2654435761u * (2 * device + 1);\n"
        "    copy[get_global_id(0)] = ldexp((float)(int)noise, (int)(noise >> 7 & 7));\n"
        "}",
        &contribute));
    EXPECT_OK(skl_vector_create(context, "float", LENGTH, &sums));
    EXPECT_OK(skl_vector_create_per_device(context, "uchar", 1, &numbers));
    EXPECT_OK(skl_vector_accumulate(sums, add));
    EXPECT_OK(skl_launch_range(contribute, 1, &(size_t){LENGTH}, &(size_t){4},
                               SKL_ARGS(skl_whole(sums), skl_own_first(numbers))));
    EXPECT_OK(skl_vector_distribute(sums, SKL_BLOCK));
    return sums;
}

/* Merges, exchanges halos, sorts, and gathers onto one device. */
static float *compute(const char *options)
{
    skl_context *context = make_context(MPI_COMM_WORLD, options);
    skl_vector *x = merge_floats(context), *y = NULL;
    skl_function *blur = NULL, *key = NULL;
    EXPECT_OK(skl_function_create(
        context, "float blur(skl_window w) { return skl_at(w, 0, -1, 0) + skl_at(w, 1, 1, 0); }",
        &blur));
    EXPECT_OK(skl_function_create(context, "uchar key(float x) { return as_uint(x) >> 9; }", &key));
    EXPECT_OK(skl_vector_create_like(x, "float", &y));
    const skl_axis axes[] = {{WIDTH, 1, SKL_MIRROR}, {HEIGHT, 1, SKL_PERIODIC}};
    EXPECT_OK(skl_stencil(blur, x, 2, axes, NULL, NULL, y));
    EXPECT_OK(skl_sort(key, y, NULL, y));
    EXPECT_OK(skl_vector_distribute(y, SKL_SINGLE));
    float *found = test_allocate(LENGTH, sizeof *found);
    EXPECT_OK(skl_vector_read(y, 0, LENGTH, found));
    return found;
}

TEST(every_transport_and_chunk_gives_the_same_bits)
{
    const char *others[] = {"transport=host", "transport=mpi", "transport=peer chunk=5000",
                            "transport=host chunk=700", "shared_memory=off chunk=9999"};
    const float *expected = compute("transport=auto");
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        size_t mark = test_mark();
        test_note("%s", others[i]);
        EXPECT_SAME(compute(others[i]), expected, LENGTH, FLOAT);
        test_unwind(mark);
    }
}

static void expect_transports(const skl_context *context, const char *expected, const char *words)
{
    for (int d = 0, selves = 0; d < skl_local_device_count(context); d++) {
        for (int other = 0; other < skl_device_count(context); other++) {
            const char *name = NULL, *reason = NULL;
            EXPECT_OK(skl_transport(context, d, other, &name, &reason));
            selves += strcmp(name, "self") == 0;
            EXPECT(strcmp(name, "self") == 0 ||
                       (strcmp(name, expected) == 0 && strstr(reason, words)),
                   "device %d reaches device %d by %s: %s", d, other, name, reason);
        }
        ck_assert_int_eq(selves, d + 1);
    }
}

TEST(peer_moves_no_byte_through_the_host)
{
    skl_context *context = make_context(MPI_COMM_WORLD, "transport=auto");
    expect_transports(context, "peer", "");
    EXPECT_OK(skl_vector_distribute(merge_floats(context), SKL_COPY));
    EXPECT_OK(skl_wait(context));
    ck_assert_uint_eq(counter_of(context, "bytes_to_host"), 0);
    ck_assert_uint_eq(counter_of(context, "bytes_to_device"), 0);
}

TEST(the_plainest_transport_that_any_rank_names_is_used)
{
    bool is_first = test_rank() == 0;
    expect_transports(make_context(MPI_COMM_WORLD, is_first ? "transport=host" : "transport=peer"),
                      "host", "option transport");
    expect_transports(make_context(MPI_COMM_WORLD, is_first ? "shared_memory=off" : ""), "mpi",
                      "option transport");
    const char *name = NULL;
    EXPECT_REFUSED(skl_transport(test_context(), 0, skl_device_count(test_context()), &name, NULL),
                   "no device");
}

/* exchange.test puts something in the way (obstacles.c), and says what should come of it. */
TEST(a_pair_falls_back_and_says_why)
{
    const char *expected = getenv("SKELTER_TEST_TRANSPORT"), *words = getenv("SKELTER_TEST_REASON");
    if (!expected || !words)
        SKIP("nothing is in the way");
    expect_transports(test_context(), expected, words);
    EXPECT_SAME(compute(""), compute("transport=mpi"), LENGTH, FLOAT);
}
