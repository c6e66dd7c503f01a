/* errors=defer: one rank's failure is reported on all by the next reduce, read or wait. */
#include "library/fixtures.h"

enum { LENGTH = 3000 };

typedef struct {
    skl_context *context;
    skl_function *add, *key, *neighbours;
    skl_vector *x, *y;
    skl_pattern *reversal;
} scene;

static scene set_up(const char *options)
{
    scene on = {.context = make_context(MPI_COMM_WORLD, options)};
    EXPECT_OK(skl_operator_create(on.context, ADD_SOURCE, "0", &on.add));
    EXPECT_OK(skl_function_create(on.context, "uint key(uint x) { return x; }", &on.key));
    EXPECT_OK(skl_function_create(on.context, "uint f(skl_window w) { return skl_at(w, 1, 0, 0); }",
                                  &on.neighbours));
    EXPECT_OK(skl_vector_create(on.context, "uint", LENGTH, &on.x));
    EXPECT_OK(skl_vector_create(on.context, "uint", LENGTH, &on.y));
    EXPECT_OK(skl_vector_write(on.x, 0, LENGTH, counting(LENGTH)));

    uint32_t backwards[LENGTH];
    for (uint32_t i = 0; i < LENGTH; i++)
        backwards[i] = LENGTH - 1 - i;
    skl_vector *indices = NULL;
    EXPECT_OK(skl_vector_create(on.context, "uint", LENGTH, &indices));
    EXPECT_OK(skl_vector_write(indices, 0, LENGTH, backwards));
    EXPECT_OK(skl_pattern_create(indices, on.x, &on.reversal));
    return on;
}

static bool is_last_rank(void)
{
    return test_rank() == test_ranks() - 1;
}

static void fail_on_last_rank(const scene *on)
{
    EXPECT_OK(skl_map(on->add, on->x, SKL_ARGS(skl_real(is_last_rank() ? 0.5 : 1)), on->y));
}

static void expect_working(const scene *on)
{
    uint32_t total = 0;
    EXPECT_OK(skl_vector_write(on->x, 0, LENGTH, counting(LENGTH)));
    EXPECT_OK(skl_reduce(on->add, on->x, NULL, sizeof total, &total));
    ck_assert_uint_eq(total, LENGTH * (LENGTH - 1) / 2);
}

/* Every call that communicates, but is not one of the three. */
static void communicate(const scene *on)
{
    skl_vector *made = NULL, *keys = NULL;
    EXPECT_OK(skl_stencil(on->neighbours, on->x, 1, &(skl_axis){LENGTH, 1, SKL_PERIODIC}, NULL,
                          NULL, on->y));
    EXPECT_OK(skl_gather(on->reversal, on->x, on->y));
    EXPECT_OK(skl_scatter(on->reversal, on->x, on->y));
    EXPECT_OK(skl_reduce_by_index(on->add, on->reversal, on->x, NULL, on->y));
    EXPECT_OK(skl_reduce_by_key(on->add, on->x, on->x, NULL, &keys, &made));
    EXPECT_OK(skl_migrate(on->key, on->x, NULL, on->x, &made));
    EXPECT_OK(skl_vector_copy_range(on->x, 0, LENGTH / 2, on->y, LENGTH / 2));
    EXPECT_OK(skl_scan(on->add, on->x, NULL, on->y));
    EXPECT_OK(skl_sort(on->key, on->x, NULL, on->y));
    EXPECT_OK(skl_all_pairs(on->add, on->add, on->x, on->x, NULL, on->y));
    EXPECT_OK(skl_filter(on->key, on->x, NULL, &made));
    EXPECT_OK(skl_vector_distribute(made, SKL_COPY));
    EXPECT_OK(skl_map_view(on->key, on->x, NULL, &made));
}

static skl_status report(const scene *on, int how)
{
    uint32_t value = 0;
    return how == 0   ? skl_reduce(on->add, on->x, NULL, sizeof value, &value)
           : how == 1 ? skl_vector_read(on->x, 0, 1, &value)
                      : skl_wait(on->context);
}

