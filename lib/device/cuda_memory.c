#include "device/cuda_memory.h"

#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* From cl_khr_external_memory_opaque_fd, which older headers lack. */
enum { EXTERNAL_MEMORY_DESCRIPTOR = 0x2060 };

bool cuda_memory_is_supported(const device *on)
{
    return on->identity.platform_kind == PLATFORM_NVIDIA && on->identity.has_uuid &&
           discovery_has_extension(on->identity.id, "cl_khr_external_memory_opaque_fd");
}

/* The extension has calls to acquire and release such a buffer, which hand all of it from one user
 * to the next. They are not made. An arena has its writer and its readers at once, in different
 * slots, and a buffer that stays acquired makes NVIDIA's clReleaseContext hang. Instead, each side
 * finishes its work before the other starts, and a test pattern shows that this is enough. */
skl_status cuda_memory_import(const device *on, int descriptor, size_t bytes, cl_mem *imported)
{
    /* The call is OpenCL 3.0's, and the library must still load with an older loader. */
    cl_mem (*create)(cl_context, const cl_ulong *, cl_mem_flags, size_t, void *, cl_int *);
    *(void **)&create = dlsym(RTLD_DEFAULT, "clCreateBufferWithProperties");
    if (!create)
        return FAIL(SKL_ERR_DEVICE, "the OpenCL loader is older than 3.0, and imports no memory");

    /* An import that succeeds takes over the descriptor, so it gets a duplicate. */
    int duplicate = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (duplicate < 0)
        return FAIL(SKL_ERR_MEMORY, "fcntl failed for %zu bytes of shared memory: %s", bytes,
                    strerror(errno));
    const cl_ulong properties[] = {EXTERNAL_MEMORY_DESCRIPTOR, (cl_ulong)duplicate, 0};
    cl_int code;
    cl_mem memory =
        DRIVER_CALL(create(on->context, properties, CL_MEM_READ_WRITE, bytes, NULL, &code));
    if (code != CL_SUCCESS) {
        (void)close(duplicate);
        return opencl_check(on, code, "clCreateBufferWithProperties");
    }
    *imported = memory;
    return SKL_OK;
}

skl_status cuda_memory_create(const device *on, size_t bytes, cl_mem *for_opencl,
                              skl_cuda_memory **for_cuda)
{
    assert(bytes > 0 && bytes % CUDA_PAGE == 0);
    skl_cuda_memory *memory;
    RETURN_IF_ERROR(ALLOCATE(memory, 1));
    int descriptor;
    skl_status status = cuda_export(on, bytes, &descriptor);
    if (status == SKL_OK) {
        status = cuda_map(on, descriptor, bytes, &memory->mapping);
        if (status == SKL_OK)
            status = cuda_memory_import(on, descriptor, bytes, for_opencl);
        (void)close(descriptor);
    }
    if (status != SKL_OK) {
        cuda_unmap(&memory->mapping);
        free(memory);
        return status;
    }
    atomic_init(&memory->references, 1);
    *for_cuda = memory;
    return SKL_OK;
}

bool cuda_memory_is_retained(const skl_cuda_memory *memory)
{
    return atomic_load(&memory->references) > 1;
}

void skl_cuda_memory_retain(skl_cuda_memory *memory)
{
    if (memory)
        atomic_fetch_add(&memory->references, 1);
}

void skl_cuda_memory_release(skl_cuda_memory *memory)
{
    if (!memory || atomic_fetch_sub(&memory->references, 1) > 1)
        return;
    /* Unmapping does not wait for kernels that use the pointer. If the wait fails, CUDA's context
     * is broken or the process is ending, and no kernel runs any more. */
    (void)cuda_synchronize(&memory->mapping);
    cuda_unmap(&memory->mapping);
    free(memory);
}
