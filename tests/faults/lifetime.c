/* Starting and ending a context, and creating what lives in it. */
#include "injection.h"

FAULT_TEST(context_starts_and_ends)
{
    skl_context *context = NULL;
    const char *options = test_format("errors=return cache_dir=%s", test_path("cache"));
    if (SUCCEEDS_IN(NULL, skl_init(MPI_COMM_WORLD, options, &context)))
        SUCCEEDS_IN(NULL, skl_finalize(context));
    else
        ck_assert_ptr_null(context);
}

/* A new context each time reads the kernel cache on disk. */
FAULT_TEST(objects_are_made_and_traced)
{
    skl_context *context = NULL;
    skl_function *add = NULL;
    skl_vector *x = NULL;
    skl_vector *view = NULL;
    const char *options = test_format("errors=return devices_per_rank=1 trace=%s cache_dir=%s",
                                      test_path("trace"), test_path("cache"));
    EXPECT_OK(skl_init(MPI_COMM_WORLD, options, &context));
    if (SUCCEEDS_IN(context, SKL_DEFINE(context, interval)) &&
        SUCCEEDS_IN(context, skl_operator_create(context, ADD_SOURCE, "0", &add)) &&
        SUCCEEDS_IN(context, skl_vector_create(context, "interval", 100, &x)) &&
        SUCCEEDS_IN(context, skl_index_view(context, 100, &view)) &&
        SUCCEEDS_IN(context, skl_wait(context)))
        ck_assert(add && x && view);
    SUCCEEDS_IN(NULL, skl_finalize(context));
}

/* The first exchange of a context has no kept plan to go by. */
FAULT_TEST(first_exchange_of_a_context)
{
    enum { LENGTH = 100003 };
    skl_context *context = make_context(MPI_COMM_WORLD, "");
    uint32_t *found = test_allocate(LENGTH, sizeof *found);
    skl_vector *x = NULL;
    EXPECT_OK(skl_vector_create(context, "uint", LENGTH, &x));
    EXPECT_OK(skl_vector_write(x, 0, LENGTH, counting(LENGTH)));
    if (!SUCCEEDS_IN(context, skl_vector_distribute(x, SKL_COPY)))
        EXPECT_OK(skl_vector_distribute(x, SKL_COPY));
    EXPECT_OK(skl_vector_read(x, 0, LENGTH, found));
    EXPECT_SAME(found, counting(LENGTH), LENGTH, UINT);
}
