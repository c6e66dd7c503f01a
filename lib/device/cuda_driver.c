#include "device/cuda_driver.h"

#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "base/numbers.h"

/* The few types and constants of cuda.h that are used here. The structs have the layouts of
 * CUmemLocation, CUmemAllocationProp and CUmemAccessDesc. A CUdeviceptr is declared as a pointer,
 * which has the same size. */
typedef unsigned long long cuda_word;
typedef struct {
    int type, ordinal;
} location;
typedef struct {
    int type, handle_types;
    location where;
    void *windows_only;
    unsigned char compression, rdma_capable, unused[6];
} allocation_properties;
typedef struct {
    location where;
    int rights;
} access_description;
enum {
    OUT_OF_MEMORY = 2,
    PINNED = 1,
    FILE_DESCRIPTOR = 1,
    ON_DEVICE = 1,
    READ_AND_WRITE = 3,
    ATTRIBUTE_RDMA_WITH_EXPORTED_MEMORY = 110
};

static struct {
    int (*cuInit)(unsigned);
    int (*cuGetErrorName)(int, const char **);
    int (*cuDeviceGetCount)(int *);
    int (*cuDeviceGetUuid_v2)(unsigned char *, int);
    int (*cuDeviceGetAttribute)(int *, int, int);
    int (*cuDeviceCanAccessPeer)(int *, int, int);
    int (*cuMemCreate)(cuda_word *, size_t, const allocation_properties *, cuda_word);
    int (*cuMemRelease)(cuda_word);
    int (*cuMemExportToShareableHandle)(void *, cuda_word, int, cuda_word);
    int (*cuMemImportFromShareableHandle)(cuda_word *, intptr_t, int);
    int (*cuMemAddressReserve)(char **, size_t, size_t, cuda_word, cuda_word);
    int (*cuMemAddressFree)(char *, size_t);
    int (*cuMemMap)(char *, size_t, size_t, cuda_word, cuda_word);
    int (*cuMemUnmap)(char *, size_t);
    int (*cuMemSetAccess)(char *, size_t, const access_description *, size_t);
    int (*cuDevicePrimaryCtxRetain)(void **, int);
    int (*cuCtxPushCurrent_v2)(void *);
    int (*cuCtxPopCurrent_v2)(void **);
    int (*cuCtxSynchronize)(void);
    int (*cuMemcpyDtoD_v2)(char *, const char *, size_t);
} driver;

static pthread_once_t loaded = PTHREAD_ONCE_INIT;
static const char *missing; /* the library or the function that could not be found */

static void find(void *library, const char *name, void *function)
{
    void *found = dlsym(library, name);
    memcpy(function, &found, sizeof found);
    if (!found)
        missing = name;
}

/* The library is never closed, since NVIDIA's OpenCL driver uses it too. */
static void load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        missing = "libcuda.so.1";
        return;
    }
#define FIND(name) find(library, #name, &driver.name)
    FIND(cuInit);
    FIND(cuGetErrorName);
    FIND(cuDeviceGetCount);
    FIND(cuDeviceGetUuid_v2);
    FIND(cuDeviceGetAttribute);
    FIND(cuDeviceCanAccessPeer);
    FIND(cuMemCreate);
    FIND(cuMemRelease);
    FIND(cuMemExportToShareableHandle);
    FIND(cuMemImportFromShareableHandle);
    FIND(cuMemAddressReserve);
    FIND(cuMemAddressFree);
    FIND(cuMemMap);
    FIND(cuMemUnmap);
    FIND(cuMemSetAccess);
    FIND(cuDevicePrimaryCtxRetain);
    FIND(cuCtxPushCurrent_v2);
    FIND(cuCtxPopCurrent_v2);
    FIND(cuCtxSynchronize);
    FIND(cuMemcpyDtoD_v2);
}

static skl_status check(int code, const char *call)
{
    const char *name = NULL;
    if (code == 0)
        return SKL_OK;
    (void)driver.cuGetErrorName(code, &name);
    return FAIL(code == OUT_OF_MEMORY ? SKL_ERR_MEMORY : SKL_ERR_DEVICE, "%s failed with %s (%d)",
                call, name ? name : "an error", code);
}

/* Calls a function of the driver, and yields a status. */
#define CUDA(call, ...) check(DRIVER_CALL(driver.call(__VA_ARGS__)), #call)

/* Loads and starts the driver if need be. Every use of the driver begins here. */
static skl_status find_ordinal(const unsigned char uuid[UUID_BYTES], int *ordinal)
{
    (void)pthread_once(&loaded, load);
    if (missing)
        return FAIL(SKL_ERR_DEVICE, "%s of NVIDIA's driver was not found", missing);
    int count;
    RETURN_IF_ERROR(CUDA(cuInit, 0));
    RETURN_IF_ERROR(CUDA(cuDeviceGetCount, &count));
    for (int candidate = 0; candidate < count; candidate++) {
        unsigned char found[UUID_BYTES];
        RETURN_IF_ERROR(CUDA(cuDeviceGetUuid_v2, found, candidate));
        if (memcmp(found, uuid, UUID_BYTES) == 0) {
            *ordinal = candidate;
            return SKL_OK;
        }
    }
    return FAIL(SKL_ERR_DEVICE, "CUDA shows no device with the OpenCL device's UUID");
}

