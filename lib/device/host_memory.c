#include "device/host_memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/numbers.h"

enum { WIDEST_ELEMENT = 128, PAGE = 4096, HUGE_PAGE = 2 << 20 };

skl_status host_memory_create(size_t bytes, host_memory *created)
{
    bool large = bytes >= (size_t)4 * HUGE_PAGE;
    void *data;
    /* What may be pinned shares no page with anything else. */
    size_t alignment = large ? HUGE_PAGE : bytes >= PAGE ? PAGE : WIDEST_ELEMENT;
    if (posix_memalign(&data, alignment, round_up(most(bytes, 1), least(alignment, PAGE))) != 0)
        return FAIL_MEMORY(bytes);
    if (large)
        (void)madvise(data, bytes, MADV_HUGEPAGE); /* only a hint */
    *created = (host_memory){.data = data, .bytes = bytes};
    return SKL_OK;
}

/* OpenCL has no call for this, but drivers pin the memory behind such a buffer. It is never used or
 * mapped: that would give it memory on the device too, and copy the contents there and back. */
void host_memory_pin(device *on, host_memory *memory)
{
    if (!on->gpu_shapes || memory->pin || memory->bytes > on->limits[LIMIT_ALLOCATION])
        return;
    cl_int code;
    cl_mem pin = clCreateBuffer(on->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, memory->bytes,
                                memory->data, &code);
    memory->pin = code == CL_SUCCESS ? pin : NULL;
    memory->platform = on->identity.platform_id;
}

void host_memory_unpin(host_memory *memory)
{
    if (memory->pin)
        (void)clReleaseMemObject(memory->pin); /* fails only for a handle that is not one */
    memory->pin = NULL;
}

void host_memory_destroy(host_memory *destroyed)
{
    host_memory_unpin(destroyed);
    free(destroyed->data);
    *destroyed = (host_memory){0};
}
