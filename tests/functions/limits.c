/* Large elements, large private data, too much local memory, and elements that do not exist. */
#include <stdlib.h>
#include <string.h>

#include "support/objects.h"

enum { SLAB_WORDS = 16384 };
SKL_STRUCT(slab, { uint32_t words[16384]; });

static bool runs_on_a_cpu(void)
{
    const char *type = NULL;
    EXPECT_OK(skl_device_property(test_context(), 0, "type", &type));
    return strcmp(type, "cpu") == 0;
}

TEST(elements_of_64_kib_are_sorted_by_a_key_with_a_loop)
{
    enum { LENGTH = 300 };
    if (!runs_on_a_cpu())
        SKIP("a GPU has no stack to overflow");
    EXPECT_OK(SKL_DEFINE(test_context(), slab));
    slab *data = test_allocate(LENGTH, sizeof *data),
         *expected = test_allocate(LENGTH, sizeof *data);
    for (uint32_t i = 0; i < LENGTH; i++)
        data[i].words[SLAB_WORDS - 1] = expected[i * 7 % LENGTH].words[SLAB_WORDS - 1] =
            i * 7 % LENGTH;
    element type = {"slab", sizeof(slab)};
    skl_vector *x = make_vector(type, LENGTH, EVEN, data);
    EXPECT_OK(skl_sort(make_function("ushort key(slab s) { uint sum = 0; for (int i = 0; i < "
                                     "16384; i++) sum += s.words[i]; return sum; }"),
                       x, NULL, x));
    EXPECT_CONTENTS(x, expected, type);
}

static const char *with_private_words(const char *head, const char *ending, uint64_t words)
{
    return test_format(
        "enum { N = %" PRIu64 " / 2 };\ntypedef struct { uint v[2 * N]; } table;\n"
        "uint last(uint x) { table t; for (uint i = 0; i < 2 * N; i++) t.v[i] = x + i;\n"
        "                    return t.v[2 * N - 1 - x %% 2]; }\n%s { %s; }",
        words, head, ending);
}

TEST(large_private_data_gets_small_groups_or_is_refused)
{
    enum { LENGTH = 300, WORDS = 1 << 16 };
    if (!runs_on_a_cpu())
        SKIP("a GPU has no stack to overflow");
    uint32_t data[LENGTH], expected[LENGTH];
    for (uint32_t i = 0; i < LENGTH; i++) {
        data[i] = i;
        expected[i] = i + WORDS - 1 - i % 2;
    }
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, data),
               *out = make_vector(UINT, LENGTH, EVEN, NULL);
    skl_function *f = make_function(
        with_private_words("uint f(uint x)", "return last(x) + 0 * get_local_id(0)", WORDS));
    EXPECT_OK(skl_map(f, x, NULL, out));
    EXPECT_CONTENTS(out, expected, UINT);
    EXPECT_OK(skl_function_set_work_group(f, 256));
    if (or_next_wait(skl_map(f, x, NULL, out)) == SKL_OK)
        EXPECT_CONTENTS(out, expected, UINT);
    else
        ck_assert(strstr(skl_error_message(), "stack"));

    EXPECT_OK(skl_all_pairs(
        make_function(with_private_words("uint f(uint x, uint y)", "return last(x + y)", WORDS)),
        make_operator("uint add(uint x, uint y) { return x + y; }", "0"), x,
        make_vector(UINT, 1, EVEN, NULL), NULL, out));
    EXPECT_CONTENTS(out, expected, UINT);
    EXPECT_ERROR(
        SKL_ERR_MEMORY,
        skl_function_create(test_context(),
                            with_private_words("uint f(uint x)", "return last(x)", 1 << 28), &f),
        "stack");
}

TEST(local_sizes_that_add_up_past_the_limit_are_refused)
{
    uint64_t limit = 0;
    EXPECT_OK(skl_device_limit(test_context(), "local_memory", &limit));
    skl_vector *x = make_vector(UINT, 100, EVEN, NULL), *out = make_vector(UINT, 100, EVEN, NULL),
               *kept = NULL;
    const skl_arg *both = SKL_ARGS(skl_local(limit), skl_local(limit));
    skl_function *f =
        make_function("uint f(uint x, __local uint *a, __local uint *b) { return x; }");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_map(f, x, both, out), "local memory");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_sort(f, x, both, out), "local memory");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_filter(f, x, both, &kept), "local memory");

    /* Each argument is aligned, so these may or may not fit. Either way the program lives on. */
    skl_status status =
        or_next_wait(skl_map(f, x, SKL_ARGS(skl_local(limit - 1), skl_local(1)), out));
    ck_assert(status == SKL_OK || *skl_error_message());

    skl_function *kernel =
        make_function("__kernel void k(__global uint *x, __local uint *a) { __local uint "
                      "own[1024]; own[x[0]] = a[x[0]] = x[2];\n"
                      "    barrier(CLK_LOCAL_MEM_FENCE); x[0] = own[x[1]] + a[x[1]]; }");
    EXPECT_OK(skl_function_set_work_group(kernel, 1));
    ck_assert_int_ne(or_next_wait(skl_launch(kernel, x, SKL_ARGS(skl_own(x), skl_local(limit)))),
                     SKL_OK);
}

/* The view counts, behind the library's back, the calls whose argument is no element. */
TEST(functions_see_real_elements_only)
{
    uint32_t data[] = {1, 2, 4, 8, 16}, sum = 0, none[COUNT_OF(data)] = {0};
    skl_vector *x = make_vector(UINT, COUNT_OF(data), EVEN, data),
               *out = make_vector(UINT, COUNT_OF(data), EVEN, NULL);
    skl_vector *strays = make_vector(UINT, 1, COPIED, none);
    const skl_arg *counter = SKL_ARGS(skl_whole(strays));
    skl_function *f =
        make_function("uint f(uint x, __global const uint *strays) {\n"
                      "    if (x > 16 || popcount(x) != 1) atomic_inc((__global uint *)strays);\n"
                      "    return 16 / x; }");
    skl_function *add = make_operator("uint add(uint x, uint y) { return x + y; }", "0");
    skl_vector *view = make_map_view(f, x, counter);
    EXPECT_OK(skl_reduce(add, view, NULL, sizeof sum, &sum));
    ck_assert_uint_eq(sum, 31);
    EXPECT_OK(skl_map(f, x, counter, out));
    if (getenv("SKELTER_TEST_THOROUGH")) {
        EXPECT_OK(skl_scan(add, view, NULL, out));
        EXPECT_OK(skl_sort(f, x, counter, out));
        EXPECT_OK(skl_all_pairs(add, add, view, x, NULL, out));
        ck_assert_uint_eq(skl_vector_length(make_filtered(f, x, counter)), COUNT_OF(data));
    }
    EXPECT_OK(
        skl_map(make_function("uint f(uint x, __global const uint *strays) { return *strays; }"), x,
                counter, out));
    EXPECT_CONTENTS(out, none, UINT);
}
