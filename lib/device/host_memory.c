#include "device/host_memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/numbers.h"

enum { WIDEST_ELEMENT = 128, HUGE_PAGE = 2 << 20 };

skl_status host_memory_create(size_t bytes, host_memory *created)
{
    bool large = bytes >= (size_t)4 * HUGE_PAGE;
    void *data;
    if (posix_memalign(&data, large ? HUGE_PAGE : WIDEST_ELEMENT, most(bytes, 1)) != 0)
        return FAIL_MEMORY(bytes);
    if (large)
        (void)madvise(data, bytes, MADV_HUGEPAGE); /* only a hint */
    *created = (host_memory){.data = data, .bytes = bytes};
    return SKL_OK;
}

skl_status host_memory_create_pinned(device *on, size_t bytes, host_memory *created)
{
    cl_int code;
    cl_mem pin =
        clCreateBuffer(on->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &code);
    TRY(opencl_check(on, code, "clCreateBuffer"));
    void *data = clEnqueueMapBuffer(on->queue, pin, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0,
                                    bytes, 0, NULL, NULL, &code);
    if (code != CL_SUCCESS) {
        (void)clReleaseMemObject(pin);
        return opencl_check(on, code, "clEnqueueMapBuffer");
    }
    *created = (host_memory){data, bytes, on, pin};
    return SKL_OK;
}

void host_memory_destroy(host_memory *destroyed)
{
    if (destroyed->pin) {
        /* A queue that refuses this is broken, which the next wait reports. */
        (void)clEnqueueUnmapMemObject(destroyed->pinned_for->queue, destroyed->pin, destroyed->data,
                                      0, NULL, NULL);
        (void)clReleaseMemObject(destroyed->pin);
    } else {
        free(destroyed->data);
    }
    *destroyed = (host_memory){0};
}
