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

/* OpenCL has no call for this, but drivers pin the memory behind a mapped buffer. The buffer is
 * never used, so no contents move either way. */
void host_memory_pin(device *on, host_memory *memory)
{
    if (!on->gpu_shapes || memory->pin || memory->bytes > on->limits[LIMIT_ALLOCATION])
        return;
    cl_int code;
    cl_mem pin = clCreateBuffer(on->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, memory->bytes,
                                memory->data, &code);
    if (code != CL_SUCCESS)
        return;
    (void)clEnqueueMapBuffer(on->queue, pin, CL_TRUE, CL_MAP_READ, 0, memory->bytes, 0, NULL, NULL,
                             &code);
    if (code != CL_SUCCESS) {
        (void)clReleaseMemObject(pin);
        return;
    }
    memory->pinned_for = on;
    memory->pin = pin;
}

/* The driver must have let go before the address can be used again. A queue that refuses any of
 * this is broken, which the next wait reports. */
void host_memory_unpin(host_memory *memory)
{
    cl_command_queue queue = memory->pinned_for->queue;
    (void)clEnqueueUnmapMemObject(queue, memory->pin, memory->data, 0, NULL, NULL);
    (void)clFinish(queue);
    (void)clReleaseMemObject(memory->pin);
    memory->pinned_for = NULL;
    memory->pin = NULL;
}

void host_memory_destroy(host_memory *destroyed)
{
    if (destroyed->pin)
        host_memory_unpin(destroyed);
    free(destroyed->data);
    *destroyed = (host_memory){0};
}