skl_status cuda_find_ordinal(const device *on, int *ordinal)
{
    return find_ordinal(on->identity.uuid, ordinal);
}

skl_status cuda_export(const device *on, size_t bytes, int *descriptor)
{
    int ordinal, rdma = 0;
    RETURN_IF_ERROR(find_ordinal(on->identity.uuid, &ordinal));
    /* A network adapter can reach the memory only if it is allocated as capable of RDMA. If such
     * an allocation fails, a plain one still serves every other purpose. */
    RETURN_IF_ERROR(
        CUDA(cuDeviceGetAttribute, &rdma, ATTRIBUTE_RDMA_WITH_EXPORTED_MEMORY, ordinal));
    allocation_properties wanted = {.type = PINNED,
                                    .handle_types = FILE_DESCRIPTOR,
                                    .where = {ON_DEVICE, ordinal},
                                    .rdma_capable = rdma != 0};
    cuda_word handle;
    if (driver.cuMemCreate(&handle, bytes, &wanted, 0) != 0) {
        wanted.rdma_capable = false;
        RETURN_IF_ERROR(CUDA(cuMemCreate, &handle, bytes, &wanted, 0));
    }
    skl_status status = CUDA(cuMemExportToShareableHandle, descriptor, handle, FILE_DESCRIPTOR, 0);
    (void)driver.cuMemRelease(handle); /* fails only for a handle that is not one */
    return status;
}

skl_status cuda_check_access(const device *on, const unsigned char other_uuid[UUID_BYTES])
{
    int own, other, possible;
    RETURN_IF_ERROR(find_ordinal(on->identity.uuid, &own));
    /* A launcher may hide the other GPU from this rank. The import and the proof then decide. */
    if (find_ordinal(other_uuid, &other) != SKL_OK || other == own)
        return SKL_OK;
    RETURN_IF_ERROR(CUDA(cuDeviceCanAccessPeer, &possible, own, other));
    return possible ? SKL_OK
                    : FAIL(SKL_ERR_DEVICE, "the driver allows no peer access between these GPUs");
}

static skl_status map_handle(cuda_word handle, cuda_mapping *mapped)
{
    RETURN_IF_ERROR(CUDA(cuMemAddressReserve, &mapped->pointer, mapped->bytes, 0, 0, 0));
    RETURN_IF_ERROR(CUDA(cuMemMap, mapped->pointer, mapped->bytes, 0, handle, 0));
    access_description access = {{ON_DEVICE, mapped->ordinal}, READ_AND_WRITE};
    return CUDA(cuMemSetAccess, mapped->pointer, mapped->bytes, &access, 1);
}

skl_status cuda_map(const device *on, int descriptor, size_t bytes, cuda_mapping *mapped)
{
    *mapped = (cuda_mapping){.bytes = bytes};
    RETURN_IF_ERROR(find_ordinal(on->identity.uuid, &mapped->ordinal));
    RETURN_IF_ERROR(CUDA(cuDevicePrimaryCtxRetain, &mapped->context, mapped->ordinal));
    RETURN_IF_ERROR(cuda_enter(mapped));
    cuda_word handle;
    skl_status status = CUDA(cuMemImportFromShareableHandle, &handle, descriptor, FILE_DESCRIPTOR);
    if (status == SKL_OK) {
        status = map_handle(handle, mapped);
        (void)driver.cuMemRelease(handle); /* the mapping keeps the memory */
    }
    cuda_leave(mapped);
    return status;
}

/* Nothing that fails here could be put right. The primary context is never released: Open MPI keeps
 * streams in it, and would crash on them at its next transfer. */
void cuda_unmap(cuda_mapping *mapped)
{
    if (mapped->pointer) {
        (void)driver.cuMemUnmap(mapped->pointer, mapped->bytes);
        (void)driver.cuMemAddressFree(mapped->pointer, mapped->bytes);
    }
    *mapped = (cuda_mapping){0};
}

skl_status cuda_enter(const cuda_mapping *mapped)
{
    return mapped->context ? CUDA(cuCtxPushCurrent_v2, mapped->context) : SKL_OK;
}

void cuda_leave(const cuda_mapping *mapped)
{
    void *left;
    if (mapped->context)
        (void)driver.cuCtxPopCurrent_v2(&left); /* fails only if there is none to leave */
}

skl_status cuda_synchronize(const cuda_mapping *mapped)
{
    assert(mapped->context);
    RETURN_IF_ERROR(cuda_enter(mapped));
    skl_status status = check(DRIVER_CALL(driver.cuCtxSynchronize()), "cuCtxSynchronize");
    cuda_leave(mapped);
    return status;
}

skl_status cuda_copy(const cuda_mapping *from, const cuda_mapping *to)
{
    assert(from->bytes == to->bytes && from->context == to->context);
    RETURN_IF_ERROR(cuda_enter(to));
    skl_status status = CUDA(cuMemcpyDtoD_v2, to->pointer, from->pointer, to->bytes);
    cuda_leave(to);
    RETURN_IF_ERROR(status);
    return cuda_synchronize(to); /* a copy within a device returns before it is done */
}
