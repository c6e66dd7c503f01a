/* Long lives, and threads. */
#include <malloc.h>
#include <pthread.h>
#include <string.h>

#include "fixtures.h"

static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void create_use_and_destroy(int cycles)
{
    for (int cycle = 0; cycle < cycles; cycle++) {
        size_t mark = test_mark();
        uint64_t length = 1 + random_below(1000);
        skl_function *f = scramble_function();
        skl_vector *x = make_vector(UINT, length, EVEN, counting(length));
        EXPECT_OK(skl_map(f, make_map_view(f, x, NULL), NULL, x));
        if (cycle % 10 == 0)
            EXPECT_OK(skl_vector_accumulate(x, add_operator()));
        test_unwind(mark);
    }
    EXPECT_OK(skl_wait(test_context()));
}

/* Growth of one smallest block a cycle would be 320,000 bytes. */
TEST(ten_thousand_cycles_keep_memory_flat)
{
    create_use_and_destroy(500);
    size_t heap = heap_in_use();
    uint64_t on_devices = counter("peak_device_bytes");
    create_use_and_destroy(10000);
    ck_assert_uint_le(heap_in_use(), heap + 200000);
    ck_assert_uint_le(counter("peak_device_bytes"), on_devices + 200000);
}

typedef struct {
    MPI_Comm comm;
    const char *wrong_type;
    bool right;
} worker;

/* Assertions belong to the main thread. */
static void *work(void *argument)
{
    enum { LENGTH = 5000, ROUNDS = 50 };
    worker *own = argument;
    skl_context *context = NULL;
    skl_function *add = NULL;
    skl_vector *x = NULL;
    skl_vector *never = NULL;
    bool right = skl_init(own->comm, "errors=return", &context) == SKL_OK &&
                 skl_operator_create(context, ADD_SOURCE, "0", &add) == SKL_OK &&
                 skl_vector_create(context, "uint", LENGTH, &x) == SKL_OK;
    for (uint32_t round = 1; round <= ROUNDS && right; round++) {
        uint32_t sum = 0;
        right = skl_vector_create(context, own->wrong_type, 1, &never) == SKL_ERR_TYPE &&
                skl_map(add, x, SKL_ARGS(skl_int(1)), x) == SKL_OK &&
                skl_vector_distribute(x, (skl_distribution)(round % 3)) == SKL_OK &&
                skl_reduce(add, x, NULL, sizeof sum, &sum) == SKL_OK && sum == round * LENGTH &&
                strstr(skl_error_message(), own->wrong_type);
    }
    own->right = right && skl_finalize(context) == SKL_OK;
    return NULL;
}

TEST(two_threads_use_two_contexts)
{
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    if (level < MPI_THREAD_MULTIPLE)
        SKIP("this MPI lacks MPI_THREAD_MULTIPLE");
    worker workers[] = {{.wrong_type = "apple"}, {.wrong_type = "pear"}};
    pthread_t threads[COUNT_OF(workers)];
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].comm);
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        MPI_Comm_free(&workers[i].comm);
    ck_assert(workers[0].right && workers[1].right);
}
