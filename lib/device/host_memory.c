#include "device/host_memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/numbers.h"
#include "device/memory_limit.h"

enum { WIDEST_ELEMENT = 128, PAGE = 4096, HUGE_PAGE = 2 << 20, CHECKED_BYTES = 64 << 10 };

skl_status host_memory_create(size_t bytes, host_memory *created)
{
    bool large = bytes >= (size_t)4 * HUGE_PAGE;
    void *data;
    if (bytes >= CHECKED_BYTES)
        RETURN_IF_ERROR(memory_limit_check(bytes));
    /* Pinning works on whole pages, so memory of a page or more gets pages of its own. */
    size_t alignment = large ? HUGE_PAGE : bytes >= PAGE ? PAGE : WIDEST_ELEMENT;
    if (posix_memalign(&data, alignment, round_up(max_of(bytes, 1), min_of(alignment, PAGE))) != 0)
        return FAIL_MEMORY(bytes);
    if (large)
        (void)madvise(data, bytes, MADV_HUGEPAGE); /* only a hint */
    *created = (host_memory){.data = data, .bytes = bytes};
    return SKL_OK;
}

/* OpenCL has no call that pins memory, but NVIDIA's driver pins the memory behind a buffer made
 * with CL_MEM_USE_HOST_PTR. That buffer is never used or mapped, which would give it memory on the
 * device too, and copy the contents there and back. This does not work with other drivers: Intel's
 * takes device memory for the buffer at once, and ROCm pins nothing. */
void host_memory_pin(device *on, host_memory *memory)
{
    if (on->identity.platform_kind != PLATFORM_NVIDIA || !on->gpu_shapes || memory->pin ||
        memory->bytes > on->limits[LIMIT_ALLOCATION])
        return;
    cl_int code;
    cl_mem pin = DRIVER_CALL(clCreateBuffer(on->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                            memory->bytes, memory->data, &code));
    memory->pin = code == CL_SUCCESS ? pin : NULL;
    memory->platform = on->identity.platform_id;
}

/* The way to pinned memory that all vendors document: the driver allocates a buffer on the host,
 * and it stays mapped for use as the host's side of reads and writes. */
static bool map_driver_memory(device *on, size_t bytes, host_memory *created)
{
    cl_int code;
    cl_mem pin = DRIVER_CALL(
        clCreateBuffer(on->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &code));
    if (code != CL_SUCCESS)
        return false;
    char *data = DRIVER_CALL(clEnqueueMapBuffer(on->queue, pin, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                                0, bytes, 0, NULL, NULL, &code));
    if (code == CL_SUCCESS)
        *created = (host_memory){data, bytes, pin, on->identity.platform_id, on->queue};
    else
        (void)clReleaseMemObject(pin);
    return code == CL_SUCCESS;
}

skl_status host_memory_create_pinned(device *on, size_t bytes, host_memory *created)
{
    if (on->gpu_shapes && on->identity.platform_kind != PLATFORM_NVIDIA && bytes > 0) {
        RETURN_IF_ERROR(memory_limit_check(bytes));
        if (map_driver_memory(on, bytes, created))
            return SKL_OK;
    }
    RETURN_IF_ERROR(host_memory_create(bytes, created));
    host_memory_pin(on, created);
    return SKL_OK;
}

void host_memory_unpin(host_memory *memory)
{
    if (!memory->pin || memory->mapped_by)
        return;
    (void)clReleaseMemObject(memory->pin); /* fails only for a handle that is not one */
    memory->pin = NULL;
}

/* A driver that cannot unmap has failed, which the next wait reports. */
void host_memory_destroy(host_memory *destroyed)
{
    if (destroyed->mapped_by) {
        (void)DRIVER_CALL(clEnqueueUnmapMemObject(destroyed->mapped_by, destroyed->pin,
                                                  destroyed->data, 0, NULL, NULL));
        (void)DRIVER_CALL(clFinish(destroyed->mapped_by));
        (void)clReleaseMemObject(destroyed->pin);
    } else {
        host_memory_unpin(destroyed);
        free(destroyed->data);
    }
    *destroyed = (host_memory){0};
}
