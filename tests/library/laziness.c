/* Data moves only when the side that needs it is stale. */
#include "fixtures.h"
#include "skelter_cl.h"

/* BOOKKEEPING allows for totals and carries: a few words for each device and level of a tree. */
enum { LENGTH = 400000, BYTES = 4 * LENGTH, BOOKKEEPING = 40000 };

typedef struct {
    uint64_t up, down, sent;
} traffic;

static traffic traffic_now(void)
{
    return (traffic){counter("bytes_to_device"), counter("bytes_to_host"), counter("bytes_sent")};
}

static traffic since(traffic start)
{
    traffic now = traffic_now();
    return (traffic){now.up - start.up, now.down - start.down, now.sent - start.sent};
}

static void expect_at_most(traffic start, uint64_t bytes, const char *after)
{
    traffic moved = since(start);
    EXPECT(moved.up <= bytes && moved.down <= bytes && moved.sent <= bytes,
           "%s moved %" PRIu64 " bytes up, %" PRIu64 " down and %" PRIu64 " to other ranks", after,
           moved.up, moved.down, moved.sent);
}

static uint64_t over_all_ranks(uint64_t own)
{
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return own;
}

TEST(chain_uploads_once_and_downloads_once)
{
    skl_function *f = scramble_function();
    skl_function *g = blend_function();
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, counting(LENGTH));
    skl_vector *y = make_vector(UINT, LENGTH, EVEN, NULL);
    traffic start = traffic_now();
    for (int i = 0; i < 3; i++) {
        EXPECT_OK(skl_map(f, x, NULL, y));
        EXPECT_OK(skl_zip(g, x, y, NULL, y));
    }
    ck_assert_uint_eq(since(start).down, 0);
    for (int i = 0; i < 4; i++) {
        skl_part part;
        EXPECT_OK(skl_vector_acquire(i % 2 ? x : y, SKL_READ, &part));
        EXPECT_OK(skl_vector_release(i % 2 ? x : y));
    }
    EXPECT_OK(skl_zip(g, x, y, NULL, y));
    ck_assert_uint_eq(over_all_ranks(since(start).up), BYTES);
    ck_assert_uint_eq(over_all_ranks(since(start).down), BYTES);
    ck_assert_uint_eq(since(start).sent, 0);
}

TEST(skeletons_that_communicate_move_no_vector)
{
    uint32_t *values = NULL;
    uint32_t total = 0;
    skl_vector *x = computed_vector(LENGTH, RAGGED, &values);
    skl_vector *y = make_vector(UINT, LENGTH, EVEN, NULL);
    skl_function *op = compose_operator();
    skl_axis axis = {LENGTH, 2, SKL_PERIODIC};

    traffic start = traffic_now();
    EXPECT_OK(skl_reduce(op, x, NULL, sizeof total, &total));
    expect_at_most(start, BOOKKEEPING, "reduce");
    EXPECT_OK(skl_scan(op, x, NULL, y));
    expect_at_most(start, BOOKKEEPING, "scan");
    make_filtered(below_function(), x, SKL_ARGS(skl_uint(1U << 31)));
    expect_at_most(start, BOOKKEEPING, "filter");
    EXPECT_OK(skl_stencil(window_hash_function(), x, 1, &axis, NULL,
                          SKL_ARGS(skl_int(2), skl_int(0), skl_int(0)), y));
    expect_at_most(start, BOOKKEEPING, "stencil");

    skl_function *key = low_byte_function();
    start = traffic_now();
    EXPECT_OK(skl_sort_own(key, x, NULL, y));
    expect_at_most(start, BOOKKEEPING, "sort_own");
    ck_assert_uint_eq(since(start).sent, 0);
}

TEST(overwritten_contents_are_not_fetched_or_uploaded)
{
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(LENGTH, EVEN, &values);
    skl_vector *out = make_vector(UINT, LENGTH, SINGLE, NULL);
    skl_function *f = scramble_function();
    skl_part part;
    EXPECT_OK(skl_vector_distribute(out, SKL_BLOCK));
    traffic start = traffic_now();
    EXPECT_OK(skl_map(f, x, NULL, out));
    EXPECT_OK(skl_vector_acquire(out, SKL_WRITE, &part));
    EXPECT_OK(skl_vector_release(out));
    EXPECT_OK(skl_map(f, x, NULL, out));
    EXPECT_OK(skl_vector_copy(out, x));
    EXPECT_OK(skl_vector_fill(out, values, sizeof *values));
    EXPECT_OK(skl_map(f, out, NULL, out));
    expect_at_most(start, 64, "overwriting");
}

