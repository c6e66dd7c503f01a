#include "device/discovery.h"

#include <CL/cl_ext.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "device/diagnosis.h"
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

enum { MAX_DEVICES = 256, LONG_TEXT = 16384 };

/* Some drivers set themselves up on the first query, without a lock of their own. */
static pthread_mutex_t discovery_lock = PTHREAD_MUTEX_INITIALIZER;

/* What is wrong with a GPU that the last listing left out, or empty. The lock guards it. */
static char unusable_gpu[CAUSE_CAPACITY];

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

/* For what a driver need not answer. */
static bool query(cl_device_id id, cl_device_info name, size_t size, void *value)
{
    return clGetDeviceInfo(id, name, size, value, NULL) == CL_SUCCESS;
}

/* Finds the UUID and the PCI address, by the standard extensions or else by the vendors' own. */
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
        /* AMD's cl_device_topology_amd, whose last three bytes are the address. */
        unsigned char topology[24] = {0};
        found->has_pci = query(id, QUERY_AMD_TOPOLOGY, sizeof topology, topology);
        found->lacks_domain = true;
        found->pci.bus = topology[21];
        found->pci.device = topology[22];
        found->pci.function = topology[23];
    }
}

static void copy_truncated(char kept[DEVICE_TEXT], const char *whole)
{
    size_t length = strnlen(whole, DEVICE_TEXT - 1);
    memcpy(kept, whole, length);
    kept[length] = '\0';
}

static skl_status read_info(cl_device_id id, cl_device_info name, size_t size, void *value)
{
    return OPENCL_CALL(NULL, clGetDeviceInfo, id, name, size, value, NULL);
}

/* Fills in a candidate that has only its two handles. */
static skl_status describe(device_candidate *found)
{
    char whole[LONG_TEXT];
    RETURN_IF_ERROR(read_info(found->id, CL_DEVICE_NAME, sizeof whole, whole));
    copy_truncated(found->name, whole);
    RETURN_IF_ERROR(read_info(found->id, CL_DRIVER_VERSION, sizeof whole, whole));
    copy_truncated(found->driver, whole);
    RETURN_IF_ERROR(OPENCL_CALL(NULL, clGetPlatformInfo, found->platform_id, CL_PLATFORM_NAME,
                                sizeof whole, whole, NULL));
    copy_truncated(found->platform, whole);
    found->platform_kind = drivers_classify(whole);

    cl_device_type type;
    RETURN_IF_ERROR(read_info(found->id, CL_DEVICE_TYPE, sizeof type, &type));
    found->kind = type & CL_DEVICE_TYPE_GPU   ? DEVICE_GPU
                  : type & CL_DEVICE_TYPE_CPU ? DEVICE_CPU
                                              : DEVICE_OTHER;
    cl_bool unified = CL_FALSE;
    found->is_integrated =
        found->kind == DEVICE_GPU &&
        query(found->id, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified) && unified;
    find_address(found);
    return SKL_OK;
}

/* The text is "OpenCL MAJOR.MINOR ...". */
static bool is_before_1_2(const char *version)
{
    static const char first[] = "OpenCL 1.0", second[] = "OpenCL 1.1";
    return strncmp(version, first, strlen(first)) == 0 ||
           strncmp(version, second, strlen(second)) == 0;
}

/* Why the device cannot be used, in words that follow "its driver has"; NULL if it can. */
static skl_status find_fault(cl_device_id id, const char **fault)
{
    char version[LONG_TEXT];
    cl_bool available, compiles;
    RETURN_IF_ERROR(read_info(id, CL_DEVICE_VERSION, sizeof version, version));
    RETURN_IF_ERROR(read_info(id, CL_DEVICE_AVAILABLE, sizeof available, &available));
    RETURN_IF_ERROR(read_info(id, CL_DEVICE_COMPILER_AVAILABLE, sizeof compiles, &compiles));
    *fault = is_before_1_2(version) ? "a version of OpenCL below 1.2"
             : !compiles            ? "no compiler"
             : !available           ? "it marked as not available"
                                    : NULL;
    return SKL_OK;
}

