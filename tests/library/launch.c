/* Whole kernels and local memory. */
#include <string.h>

#include "fixtures.h"

#define NEED_GROUPS_OF(size)                 \
    if (device_limit("work_group") < (size)) \
    SKIP("the devices' work-groups are too small")

/* Writes each device's global and local sizes to its part of a vector. */
static skl_function *shape_kernel(void)
{
    return make_function("__kernel void shape(__global ulong *sizes)\n"
                         "{\n"
                         "    if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0)\n"
                         "        for (uint d = 0; d < 3; d++) {\n"
                         "            sizes[d] = get_global_size(d);\n"
                         "            sizes[3 + d] = get_local_size(d);\n"
                         "        }\n"
                         "}\n");
}

static skl_vector *per_device(const char *type, uint64_t count)
{
    skl_vector *vector = NULL;
    EXPECT_OK(skl_vector_create_per_device(test_context(), type, count, &vector));
    return adopt(vector);
}

static void expect_shape(skl_vector *sizes, const uint64_t *expected)
{
    uint64_t *found = contents(sizes, ULONG);
    for (uint64_t i = 0; i < skl_vector_length(sizes); i += 6)
        EXPECT_SAME(found + i, expected, 6, ULONG);
}

TEST_EACH(launch_covers_each_devices_part, BLOCK_LAYOUTS)
{
    const uint64_t lengths[] = {0, 1, 3, 17000};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        skl_vector *x = make_vector(UINT, lengths[i], row, counting(lengths[i]));
        EXPECT_OK(skl_launch(increment_kernel(), x, SKL_ARGS(skl_own(x), skl_own_count(x))));
        EXPECT_CONTENTS(x, counting(lengths[i] + 1) + 1, UINT);
    }
}

TEST(launch_rounds_17000_up_to_17024)
{
    NEED_GROUPS_OF(128);
    const uint64_t expected[] = {17024, 1, 1, 128, 1, 1};
    skl_function *shape = shape_kernel();
    skl_vector *overs[] = {per_device("char", 17000), make_vector(UCHAR, 17000, COPIED, NULL)};
    EXPECT_OK(skl_function_set_work_group(shape, 128));
    for (size_t i = 0; i < COUNT_OF(overs); i++) {
        skl_vector *sizes = per_device("ulong", 6);
        EXPECT_OK(skl_launch(shape, overs[i], SKL_ARGS(skl_own(sizes))));
        expect_shape(sizes, expected);
    }
}

TEST(launch_range_rounds_each_dimension)
{
    NEED_GROUPS_OF(24);
    skl_vector *sizes = per_device("ulong", 6);
    const size_t global[] = {10, 6, 3};
    const size_t group[] = {4, 3, 2};
    EXPECT_OK(skl_launch_range(shape_kernel(), 3, global, group, SKL_ARGS(skl_own(sizes))));
    expect_shape(sizes, (uint64_t[]){12, 6, 4, 4, 3, 2});
    EXPECT_OK(skl_launch_range(shape_kernel(), 2, global, group, SKL_ARGS(skl_own(sizes))));
    expect_shape(sizes, (uint64_t[]){12, 6, 1, 4, 3, 1});
    EXPECT_OK(skl_launch_range(shape_kernel(), 1, (size_t[]){0}, group, SKL_ARGS(skl_own(sizes))));
    expect_shape(sizes, (uint64_t[]){12, 6, 1, 4, 3, 1});
}

TEST(launch_range_chooses_a_group_if_none_is_given)
{
    skl_vector *x = per_device("uint", 1001);
    EXPECT_OK(skl_launch_range(increment_kernel(), 1, (size_t[]){1001}, NULL,
                               SKL_ARGS(skl_own(x), skl_own_count(x))));
    uint32_t *found = contents(x, UINT);
    for (uint64_t i = 0; i < skl_vector_length(x); i++)
        EXPECT(found[i] == 1, "element %" PRIu64 " was visited %u times", i, found[i]);
}

#define REVERSE_BODY                                     \
    "    tile[get_local_id(0)] = x[get_global_id(0)];\n" \
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"                \
    "    x[get_global_id(0)] = tile[31 - get_local_id(0)];\n}\n"

enum { SIZED_AT_CALL, DECLARED, DECLARED_AND_REQUIRED, WAYS };

