/* A stand-in for NVIDIA's libcuda.so.1, to go with the devices of mock.c that have `imports`.
 *
 * Device memory is an anonymous file, and a CUDA pointer is a mapping of it, so a test can read and
 * write through the pointer. The stand-in keeps the real driver's rules where the library could
 * break them: sizes are whole pages, a mapping cannot be touched before cuMemSetAccess, and copies
 * need a current context and are not done until that context is synchronized.
 *
 * There are DEVICES GPUs, with the UUIDs that mock.c gives by default, in the reverse order.
 * The call that MOCK_CUDA_FAIL names fails, as long as the variable is set. */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "machines/mock_cuda.h"

#pragma GCC diagnostic ignored "-Wunused-parameter" /* the signatures are CUDA's */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { DEVICES = MOCK_CUDA_DEVICES, PAGE = 2 << 20, MAX_PENDING = 16, MAX_DEPTH = 4 };
enum { SUCCESS, INVALID_VALUE, OUT_OF_MEMORY, INVALID_CONTEXT = 201, UNKNOWN = 999 };

typedef unsigned long long word;

typedef struct {
    void *to;
    const void *from;
    size_t bytes;
} copy;

typedef struct {
    copy pending[MAX_PENDING];
    int count;
} context;

static context contexts[DEVICES];
static _Thread_local context *stack[MAX_DEPTH];
static _Thread_local int depth;
static atomic_int allocations, mappings;

int mock_cuda_allocations(void)
{
    return allocations;
}

int mock_cuda_mappings(void)
{
    return mappings;
}

void mock_cuda_queue_copy(int ordinal, void *to, const void *from, size_t bytes)
{
    context *on = &contexts[ordinal];
    if (on->count == MAX_PENDING)
        abort();
    on->pending[on->count++] = (copy){to, from, bytes};
}

static bool must_fail(const char *call)
{
    const char *chosen = getenv("MOCK_CUDA_FAIL");
    return chosen && strcmp(chosen, call) == 0;
}

static int result_of(bool succeeded)
{
    return succeeded ? SUCCESS : INVALID_VALUE;
}

/* ---- Devices and contexts --------------------------------------------------------------- */

int cuInit(unsigned flags)
{
    return must_fail(__func__) ? UNKNOWN : SUCCESS;
}

int cuGetErrorName(int code, const char **name)
{
    *name = code == OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : "CUDA_ERROR_UNKNOWN";
    return SUCCESS;
}

int cuDeviceGetCount(int *count)
{
    *count = DEVICES;
    return SUCCESS;
}

int cuDeviceGetUuid_v2(unsigned char *uuid, int ordinal)
{
    const uint32_t words[4] = {0, (uint32_t)(DEVICES - ordinal)};
    memcpy(uuid, words, sizeof words);
    return SUCCESS;
}

int cuDeviceGetAttribute(int *value, int attribute, int ordinal)
{
    *value = 0;
    return SUCCESS;
}

int cuDeviceCanAccessPeer(int *possible, int ordinal, int other)
{
    *possible = 1;
    return SUCCESS;
}

int cuDevicePrimaryCtxRetain(context **primary, int ordinal)
{
    *primary = &contexts[ordinal];
    return SUCCESS;
}

int cuCtxPushCurrent_v2(context *pushed)
{
    if (depth == MAX_DEPTH)
        abort(); /* pushes are not being popped */
    stack[depth++] = pushed;
    return SUCCESS;
}

int cuCtxPopCurrent_v2(context **popped)
{
    if (depth == 0)
        abort();
    *popped = stack[--depth];
    return SUCCESS;
}

int cuCtxSynchronize(void)
{
    if (depth == 0)
        return INVALID_CONTEXT;
    context *current = stack[depth - 1];
    for (int i = 0; i < current->count; i++)
        memcpy(current->pending[i].to, current->pending[i].from, current->pending[i].bytes);
    current->count = 0;
    return must_fail(__func__) ? UNKNOWN : SUCCESS;
}

int cuMemcpyDtoD_v2(void *to, const void *from, size_t bytes)
{
    if (depth == 0)
        return INVALID_CONTEXT;
    mock_cuda_queue_copy((int)(stack[depth - 1] - contexts), to, from, bytes);
    return SUCCESS;
}

/* ---- Memory: a handle is a file descriptor ---------------------------------------------- */

static int duplicate(word descriptor)
{
    return fcntl((int)descriptor, F_DUPFD_CLOEXEC, 0);
}

int cuMemCreate(word *handle, size_t bytes, const void *properties, word flags)
{
    if (must_fail(__func__))
        return OUT_OF_MEMORY;
    if (bytes == 0 || bytes % PAGE != 0)
        return INVALID_VALUE;
    int file = memfd_create("mock-cuda", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, (off_t)bytes) != 0)
        abort();
    *handle = (word)file;
    allocations++;
    return SUCCESS;
}

int cuMemRelease(word handle)
{
    return result_of(close((int)handle) == 0);
}

int cuMemExportToShareableHandle(int *descriptor, word handle, int type, word flags)
{
    *descriptor = duplicate(handle);
    return result_of(*descriptor >= 0);
}

int cuMemImportFromShareableHandle(word *handle, intptr_t descriptor, int type)
{
    int file = duplicate((word)descriptor);
    *handle = (word)file;
    return result_of(file >= 0);
}

int cuMemAddressReserve(void **pointer, size_t bytes, size_t alignment, word address, word flags)
{
    void *reserved = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reserved == MAP_FAILED)
        return OUT_OF_MEMORY;
    *pointer = reserved;
    mappings++;
    return SUCCESS;
}

int cuMemAddressFree(void *pointer, size_t bytes)
{
    mappings--;
    return result_of(munmap(pointer, bytes) == 0);
}

int cuMemMap(void *pointer, size_t bytes, size_t offset, word handle, word flags)
{
    if (must_fail(__func__))
        return UNKNOWN;
    return result_of(mmap(pointer, bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, (int)handle, 0) ==
                     pointer);
}

int cuMemSetAccess(void *pointer, size_t bytes, const void *rights, size_t count)
{
    return result_of(mprotect(pointer, bytes, PROT_READ | PROT_WRITE) == 0);
}

int cuMemUnmap(void *pointer, size_t bytes)
{
    return result_of(mprotect(pointer, bytes, PROT_NONE) == 0);
}
