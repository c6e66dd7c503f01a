/* skelter_cl.h: other OpenCL code on Skelter's queues and buffers. */
#include "fixtures.h"
#include "skelter_cl.h"

enum { LENGTH = 5003 };

static skl_cl_device device_handles(int index)
{
    skl_cl_device device;
    EXPECT_OK(skl_cl_get_device(test_context(), index, &device));
    return device;
}

static skl_cl_part *room_for_parts(void)
{
    return test_allocate((uint64_t)skl_local_device_count(test_context()), sizeof(skl_cl_part));
}

TEST(handles_belong_together)
{
    int devices = skl_local_device_count(test_context());
    for (int d = 0; d < devices; d++) {
        skl_cl_device device = device_handles(d);
        cl_context context = NULL;
        cl_device_id id = NULL;
        cl_command_queue_properties properties = 0;
        ck_assert(
            !clGetCommandQueueInfo(device.queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL));
        ck_assert(!clGetCommandQueueInfo(device.queue, CL_QUEUE_DEVICE, sizeof id, &id, NULL));
        ck_assert(!clGetCommandQueueInfo(device.queue, CL_QUEUE_PROPERTIES, sizeof properties,
                                         &properties, NULL));
        ck_assert(context == device.context && id == device.id);
        ck_assert(!(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
    }
    skl_cl_device none;
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_cl_get_device(test_context(), devices, &none), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_cl_get_device(test_context(), 0, NULL), "");
}

static void expect_buffers_hold(skl_vector *x, const uint32_t *values)
{
    skl_cl_part *parts = room_for_parts();
    uint32_t *found = test_allocate(LENGTH, sizeof *found);
    uint64_t held = 0;
    EXPECT_OK(skl_cl_acquire(x, SKL_READ, parts));
    for (int d = 0; d < skl_local_device_count(test_context()); d++) {
        ck_assert((parts[d].buffer == NULL) == (parts[d].count == 0));
        if (!parts[d].buffer)
            continue;
        ck_assert(!clEnqueueReadBuffer(device_handles(d).queue, parts[d].buffer, CL_TRUE,
                                       4 * parts[d].offset, 4 * parts[d].count, found, 0, NULL,
                                       NULL));
        EXPECT_SAME(found, values + parts[d].first, parts[d].count, UINT);
        held += parts[d].count;
    }
    EXPECT_OK(skl_vector_release(x));
    MPI_Allreduce(MPI_IN_PLACE, &held, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    int copies = skl_vector_distribution(x) == SKL_COPY ? skl_device_count(test_context()) : 1;
    ck_assert_uint_eq(held, (uint64_t)copies * LENGTH);
}

TEST_EACH(borrowed_buffers_are_current, LAYOUTS)
{
    uint32_t *values = NULL;
    skl_vector *computed = computed_vector(LENGTH, row, &values);
    expect_buffers_hold(computed, values);
    expect_buffers_hold(make_vector(UINT, LENGTH, row, values), values);
    expect_buffers_hold(make_vector(UINT, LENGTH, row, NULL), test_allocate(LENGTH, 4));

    uint64_t uploaded = counter("bytes_to_device");
    expect_buffers_hold(computed, values);
    ck_assert_uint_eq(counter("bytes_to_device"), uploaded);
    EXPECT_OK(skl_vector_distribute(computed, SKL_BLOCK));
    expect_buffers_hold(computed, values);
}

TEST_EACH(queued_writes_to_borrowed_buffers_are_seen, LAYOUTS)
{
    uint32_t *fresh = random_elements(UINT, LENGTH);
    skl_vector *x = make_vector(UINT, LENGTH, row, counting(LENGTH));
    skl_cl_part *parts = room_for_parts();
    if (row == COPIED) {
        EXPECT_ERROR(SKL_ERR_STATE, skl_cl_acquire(x, SKL_READ_WRITE, parts), "SKL_COPY");
        return;
    }
    uint64_t uploaded = counter("bytes_to_device");
    EXPECT_OK(skl_cl_acquire(x, SKL_WRITE, parts));
    ck_assert_uint_eq(counter("bytes_to_device"), uploaded);
    EXPECT_ERROR(SKL_ERR_STATE, skl_map(scramble_function(), x, NULL, x), "acquired");
    for (int d = 0; d < skl_local_device_count(test_context()); d++)
        ck_assert(!parts[d].buffer ||
                  !clEnqueueWriteBuffer(device_handles(d).queue, parts[d].buffer, CL_FALSE,
                                        4 * parts[d].offset, 4 * parts[d].count,
                                        fresh + parts[d].first, 0, NULL, NULL));
    EXPECT_OK(skl_vector_release(x));
    EXPECT_CONTENTS(x, fresh, UINT);
    EXPECT_ERROR(SKL_ERR_STATE, skl_cl_acquire(make_index_view(3), SKL_READ, parts), "view");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_cl_acquire(x, SKL_READ, NULL), "");
}
