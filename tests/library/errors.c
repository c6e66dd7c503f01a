/* Every rank gets the same status, and none hangs. */
#include <string.h>
#include <unistd.h>

#include "fixtures.h"

enum { LENGTH = 1000 };

static bool is_last_rank(void)
{
    return test_rank() == test_ranks() - 1;
}

enum { WAIT, READ, REDUCE, SCAN, SORT, FILTER, PAIRS, DISTRIBUTE, SAVE, CREATE, VIEW, REPORTERS };

static skl_status communicate(int how, skl_vector *x, skl_function **functions)
{
    skl_vector *made = NULL;
    uint32_t value = 0;
    switch (how) {
    case READ:
        return skl_vector_read(x, 0, 1, &value);
    case REDUCE:
        return skl_reduce(functions[0], x, NULL, sizeof value, &value);
    case SCAN:
        return skl_scan(functions[0], x, NULL, x);
    case SORT:
        return skl_sort(functions[1], x, NULL, x);
    case FILTER:
        return skl_filter(functions[2], x, SKL_ARGS(skl_int(1)), &made);
    case PAIRS:
        return skl_all_pairs(functions[0], functions[0], x, x, NULL, x);
    case DISTRIBUTE:
        return skl_vector_distribute(x, SKL_COPY);
    case SAVE:
        return skl_vector_save(x, test_path("never"), 0);
    case CREATE:
        return skl_vector_create(test_context(), "int", 1, &made);
    case VIEW:
        return skl_index_view(test_context(), 1, &made);
    default:
        return skl_wait(test_context());
    }
}

TEST_EACH(failure_on_one_rank_shows_in_the_next_call_that_communicates, REPORTERS)
{
    skl_function *functions[] = {compose_operator(), low_byte_function(), below_function()};
    skl_function *g = blend_function();
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, counting(LENGTH));
    skl_vector *out = make_vector(UINT, LENGTH, RAGGED, NULL);
    skl_status status = skl_map(g, x, SKL_ARGS(skl_int(is_last_rank() ? -1 : 1)), out);
    if (test_ranks() > 1) {
        EXPECT_OK(status);
        EXPECT_OK(skl_map(g, out, SKL_ARGS(skl_int(1)), out));
        status = communicate(row, out, functions);
        EXPECT_ERROR(SKL_ERR_ARGUMENT, status, test_format("rank %d", test_ranks() - 1));
    }
    EXPECT_ERROR(SKL_ERR_ARGUMENT, status, "blend");
    ck_assert_int_ne(access(test_path("never"), F_OK), 0);

    /* It is reported once, and the ranks' books still agree. */
    EXPECT_OK(skl_wait(test_context()));
    EXPECT_OK(skl_zip(g, x, x, NULL, out));
    EXPECT_CONTENTS(out, blended(counting(LENGTH), counting(LENGTH), LENGTH), UINT);
}

TEST(finalize_reports_a_pending_failure)
{
    skl_context *context = NULL;
    skl_function *add = NULL;
    skl_vector *x = NULL;
    if (test_ranks() == 1)
        SKIP("needs two ranks");
    EXPECT_OK(skl_init(MPI_COMM_WORLD, "errors=return", &context));
    EXPECT_OK(skl_operator_create(context, ADD_SOURCE, "0", &add));
    EXPECT_OK(skl_vector_create(context, "uint", LENGTH, &x));
    EXPECT_OK(skl_map(add, x, SKL_ARGS(skl_real(is_last_rank() ? 0.5 : 1)), x));
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_finalize(context), "0.5");
}

enum { OVERWRITE, FILL, WRITE, MOVE, MERGE, CHANGES };

TEST_EACH(changing_what_one_rank_is_reading_fails_on_all, CHANGES)
{
    uint32_t *values = NULL;
    skl_function *f = scramble_function();
    skl_function *add = add_operator();
    skl_vector *x = computed_vector(LENGTH, EVEN, &values);
    skl_part part = {0};
    skl_status status = SKL_OK;
    if (is_last_rank())
        EXPECT_OK(skl_vector_acquire(x, SKL_READ, &part));
    if (row == OVERWRITE)
        status = skl_map(f, x, NULL, x);
    else if (row == FILL)
        status = skl_vector_fill(x, values, sizeof *values);
    else if (row == WRITE)
        status = skl_vector_write(x, 0, LENGTH, counting(LENGTH));
    else if (row == MOVE)
        status = skl_vector_distribute(x, SKL_COPY);
    else
        status = skl_vector_accumulate(x, add);
    EXPECT_DEFERRED(SKL_ERR_STATE, status, "acquired");
    if (is_last_rank()) {
        EXPECT_SAME(part.data, values + part.first, part.count, UINT);
        EXPECT_OK(skl_vector_release(x));
    }
    EXPECT_OK(skl_vector_write(x, 0, LENGTH, values));
    EXPECT_OK(skl_map(f, x, NULL, x));
    EXPECT_CONTENTS(x, scrambled(values, LENGTH), UINT);
}

