#include "device/arena.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "comm/file.h"
#include "device/cuda_memory.h"
#include "device/memory_limit.h"

static_assert(ARENA_PAGE % CUDA_PAGE == 0, "CUDA exports whole pages only");

arena_kind arena_kind_of(const device *on)
{
    if (on->identity.kind == DEVICE_CPU)
        return ARENA_OF_CPU;
    return cuda_memory_is_supported(on) ? ARENA_OF_NVIDIA : ARENA_UNSUPPORTED;
}

static skl_status system_failure(const char *call, size_t bytes)
{
    return FAIL(SKL_ERR_MEMORY, "%s failed for %zu bytes of shared memory: %s", call, bytes,
                strerror(errno));
}

/* An anonymous file takes no room in a container's small /dev/shm. */
skl_status arena_export_host(size_t bytes, int *descriptor)
{
    if (!file_may_grow_to(bytes))
        return FAIL(SKL_ERR_MEMORY, "ulimit -f does not allow %zu bytes of shared memory", bytes);
    int made = memfd_create("skelter", MFD_CLOEXEC);
    if (made < 0)
        return system_failure("memfd_create", bytes);
    if (ftruncate(made, (off_t)bytes) != 0) {
        skl_status status = system_failure("ftruncate", bytes);
        (void)close(made);
        return status;
    }
    *descriptor = made;
    return SKL_OK;
}

skl_status arena_export_device(const device *on, size_t bytes, int *descriptor)
{
    switch (arena_kind_of(on)) {
    case ARENA_OF_CPU:
        return arena_export_host(bytes, descriptor);
    case ARENA_OF_NVIDIA:
        return cuda_export(on, bytes, descriptor);
    default:
        return FAIL(SKL_ERR_DEVICE, "the driver of %s offers no way to share its memory",
                    on->identity.name);
    }
}

skl_status arena_open_on_host(int descriptor, size_t bytes, arena *opened)
{
    *opened = (arena){0};
    RETURN_IF_ERROR(memory_limit_check(bytes));
    void *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED)
        return system_failure("mmap", bytes);
    *opened = (arena){.on_host = {.data = data, .bytes = bytes}, .is_mapped = true};
    return SKL_OK;
}

static skl_status open_for_cpu(device *on, int descriptor, size_t bytes, arena *opened)
{
    RETURN_IF_ERROR(arena_open_on_host(descriptor, bytes, opened));
    cl_int code;
    cl_mem memory = DRIVER_CALL(clCreateBuffer(on->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                               bytes, opened->on_host.data, &code));
    RETURN_IF_ERROR(opencl_check(on, code, "clCreateBuffer"));
    opened->on_device = (buffer){.memory = memory, .bytes = bytes};
    return SKL_OK;
}

static skl_status open_for_nvidia(device *on, int descriptor, size_t bytes, arena *opened)
{
    cl_mem memory = NULL;
    RETURN_IF_ERROR(cuda_memory_import(on, descriptor, bytes, &memory));
    opened->on_device = (buffer){.memory = memory, .bytes = bytes};
    return SKL_OK;
}

skl_status arena_open_on_device(device *on, int descriptor, size_t bytes, arena *opened)
{
    *opened = (arena){0};
    return arena_kind_of(on) == ARENA_OF_CPU ? open_for_cpu(on, descriptor, bytes, opened)
                                             : open_for_nvidia(on, descriptor, bytes, opened);
}

void arena_close(arena *closed)
{
    if (closed->on_device.memory) /* it fails only for a handle that is not one */
        (void)DRIVER_CALL(clReleaseMemObject(closed->on_device.memory));
    if (closed->is_mapped) {
        host_memory_unpin(&closed->on_host);
        (void)munmap(closed->on_host.data, closed->on_host.bytes);
    } else {
        host_memory_destroy(&closed->on_host);
    }
    *closed = (arena){0};
}

skl_status arena_put(device *on, buffer from, size_t from_offset, const arena *to, size_t to_offset,
                     size_t bytes)
{
    return to->on_device.memory
               ? buffer_copy(on, from, from_offset, to->on_device, to_offset, bytes)
               : buffer_download(on, from, from_offset, bytes, to->on_host.data + to_offset);
}

skl_status arena_get(device *on, const arena *from, size_t from_offset, buffer to, size_t to_offset,
                     size_t bytes)
{
    return from->on_device.memory
               ? buffer_copy(on, from->on_device, from_offset, to, to_offset, bytes)
               : buffer_upload(on, to, to_offset, bytes, from->on_host.data + from_offset);
}
