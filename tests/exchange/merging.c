/* Merging keeps the devices' order for any number of them, and spreading reaches every copy. */
#include "library/fixtures.h"
#include "skelter_cl.h"

enum { LENGTH = 70001 };

static const char contribute_source[] =
    "__kernel void contribute(__global uint *copy, ulong device, ulong length) {\n"
    "    for (ulong i = get_global_id(0); i < length; i += get_global_size(0))\n"
    "        copy[i] = (uint)(2 * (device + i) + 3) << 16 | (uint)((device * 7 + i) & 0xffff);\n"
    "}";

static uint32_t contribution(uint64_t device, uint64_t i)
{
    return (uint32_t)(2 * (device + i) + 3) << 16 | (uint32_t)((device * 7 + i) & 0xffff);
}

/* Reading gives the first device's copy only. */
static void expect_every_copy(skl_vector *x, const uint32_t *expected)
{
    int count = skl_local_device_count(test_context());
    uint64_t length = skl_vector_length(x);
    skl_cl_part *parts = test_allocate((uint64_t)count, sizeof *parts);
    uint32_t *found = test_allocate(length, sizeof *found);
    EXPECT_OK(skl_cl_acquire(x, SKL_READ, parts));
    for (int d = 0; d < count; d++) {
        skl_cl_device device;
        EXPECT_OK(skl_cl_get_device(test_context(), d, &device));
        ck_assert_int_eq(clEnqueueReadBuffer(device.queue, parts[d].buffer, CL_TRUE,
                                             parts[d].offset * sizeof *found,
                                             length * sizeof *found, found, 0, NULL, NULL),
                         CL_SUCCESS);
        EXPECT_SAME(found, expected, length, UINT);
    }
    EXPECT_OK(skl_vector_release(x));
}

/* The operator does not commute. The last row has no old contents. */
TEST_EACH(merge_joins_the_old_contents_and_then_the_copies_in_order, LAYOUTS + 1)
{
    uint64_t devices = (uint64_t)skl_device_count(test_context());
    uint32_t *expected = random_maps(LENGTH);
    skl_vector *x = make_vector(UINT, LENGTH, row % LAYOUTS, expected);
    if (row == LAYOUTS) {
        EXPECT_OK(skl_vector_fill(x, &(uint32_t){COMPOSE_IDENTITY}, sizeof(uint32_t)));
        for (size_t i = 0; i < LENGTH; i++)
            expected[i] = COMPOSE_IDENTITY;
    }
    skl_vector *numbers = make_vector(UINT, devices, EVEN, NULL);
    EXPECT_OK(skl_vector_accumulate(x, compose_operator()));
    EXPECT_OK(skl_launch_range(make_function(contribute_source), 1, &(size_t){64}, &(size_t){1},
                               SKL_ARGS(skl_whole(x), skl_own_first(numbers), skl_uint(LENGTH))));
    EXPECT_OK(skl_vector_distribute(x, SKL_COPY));
    for (uint64_t device = 0; device < devices; device++)
        for (size_t i = 0; i < LENGTH; i++)
            expected[i] = compose(expected[i], contribution(device, i));
    expect_every_copy(x, expected);
}

/* Long enough that one device with all of it scatters it first. Each element is sent once to each
 * device of another rank that lacks it, so nobody is sent its own. */
TEST_EACH(any_layout_becomes_a_copy, LAYOUTS)
{
    uint32_t *values = NULL;
    skl_vector *x = computed_vector(2UL * LENGTH, row, &values);
    uint64_t sent = counter("bytes_sent");
    EXPECT_OK(skl_vector_distribute(x, SKL_COPY));
    sent = counter("bytes_sent") - sent;
    MPI_Allreduce(MPI_IN_PLACE, &sent, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    ck_assert_uint_le(sent, (uint64_t)(skl_device_count(test_context()) - 1) * 2 * LENGTH * 4);
    expect_every_copy(x, values);
}