TEST(null_buffer_on_one_rank_fails_on_all)
{
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, counting(LENGTH));
    uint32_t *data = is_last_rank() ? NULL : counting(LENGTH);
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_read(x, 0, LENGTH, data), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_reduce(add_operator(), x, NULL, 4, data), "");
}

/* One rank's failure must not cost the others' work that was queued before it. */
TEST(failure_elsewhere_leaves_pending_copies_to_be_merged_once)
{
    skl_function *g = blend_function();
    skl_vector *bins = make_vector(UINT, LENGTH, EVEN, counting(LENGTH));
    skl_vector *samples = make_vector(UINT, LENGTH, EVEN, counting(LENGTH));
    EXPECT_OK(skl_vector_accumulate(bins, add_operator()));
    EXPECT_OK(skl_map(tally_function(), samples, SKL_ARGS(skl_whole(bins), skl_int(LENGTH)), NULL));
    skl_status status = skl_map(g, samples, SKL_ARGS(skl_int(is_last_rank() ? -1 : 1)), samples);
    EXPECT_ERROR(SKL_ERR_ARGUMENT, status ? status : skl_vector_distribute(bins, SKL_COPY),
                 "blend");
    EXPECT_CONTENTS(bins, counting(LENGTH + 1) + 1, UINT);
}

TEST(check_passes_a_correct_program)
{
    expect_context_works(make_context(MPI_COMM_WORLD, "check=on"));
}

TEST(check_names_both_calls_when_ranks_diverge)
{
    if (test_ranks() == 1)
        SKIP("needs two ranks");
    skl_context *context = make_context(MPI_COMM_WORLD, "check=on");
    skl_vector *x = NULL;
    uint32_t value = 0;
    EXPECT_OK(skl_vector_create(context, "uint", LENGTH, &x));
    EXPECT_REFUSED(is_last_rank() ? skl_vector_fill(x, &value, 4)
                                  : skl_vector_read(x, 0, 1, &value),
                   "skl_vector_fill");
    ck_assert_ptr_nonnull(strstr(skl_error_message(), "skl_vector_read"));
}

TEST(check_finds_different_arguments)
{
    if (test_ranks() == 1)
        SKIP("needs two ranks");
    skl_context *context = make_context(MPI_COMM_WORLD, "check=on");
    skl_function *f = NULL;
    skl_vector *x = NULL;
    skl_vector *y = NULL;
    bool odd = is_last_rank();
    EXPECT_REFUSED(skl_vector_create(context, "uint", LENGTH + odd, &x), "skl_vector_create");
    EXPECT_REFUSED(skl_vector_create(context, odd ? "int" : "uint", 1, &x), "skl_vector_create");
    EXPECT_OK(skl_vector_create(context, "uint", LENGTH, &x));
    EXPECT_OK(skl_vector_create(context, "uint", LENGTH, &y));
    EXPECT_OK(skl_function_create(context, SCRAMBLE_SOURCE, &f));
    EXPECT_REFUSED(skl_map(f, x, NULL, odd ? x : y), "skl_map");
    EXPECT_REFUSED(skl_vector_distribute(x, odd ? SKL_COPY : SKL_SINGLE), "skl_vector_distribute");
    EXPECT_REFUSED(skl_vector_write(x, odd, 1, counting(1)), "skl_vector_write");
    EXPECT_REFUSED(skl_vector_write(x, 0, 1, odd ? NULL : counting(1)), "0, 1, NULL");
    EXPECT_REFUSED(skl_vector_fill(x, counting(2) + odd, 4), "skl_vector_fill");
    EXPECT_REFUSED(skl_vector_fill(x, odd ? NULL : counting(1), 4), "skl_vector_fill");
    EXPECT_OK(skl_vector_create(context, "uint2", LENGTH, &y));
    EXPECT_REFUSED(skl_vector_fill(y, counting(3) + odd, 8), "skl_vector_fill");
}

SKL_STRUCT(padded, {
    uint8_t tag;
    uint32_t count;
});

TEST(check_ignores_padding)
{
    skl_context *context = make_context(MPI_COMM_WORLD, "check=on");
    skl_vector *x = NULL;
    padded element;
    memset(&element, is_last_rank(), sizeof element);
    element.tag = 3;
    element.count = 7;
    EXPECT_OK(SKL_DEFINE(context, padded));
    EXPECT_OK(skl_vector_create(context, "padded", LENGTH, &x));
    EXPECT_OK(skl_vector_fill(x, &element, sizeof element));
    padded found;
    EXPECT_OK(skl_vector_read(x, LENGTH - 1, 1, &found));
    ck_assert(found.tag == 3 && found.count == 7);

    const uint32_t lanes[4] = {1, 2, 3, is_last_rank()};
    EXPECT_OK(skl_vector_create(context, "uint3", LENGTH, &x));
    EXPECT_OK(skl_vector_fill(x, lanes, sizeof lanes));
}