typedef struct {
    device_candidate *candidates;
    size_t count, capacity;
} candidate_list;

static skl_status add_devices(cl_platform_id platform, candidate_list *list)
{
    cl_device_id ids[MAX_DEVICES];
    cl_uint id_count;
    /* A platform whose driver has no hardware here must not hide the others. */
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &id_count) != CL_SUCCESS)
        return SKL_OK;
    for (size_t d = 0; d < min_of(id_count, MAX_DEVICES); d++) {
        /* The loader lists a driver twice if both a file and a variable name it. */
        bool is_listed = false;
        for (size_t c = 0; c < list->count; c++)
            is_listed |= list->candidates[c].id == ids[d];
        if (is_listed)
            continue;
        RETURN_IF_ERROR(RESERVE(list->candidates, list->count, list->capacity));
        device_candidate *found = &list->candidates[list->count];
        memset(found, 0, sizeof *found);
        found->platform_id = platform;
        found->id = ids[d];
        const char *fault;
        RETURN_IF_ERROR(describe(found));
        RETURN_IF_ERROR(find_fault(found->id, &fault));
        if (!fault)
            list->count++;
        else if (found->kind == DEVICE_GPU)
            (void)snprintf(unusable_gpu, sizeof unusable_gpu,
                           "%s cannot be used, since its driver (%s) has %s", found->name,
                           found->platform, fault);
    }
    return SKL_OK;
}

/* Whether there is a discrete GPU on its vendor's own driver, which nothing could improve on. */
static bool has_native_discrete_gpu(const candidate_list *list)
{
    for (const device_candidate *c = list->candidates; c < list->candidates + list->count; c++)
        if (c->kind == DEVICE_GPU && !c->is_integrated && c->platform_kind != PLATFORM_POCL)
            return true;
    return false;
}

/* Lists the devices that the OpenCL loader offers. Unless a discrete GPU is among them, it then
 * looks for drivers that the loader has missed, and adds theirs. */
static skl_status list_devices(candidate_list *list)
{
    RETURN_IF_ERROR(RESERVE(list->candidates, 0, list->capacity));
    platform_list platforms = {0};
    cl_int code = clGetPlatformIDs(MAX_PLATFORMS, platforms.ids, &platforms.count);
    if (code != CL_PLATFORM_NOT_FOUND_KHR)
        RETURN_IF_ERROR(opencl_check(NULL, code, "clGetPlatformIDs"));
    platforms.count = code == CL_SUCCESS ? (cl_uint)min_of(platforms.count, MAX_PLATFORMS) : 0;

    cl_uint next = 0;
    for (; next < platforms.count; next++)
        RETURN_IF_ERROR(add_devices(platforms.ids[next], list));
    if (!has_native_discrete_gpu(list))
        drivers_add_missed(list->count > 0, &platforms);
    for (; next < platforms.count; next++)
        RETURN_IF_ERROR(add_devices(platforms.ids[next], list));
    return SKL_OK;
}

skl_status discovery_list(device_candidate **candidates, int *count)
{
    candidate_list list = {0};
    process_state saved;
    process_state_save(&saved);
    (void)pthread_mutex_lock(&discovery_lock);
    unusable_gpu[0] = '\0';
    skl_status status = list_devices(&list);
    (void)pthread_mutex_unlock(&discovery_lock);
    process_state_restore(&saved);
    if (status != SKL_OK) {
        free(list.candidates);
        list = (candidate_list){0};
    }
    *candidates = list.candidates;
    *count = (int)list.count;
    return status;
}

void discovery_explain(bool has_device, char cause[CAUSE_CAPACITY])
{
    process_state saved;
    process_state_save(&saved);
    (void)pthread_mutex_lock(&discovery_lock);
    memcpy(cause, unusable_gpu, sizeof unusable_gpu);
    if (!*cause)
        diagnose_missing_gpu(has_device, cause, CAUSE_CAPACITY);
    (void)pthread_mutex_unlock(&discovery_lock);
    process_state_restore(&saved);
}