TEST_EACH(failure_waits_for_reduce_read_or_wait, 3)
{
    if (test_ranks() == 1)
        SKIP("one rank reports at once");
    scene on = set_up("errors=defer");
    fail_on_last_rank(&on);
    communicate(&on);
    EXPECT_ERROR(SKL_ERR_ARGUMENT, report(&on, row),
                 test_format("skl_map failed on rank %d", test_ranks() - 1));
    expect_working(&on);
}

/* The last rank holds the input to read, so each of those calls fails there, at its start. */
TEST(a_rank_that_fails_in_every_call_keeps_in_step)
{
    if (test_ranks() == 1)
        SKIP("one rank reports at once");
    scene on = set_up("errors=defer");
    skl_part part;
    if (is_last_rank())
        EXPECT_OK(skl_vector_acquire(on.x, SKL_READ, &part));
    communicate(&on);
    if (is_last_rank())
        EXPECT_OK(skl_vector_release(on.x));
    /* The scan's collective has told the others, so none takes its output for right. */
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_acquire(on.y, SKL_READ, &part),
                 test_format("rank %d", test_ranks() - 1));
    EXPECT_ERROR(SKL_ERR_STATE, skl_wait(on.context), "skl_stencil failed");
    expect_working(&on);
}

/* Using a pattern makes no agreement, so the message that carries the elements must tell. The
 * first rank's elements all come from the last. */
TEST(a_failure_reaches_those_who_gather_from_its_rank)
{
    if (test_ranks() == 1)
        SKIP("one rank reports at once");
    scene on = set_up("errors=return");
    skl_part part;
    fail_on_last_rank(&on);
    EXPECT_OK(skl_gather(on.reversal, on.y, on.x));
    if (test_rank() == 0)
        EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_acquire(on.x, SKL_READ, &part),
                     test_format("rank %d", test_ranks() - 1));
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_wait(on.context), "skl_map failed");
    expect_working(&on);
}

TEST(ranks_may_have_different_modes)
{
    if (test_ranks() == 1)
        SKIP("needs two ranks");
    scene on = set_up(is_last_rank() ? "errors=defer" : "errors=return");
    fail_on_last_rank(&on);
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_scan(on.add, on.x, NULL, on.y), "skl_map failed");
    communicate(&on);
    expect_working(&on);
}

TEST_EACH(destroying_a_wrapped_vector_tells_its_rank_of_a_failure, 2)
{
    if (test_ranks() == 1)
        SKIP("one rank reports at once");
    scene on = set_up(row == 0 ? "errors=return" : "errors=defer");
    uint32_t *own = counting(LENGTH);
    skl_vector *wrapped = NULL;
    EXPECT_OK(skl_vector_wrap(on.context, "uint", own, LENGTH, &wrapped));
    EXPECT_OK(skl_map(on.add, wrapped, SKL_ARGS(skl_real(is_last_rank() ? 0.5 : 1)), wrapped));
    if (is_last_rank()) {
        EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_destroy(wrapped), "skl_map failed");
    } else {
        EXPECT_OK(skl_vector_destroy(wrapped));
        EXPECT_SAME(own, counting(LENGTH + 1) + 1, LENGTH, UINT);
    }
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_wait(on.context), "skl_map failed");
}

/* Whether it has released the vector again or not. */
TEST_EACH(check_finds_a_rank_that_writes_alone, 2)
{
    if (test_ranks() == 1)
        SKIP("needs two ranks");
    scene on = set_up("check=on");
    uint32_t last = 0;
    skl_part part;
    if (is_last_rank()) {
        EXPECT_OK(skl_vector_acquire_range(on.y, SKL_WRITE, LENGTH - 1, 1, &part));
        *(uint32_t *)part.data = 7;
    }
    if (is_last_rank() && row == 0)
        EXPECT_OK(skl_vector_release(on.y));
    EXPECT_ERROR(SKL_ERR_STATE, skl_vector_read(on.y, LENGTH - 1, 1, &last),
                 test_format("rank %d has acquired the vector to write", test_ranks() - 1));
    if (is_last_rank() && row == 1)
        EXPECT_OK(skl_vector_release(on.y));
    EXPECT_OK(skl_vector_read(on.y, LENGTH - 1, 1, &last));
    ck_assert_uint_eq(last, 7);
}