TEST_EACH(local_memory_reverses_each_group, WAYS)
{
    NEED_GROUPS_OF(32);
    const char *sources[] = {
        "__kernel void reverse(__global uint *x, __local uint *tile) {\n" REVERSE_BODY,
        "__kernel void reverse(__global uint *x) { __local uint tile[32];\n" REVERSE_BODY,
        "kernel __attribute__((reqd_work_group_size(32, 1, 1)))\n"
        "void reverse(global uint *x) { local uint tile[32];\n" REVERSE_BODY};
    skl_function *reverse = make_function(sources[row]);
    skl_vector *x = per_device("uint", 320);
    uint64_t length = skl_vector_length(x);
    uint32_t *expected = counting(length);
    skl_arg args[3] = {skl_own(x)};
    EXPECT_OK(skl_vector_write(x, 0, length, expected));
    if (row == SIZED_AT_CALL)
        args[1] = skl_local(32 * sizeof(uint32_t));
    if (row == DECLARED)
        EXPECT_REFUSED(skl_launch(reverse, x, args), "work");
    if (row != DECLARED_AND_REQUIRED)
        EXPECT_OK(skl_function_set_work_group(reverse, 32));
    EXPECT_OK(skl_launch(reverse, x, args));
    for (uint64_t i = 0; i < length; i++)
        expected[i] ^= 31;
    EXPECT_CONTENTS(x, expected, UINT);

    if (row == SIZED_AT_CALL) {
        args[1] = skl_local(device_limit("local_memory") + 4);
        ck_assert_int_ne(or_next_wait(skl_launch(reverse, x, args)), SKL_OK);
        ck_assert_ptr_nonnull(strstr(skl_error_message(), "local"));
    }
}

TEST(kernel_updates_private_copies)
{
    uint64_t devices = (uint64_t)skl_device_count(test_context());
    skl_vector *x = make_vector(UINT, 100, EVEN, counting(100));
    EXPECT_OK(skl_vector_accumulate(x, add_operator()));
    EXPECT_OK(skl_launch(increment_kernel(), x, SKL_ARGS(skl_whole(x), skl_int(100))));
    EXPECT_CONTENTS(x, counting(100 + devices) + devices, UINT);
}

TEST(launch_gets_the_bare_block_of_a_former_copy)
{
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(1001, COPIED, &values);
    EXPECT_OK(skl_vector_distribute(x, SKL_BLOCK));
    EXPECT_OK(skl_launch(increment_kernel(), x, SKL_ARGS(skl_own(x), skl_own_count(x))));
    EXPECT_OK(skl_vector_accumulate(x, add_operator()));
    EXPECT_OK(skl_launch(increment_kernel(), x, SKL_ARGS(skl_whole(x), skl_int(1001))));
    EXPECT_OK(skl_launch(increment_kernel(), x, SKL_ARGS(skl_own(x), skl_own_count(x))));
    EXPECT_OK(skl_vector_distribute(x, SKL_COPY));
    for (size_t i = 0; i < 1001; i++)
        values[i] += 2 + (uint32_t)skl_device_count(test_context());
    EXPECT_CONTENTS(x, values, UINT);
}

TEST(bad_launches_are_refused)
{
    skl_function *kernel = increment_kernel();
    skl_vector *x = make_vector(UINT, 100, EVEN, counting(100));
    const skl_arg *args = SKL_ARGS(skl_own(x), skl_own_count(x));
    const size_t ones[] = {1, 1, 1, 1};
    EXPECT_REFUSED(skl_launch(scramble_function(), x, SKL_ARGS(skl_int(1))), "kernel");
    EXPECT_REFUSED(skl_launch(kernel, x, SKL_ARGS(skl_own(x))), "increment");
    EXPECT_REFUSED(skl_launch(kernel, NULL, args), "");
    EXPECT_REFUSED(skl_launch(NULL, x, args), "");
    EXPECT_REFUSED(skl_launch_range(kernel, 0, ones, ones, args), "");
    EXPECT_REFUSED(skl_launch_range(kernel, 4, ones, ones, args), "");
    EXPECT_REFUSED(skl_launch_range(kernel, 1, NULL, ones, args), "");
    EXPECT_REFUSED(or_next_wait(skl_launch_range(kernel, 1, ones, (size_t[]){0}, args)), "");
    EXPECT_REFUSED(or_next_wait(skl_launch_range(kernel, 1, ones, (size_t[]){1 << 20}, args)), "");
    EXPECT_REFUSED(skl_function_set_work_group(kernel, device_limit("work_group") + 1), "");
}
