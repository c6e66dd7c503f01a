/* skl_cuda_init, and the test that it makes of each device.
 *
 * Lending relies on something that no specification promises: once OpenCL or CUDA has finished its
 * work, the other sees the results in memory that they share. The test takes two such buffers.
 * OpenCL writes a pattern to the first, CUDA copies the first to the second, and OpenCL looks for
 * the pattern there. It is found only if each side saw what the other wrote. A second turn with
 * another pattern catches a side that answers from a stale cache. */
#include "context/cuda.h"

#include <string.h>

#include "context/call.h"
#include "device/cuda_memory.h"
#include "transport/proof.h"

enum { TURNS = 2 };

static skl_status pass_pattern(device *on, buffer from, buffer to, int turn)
{
    RETURN_IF_ERROR(proof_write(on, &(arena){.on_device = from}, CUDA_PAGE, on->index, turn));
    RETURN_IF_ERROR(cuda_copy(&from.for_cuda->mapping, &to.for_cuda->mapping));
    skl_status status = proof_read(on, &(arena){.on_device = to}, CUDA_PAGE, on->index, turn);
    if (status != SKL_OK && strcmp(message_buffer(), PROOF_MISMATCH) == 0)
        return FAIL(status, "CUDA and OpenCL do not see each other's writes");
    return status;
}

static skl_status test_device(device *on)
{
    if (on->identity.platform_kind != PLATFORM_NVIDIA)
        return FAIL(SKL_ERR_DEVICE, "its OpenCL platform is %s, and not NVIDIA's",
                    on->identity.platform);
    if (!cuda_memory_is_supported(on))
        return FAIL(SKL_ERR_DEVICE, "its driver lacks cl_khr_external_memory_opaque_fd or "
                                    "cl_khr_device_uuid; install a newer one");
    buffer from = {0}, to = {0};
    skl_status status = buffer_create_for_cuda(on, CUDA_PAGE, &from);
    if (status == SKL_OK)
        status = buffer_create_for_cuda(on, CUDA_PAGE, &to);
    for (int turn = 0; status == SKL_OK && turn < TURNS; turn++)
        status = pass_pattern(on, from, to, turn);
    buffer_release(on, &from);
    buffer_release(on, &to);
    return status;
}

static skl_status test_devices(skl_context *context)
{
    /* As at start-up, the counters leave out the library's own test. Its memory does count. */
    uint64_t counters[COUNT_OF(context->monitor.counters)];
    memcpy(counters, context->monitor.counters, sizeof counters);
    process_state program;
    process_state_save(&program); /* this may start CUDA's driver */
    skl_status status = SKL_OK;
    for (int d = 0; status == SKL_OK && d < context->local_count; d++) {
        status = test_device(&context->devices[d]);
        if (status != SKL_OK)
            message_prefix("%s cannot share memory with CUDA: ", context->devices[d].label);
    }
    process_state_restore(&program);
    counters[PEAK_DEVICE_BYTES] = context->monitor.counters[PEAK_DEVICE_BYTES];
    memcpy(context->monitor.counters, counters, sizeof counters);
    return status;
}

skl_status skl_cuda_init(skl_context *context)
{
    api_call call = call_open(context, "skl_cuda_init");
    call_record_shared(&call, REQUIRED(context, "the context"));
    call_check_same(&call, "%s", "");
    if (call.stopped || context->serves_cuda)
        return call_end_collective(&call);
    call_record_local(&call, test_devices(context));
    context->serves_cuda = call_agree(&call);
    return call_end_collective(&call);
}

skl_status context_check_cuda(const skl_context *context)
{
    if (!context->serves_cuda)
        return FAIL(SKL_ERR_STATE,
                    "the context is not prepared for CUDA; call skl_cuda_init on all ranks first");
    return SKL_OK;
}

static skl_status get_device(const skl_context *context, int index, int *ordinal)
{
    RETURN_IF_ERROR(REQUIRED(context, "the context"));
    RETURN_IF_ERROR(REQUIRED(ordinal, "the place for the ordinal"));
    RETURN_IF_ERROR(context_check_cuda(context));
    if (index < 0 || index >= context->local_count)
        return FAIL(SKL_ERR_ARGUMENT, "device %d is asked for, but this rank has %d", index,
                    context->local_count);
    return cuda_find_ordinal(&context->devices[index], ordinal);
}

skl_status skl_cuda_get_device(const skl_context *context, int index, int *ordinal)
{
    api_call call = call_open(context, "skl_cuda_get_device");
    return call_end_local(&call, get_device(context, index, ordinal));
}
