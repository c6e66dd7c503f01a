#include "device/drivers.h"

#include <dlfcn.h>
#include <string.h>

#include "base/numbers.h"
#include "device/loader.h"

const gpu_vendor gpu_vendors[GPU_VENDOR_COUNT] = {
    {"NVIDIA",
     {"libnvidia-opencl.so.1", "/usr/local/nvidia/lib64/libnvidia-opencl.so.1"},
     "/dev/nvidia[0-9]*",
     "CUDA_VISIBLE_DEVICES"},
    {"AMD",
     {"libamdocl64.so", "libamdocl64.so.2", "/opt/rocm/lib/libamdocl64.so"},
     "/dev/kfd",
     "ROCR_VISIBLE_DEVICES"},
    {"Intel",
     {"libigdrcl.so", "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so",
      "/usr/lib64/intel-opencl/libigdrcl.so"},
     NULL,
     "ZE_AFFINITY_MASK"},
};

platform_kind drivers_classify(const char *platform_name)
{
    return strstr(platform_name, "NVIDIA") == platform_name            ? PLATFORM_NVIDIA
           : strcmp(platform_name, "Portable Computing Language") == 0 ? PLATFORM_POCL
           : strstr(platform_name, "Intel")                            ? PLATFORM_INTEL
                                                                       : PLATFORM_OTHER;
}

/* A library stays loaded, as drivers do not all survive being unloaded. */
void *drivers_load(const char *library)
{
    return dlopen(library, RTLD_NOW | RTLD_LOCAL);
}

/* A copy that is loaded already comes first, since two releases of one driver would clash. */
void *drivers_load_vendor(const gpu_vendor *vendor)
{
    void *driver = NULL;
    for (size_t i = 0; !driver && i < COUNT_OF(vendor->libraries) && vendor->libraries[i]; i++)
        driver = dlopen(vendor->libraries[i], RTLD_NOW | RTLD_NOLOAD);
    for (size_t i = 0; !driver && i < COUNT_OF(vendor->libraries) && vendor->libraries[i]; i++)
        driver = drivers_load(vendor->libraries[i]);
    return driver;
}

/* Asks a driver for its platforms as the loader would, through the entry points that the extension
 * cl_khr_icd defines. `driver` is NULL if the library did not load. */
static void add_platforms(void *driver, platform_list *platforms)
{
    if (!driver)
        return;
    void *(*look_up)(const char *) = dlsym(driver, "clGetExtensionFunctionAddress");
    cl_int (*list)(cl_uint, cl_platform_id *, cl_uint *) =
        look_up ? look_up("clIcdGetPlatformIDsKHR") : NULL;
    if (!list)
        list = dlsym(driver, "clIcdGetPlatformIDsKHR");
    platform_list own = {0};
    if (!list || list(0, NULL, &own.count) != CL_SUCCESS || own.count == 0)
        return;
    own.count = (cl_uint)min_of(own.count, MAX_PLATFORMS);
    if (list(own.count, own.ids, NULL) != CL_SUCCESS)
        return;
    for (cl_uint p = 0; p < own.count && platforms->count < MAX_PLATFORMS; p++) {
        bool is_listed = false;
        for (cl_uint known = 0; known < platforms->count; known++)
            is_listed |= platforms->ids[known] == own.ids[p];
        if (!is_listed)
            platforms->ids[platforms->count++] = own.ids[p];
    }
}

void drivers_add_missed(bool has_device, platform_list *platforms)
{
    char names[ICD_FILENAMES_CAPACITY];
    loader_filenames(names);
    for (char *rest = names, *name; (name = strsep(&rest, ":"));)
        if (*name)
            add_platforms(drivers_load(name), platforms);
    if (has_device && loader_has_custom_folder())
        return;
    for (size_t v = 0; v < GPU_VENDOR_COUNT; v++)
        add_platforms(drivers_load_vendor(&gpu_vendors[v]), platforms);
}
