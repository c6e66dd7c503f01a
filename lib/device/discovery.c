#include "device/discovery.h"

#include <CL/cl_ext.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "device/failure.h"

/* Queries of extensions that older headers lack. */
enum {
    QUERY_UUID = 0x106A,
    QUERY_PCI_BUS_INFO = 0x410F,
    QUERY_NVIDIA_BUS = 0x4008,
    QUERY_NVIDIA_SLOT = 0x4009,
    QUERY_NVIDIA_DOMAIN = 0x400A,
    QUERY_AMD_TOPOLOGY = 0x4037,
};

enum { MOST_PLATFORMS = 64, MOST_DEVICES = 256, LONG_TEXT = 16384 };

/* Some drivers set themselves up on the first query, without a lock of their own. */
static pthread_mutex_t discovery_lock = PTHREAD_MUTEX_INITIALIZER;

bool discovery_has_extension(cl_device_id id, const char *extension)
{
    char all[LONG_TEXT];
    if (clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, sizeof all, all, NULL) != CL_SUCCESS)
        return false;
    size_t length = strlen(extension);
    for (const char *found = all; (found = strstr(found, extension)); found += length)
        if (found[length] == ' ' || found[length] == '\0')
            return true;
    return false;
}

static bool query(cl_device_id id, cl_device_info name, size_t size, void *value)
{
    return clGetDeviceInfo(id, name, size, value, NULL) == CL_SUCCESS;
}

static void find_address(device_candidate *found)
{
    cl_device_id id = found->id;
    if (discovery_has_extension(id, "cl_khr_device_uuid"))
        found->has_uuid = query(id, QUERY_UUID, UUID_BYTES, found->uuid);
    if (discovery_has_extension(id, "cl_khr_pci_bus_info"))
        found->has_pci = query(id, QUERY_PCI_BUS_INFO, sizeof found->pci, &found->pci);
    if (!found->has_pci && discovery_has_extension(id, "cl_nv_device_attribute_query")) {
        unsigned slot = 0;
        found->has_pci = query(id, QUERY_NVIDIA_BUS, sizeof slot, &found->pci.bus) &&
                         query(id, QUERY_NVIDIA_SLOT, sizeof slot, &slot) &&
                         query(id, QUERY_NVIDIA_DOMAIN, sizeof slot, &found->pci.domain);
        found->pci.device = slot >> 3;
        found->pci.function = slot & 7;
    }
    if (!found->has_pci && discovery_has_extension(id, "cl_amd_device_attribute_query")) {
        unsigned char topology[24] = {0};
        found->has_pci = query(id, QUERY_AMD_TOPOLOGY, sizeof topology, topology);
        found->pci.bus = topology[21];
        found->pci.device = topology[22];
        found->pci.function = topology[23];
    }
}

static void keep_start(char *kept, const char *whole)
{
    size_t length = strnlen(whole, DEVICE_TEXT - 1);
    memcpy(kept, whole, length);
    kept[length] = '\0';
}

static skl_status describe(device_candidate *found, bool *usable)
{
    cl_device_type type;
    cl_bool available, compiles;
    char whole[LONG_TEXT];
    OPENCL(NULL, clGetDeviceInfo, found->id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    OPENCL(NULL, clGetDeviceInfo, found->id, CL_DEVICE_AVAILABLE, sizeof available, &available,
           NULL);
    OPENCL(NULL, clGetDeviceInfo, found->id, CL_DEVICE_COMPILER_AVAILABLE, sizeof compiles,
           &compiles, NULL);
    OPENCL(NULL, clGetDeviceInfo, found->id, CL_DEVICE_NAME, sizeof whole, whole, NULL);
    keep_start(found->name, whole);
    OPENCL(NULL, clGetDeviceInfo, found->id, CL_DRIVER_VERSION, sizeof whole, whole, NULL);
    keep_start(found->driver, whole);
    OPENCL(NULL, clGetPlatformInfo, found->platform_id, CL_PLATFORM_NAME, sizeof whole, whole,
           NULL);
    keep_start(found->platform, whole);
    found->kind = type & CL_DEVICE_TYPE_GPU   ? DEVICE_GPU
                  : type & CL_DEVICE_TYPE_CPU ? DEVICE_CPU
                                              : DEVICE_OTHER;
    find_address(found);
    *usable = available && compiles;
    return SKL_OK;
}

static skl_status list_devices(device_candidate **candidates, int *count)
{
    size_t capacity = 0;
    TRY(RESERVE(*candidates, 0, capacity));
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    cl_int code = clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count);
    if (code == CL_PLATFORM_NOT_FOUND_KHR)
        return SKL_OK;
    TRY(opencl_check(NULL, code, "clGetPlatformIDs"));

    for (size_t p = 0; p < least(platform_count, MOST_PLATFORMS); p++) {
        cl_device_id ids[MOST_DEVICES];
        cl_uint id_count;
        /* A platform whose driver has no hardware here must not hide the others. */
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &id_count) !=
            CL_SUCCESS)
            continue;
        for (size_t d = 0; d < least(id_count, MOST_DEVICES); d++) {
            TRY(RESERVE(*candidates, (size_t)*count, capacity));
            device_candidate *found = &(*candidates)[*count];
            memset(found, 0, sizeof *found);
            found->platform_id = platforms[p];
            found->id = ids[d];
            bool usable;
            TRY(describe(found, &usable));
            *count += usable;
        }
    }
    return SKL_OK;
}

skl_status discovery_list(device_candidate **candidates, int *count)
{
    *candidates = NULL;
    *count = 0;
    (void)pthread_mutex_lock(&discovery_lock);
    skl_status status = list_devices(candidates, count);
    (void)pthread_mutex_unlock(&discovery_lock);
    if (status != SKL_OK) {
        free(*candidates);
        *candidates = NULL;
        *count = 0;
    }
    return status;
}
