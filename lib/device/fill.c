/* buffer_fill: by the driver where it can, and otherwise by copies or a kernel. */
#include <assert.h>
#include <string.h>

#include "base/numbers.h"
#include "device/fill.cl.h"
#include "device/launch.h"
#include "device/program.h"
#include "device/timing.h"

/* The largest pattern that OpenCL's fill takes. fill.cl assumes the same size. */
enum { LARGEST_PATTERN = 128 };

/* With a multiple of 1024 work-items, the driver can choose a work-group of any usual size. */
enum { BYTES_PER_ITEM = 1024, ITEM_MULTIPLE = 1024 };

/* OpenCL fills only with patterns whose size is a small power of two. For any other, this writes
 * the pattern once, and then doubles what is written by copying it, until the range is full. */
static skl_status fill_by_doubling(device *on, buffer to, size_t offset, size_t bytes,
                                   const void *pattern, size_t size)
{
    cl_int code;
    buffer seed = {
        .memory = DRIVER_CALL(clCreateBuffer(on->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                             size, (void *)pattern, &code)),
        .bytes = size};
    RETURN_IF_ERROR(opencl_check(on, code, "clCreateBuffer"));
    skl_status status = buffer_copy(on, seed, 0, to, offset, size);
    code = clReleaseMemObject(seed.memory);
    if (status == SKL_OK)
        status = opencl_check(on, code, "clReleaseMemObject");
    for (size_t done = size; status == SKL_OK && done < bytes; done *= 2)
        status = buffer_copy(on, to, offset, to, offset + done, min_of(done, bytes - done));
    return status;
}

/* NVIDIA's own fill writes out of bounds once it reaches past 2 GiB of a buffer, even in pieces. */
static skl_status fill_by_kernel(device *on, buffer to, size_t offset, size_t bytes,
                                 const unsigned char pattern[LARGEST_PATTERN])
{
    digest key = digest_bytes(fill_cl, sizeof fill_cl);
    launch run = {.on = on, .kernel = program_find(on, key), .label = "fill"};
    if (!run.kernel)
        RETURN_IF_ERROR(program_build(on, key, fill_cl, "", "skl_fill", run.label, &run.kernel));
    launch_buffer(&run, to);
    launch_ulong(&run, offset);
    launch_ulong(&run, offset + bytes);
    launch_value(&run, pattern, LARGEST_PATTERN);
    size_t items = round_up(divide_up(bytes, BYTES_PER_ITEM), ITEM_MULTIPLE);
    return launch_run_range(&run, 1, &items, NULL);
}

/* The smallest power of two, up to LARGEST_PATTERN, after which the pattern repeats, or 0 if there
 * is none. A pattern has a period if it equals itself shifted by that many bytes. */
static size_t find_period(const unsigned char *pattern, size_t size)
{
    for (size_t period = 1; period <= LARGEST_PATTERN && size % period == 0; period *= 2)
        if (memcmp(pattern, pattern + period, size - period) == 0)
            return period;
    return 0;
}

skl_status buffer_fill(device *on, buffer to, size_t offset, size_t bytes, const void *pattern,
                       size_t size)
{
    if (bytes == 0)
        return SKL_OK;
    const unsigned char zero = 0, *source = pattern ? pattern : &zero;
    size = pattern ? size : 1;
    assert(offset % size == 0 && bytes % size == 0);
    size_t period = find_period(source, size);
    if (period == 0)
        return fill_by_doubling(on, to, offset, bytes, source, size);

    unsigned char repeated[LARGEST_PATTERN];
    for (size_t i = 0; i < LARGEST_PATTERN; i++)
        repeated[i] = source[i % period];
    if (on->identity.kind != DEVICE_CPU && offset + bytes > INT32_MAX)
        return fill_by_kernel(on, to, offset, bytes, repeated);

    /* Drivers are fastest with words. */
    size_t width =
        (offset | bytes) % sizeof(cl_uint) == 0 ? max_of(period, sizeof(cl_uint)) : period;
    RETURN_IF_ERROR(OPENCL_CALL(on, clEnqueueFillBuffer, on->queue, to.memory, repeated, width,
                                offset, bytes, 0, NULL,
                                timing_event(on, "transfer", "fill", bytes)));
    return device_count_command(on);
}