TEST(new_or_filled_vector_changes_distribution_for_free)
{
    const skl_distribution route[] = {SKL_COPY, SKL_SINGLE, SKL_BLOCK, SKL_SINGLE, SKL_COPY};
    uint32_t *values = NULL;
    skl_vector *fresh = make_vector(UINT, LENGTH, RAGGED, NULL);
    skl_vector *filled = computed_vector(LENGTH, RAGGED, &values);
    traffic start = traffic_now();
    EXPECT_OK(skl_vector_fill(filled, values, sizeof *values));
    for (size_t i = 0; i < COUNT_OF(route); i++) {
        EXPECT_OK(skl_vector_distribute(fresh, route[i]));
        EXPECT_OK(skl_vector_distribute(filled, route[i]));
    }
    expect_at_most(start, 0, "distributing");
    for (size_t i = 0; i < LENGTH; i++)
        values[i] = values[0];
    EXPECT_CONTENTS(filled, values, UINT);
}

TEST(copy_becomes_blocks_for_free)
{
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(LENGTH, EVEN, &values);
    skl_function *f = scramble_function();
    EXPECT_OK(skl_vector_distribute(x, SKL_COPY));
    EXPECT_OK(skl_map(f, x, NULL, make_vector(UINT, LENGTH, EVEN, NULL)));
    traffic start = traffic_now();
    EXPECT_OK(skl_vector_distribute(x, SKL_COPY));
    EXPECT_OK(skl_vector_distribute(x, SKL_BLOCK));
    EXPECT_OK(skl_vector_distribute(x, SKL_BLOCK));
    EXPECT_OK(skl_map(f, x, NULL, x));
    expect_at_most(start, 0, "SKL_COPY to SKL_BLOCK");
    EXPECT_CONTENTS(x, scrambled(values, LENGTH), UINT);
}

TEST(bytes_sent_counts_what_changes_rank)
{
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(LENGTH, LAST_RANK, &values);
    traffic start = traffic_now();
    EXPECT_OK(skl_vector_distribute(x, SKL_SINGLE));
    uint64_t expected = test_ranks() > 1 ? BYTES : 0;
    uint64_t sent = over_all_ranks(since(start).sent);
    ck_assert_uint_ge(sent, expected);
    ck_assert_uint_le(sent, expected + expected / 100);
}

TEST(views_fuse_into_one_launch_and_kernels_are_built_once)
{
    skl_function *f = scramble_function();
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, counting(LENGTH));
    uint64_t launches = counter("kernel_launches");
    skl_vector *view = make_map_view(f, x, NULL);
    ck_assert_uint_eq(counter("kernel_launches"), launches);
    skl_vector *out = make_vector(UINT, LENGTH, EVEN, NULL);
    EXPECT_OK(skl_map(f, view, NULL, out));

    uint64_t loaded = counter("kernel_builds") + counter("cache_hits");
    launches = counter("kernel_launches");
    EXPECT_OK(skl_map(f, view, NULL, out));
    ck_assert_uint_eq(counter("kernel_launches") - launches,
                      (uint64_t)skl_local_device_count(test_context()));
    ck_assert_uint_eq(counter("kernel_builds") + counter("cache_hits"), loaded);
}

/* Each rank in turn queues work behind a gate while the others stand in a barrier. A call that
 * waited for the device or for another rank would never return. */
TEST(map_zip_and_launch_wait_for_neither_device_nor_ranks)
{
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(1000, EVEN, &values);
    skl_function *f = scramble_function();
    skl_function *g = blend_function();
    skl_function *kernel = increment_kernel();
    skl_cl_device device;
    cl_int error = CL_SUCCESS;
    EXPECT_OK(skl_cl_get_device(test_context(), 0, &device));
    cl_event gate = clCreateUserEvent(device.context, &error);
    ck_assert_int_eq(error, CL_SUCCESS);

    for (int turn = 0; turn < 2 * test_ranks(); turn++) {
        test_barrier();
        if (turn % test_ranks() != test_rank())
            continue;
        /* The first round builds the kernels; a driver may wait for the device to load one. */
        if (turn >= test_ranks())
            ck_assert_int_eq(clEnqueueBarrierWithWaitList(device.queue, 1, &gate, NULL), 0);
        EXPECT_OK(skl_map(f, x, NULL, x));
        EXPECT_OK(skl_zip(g, x, x, NULL, x));
        EXPECT_OK(skl_launch(kernel, x, SKL_ARGS(skl_own(x), skl_own_count(x))));
        for (size_t i = 0; i < 1000; i++)
            values[i] = blend(scramble(values[i]), scramble(values[i])) + 1;
    }
    ck_assert_int_eq(clSetUserEventStatus(gate, CL_COMPLETE), CL_SUCCESS);
    EXPECT_CONTENTS(x, values, UINT);
    ck_assert_int_eq(clReleaseEvent(gate), CL_SUCCESS);
}
