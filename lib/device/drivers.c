#include "device/drivers.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "device/icd_filenames.h"

static const char usual_folder[] = "/etc/OpenCL/vendors";

typedef struct {
    const char *name;
    const char *libraries[3]; /* on the search path, or where the vendor's packages put it */
    const char *device_files; /* a pattern for what the kernel's driver makes, or NULL */
    const char *filter;       /* the variable that hides GPUs from the driver */
} gpu_vendor;

static const gpu_vendor vendors[] = {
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
static void *load(const char *library)
{
    return dlopen(library, RTLD_NOW | RTLD_LOCAL);
}

/* A copy that is loaded already comes first, since two releases of one driver would clash. */
static void *load_vendor(const gpu_vendor *vendor)
{
    void *driver = NULL;
    for (size_t i = 0; !driver && i < COUNT_OF(vendor->libraries) && vendor->libraries[i]; i++)
        driver = dlopen(vendor->libraries[i], RTLD_NOW | RTLD_NOLOAD);
    for (size_t i = 0; !driver && i < COUNT_OF(vendor->libraries) && vendor->libraries[i]; i++)
        driver = load(vendor->libraries[i]);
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

static const char *nonempty_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* The variable that tells the loader where the .icd files are, or NULL if none is set. */
static const char *folder_variable(void)
{
    return nonempty_variable("OCL_ICD_VENDORS")      ? "OCL_ICD_VENDORS"
           : nonempty_variable("OPENCL_VENDOR_PATH") ? "OPENCL_VENDOR_PATH"
                                                     : NULL;
}

static const char *icd_folder(void)
{
    const char *variable = folder_variable(), *folder = variable ? getenv(variable) : NULL;
    return folder ? folder : usual_folder;
}

/* Whether the user has pointed the loader at another folder than the usual one. With
 * OCL_ICD_FILENAMES set it does not count: that variable only adds drivers, and may have been cut
 * short. */
static bool user_chose_drivers(void)
{
    char folder[PATH_MAX];
    return folder_variable() && !nonempty_variable("OCL_ICD_FILENAMES") &&
           !(realpath(icd_folder(), folder) && strcmp(folder, usual_folder) == 0);
}

void drivers_add_missed(bool has_device, platform_list *platforms)
{
    char names[ICD_FILENAMES_CAPACITY];
    icd_filenames_read(names);
    for (char *rest = names, *name; (name = strsep(&rest, ":"));)
        if (*name)
            add_platforms(load(name), platforms);
    if (has_device && user_chose_drivers())
        return;
    for (size_t v = 0; v < COUNT_OF(vendors); v++)
        add_platforms(load_vendor(&vendors[v]), platforms);
}

/* ---- Why there is no GPU ---------------------------------------------------------------- */

/* Each explain_ function below writes a cause if it finds one, and otherwise leaves it empty. */

static bool has_files(const char *pattern)
{
    glob_t paths = {0};
    bool found = pattern && glob(pattern, GLOB_NOSORT, NULL, &paths) == 0;
    globfree(&paths);
    return found;
}

static void explain_vendor(const gpu_vendor *vendor, bool has_device, char *cause, size_t size)
{
    const char *filter = getenv(vendor->filter);
    if (!load_vendor(vendor)) {
        if (has_files(vendor->device_files))
            (void)snprintf(cause, size,
                           "this machine has a GPU of %s's, but its OpenCL driver, %s, is missing "
                           "or does not load. Install it, or have the container bring it",
                           vendor->name, vendor->libraries[0]);
    } else if (has_device && user_chose_drivers()) {
        (void)snprintf(cause, size,
                       "%s's OpenCL driver is installed, but %s=%s chooses the drivers, and those "
                       "offer no GPU. Unset it",
                       vendor->name, folder_variable(), icd_folder());
    } else if (filter) {
        (void)snprintf(cause, size,
                       "%s's OpenCL driver is installed, but offers no GPU with %s=\"%s\". Check "
                       "that the job was given GPUs",
                       vendor->name, vendor->filter, filter);
    } else {
        (void)snprintf(cause, size,
                       "%s's OpenCL driver is installed, but offers no GPU. Check that the job was "
                       "given GPUs, and that the kernel's driver is loaded and of the same release",
                       vendor->name);
    }
}

static void explain_library(const char *named_by, const char *library, char *cause, size_t size)
{
    if (!*cause && *library && !load(library))
        (void)snprintf(cause, size, "%s names a driver that does not load: %s", named_by,
                       dlerror());
}

static void explain_icd_file(const char *path, char *cause, size_t size)
{
    char library[PATH_MAX] = "";
    FILE *file = fopen(path, "re");
    if (!file || !fgets(library, sizeof library, file))
        library[0] = '\0';
    if (file)
        (void)fclose(file);
    library[strcspn(library, "\r\n")] = '\0';
    if (!*library)
        (void)snprintf(cause, size, "%s is empty or unreadable", path);
    explain_library(path, library, cause, size);
}

/* Looks for a driver that is named and does not load, and returns the number of .icd files. */
static size_t explain_broken(char *cause, size_t size)
{
    char names[ICD_FILENAMES_CAPACITY];
    icd_filenames_read(names);
    for (char *rest = names, *name; (name = strsep(&rest, ":"));)
        explain_library("OCL_ICD_FILENAMES", name, cause, size);

    /* The loader also takes one file, or a library, in place of a folder. */
    const char *place = icd_folder();
    struct stat kind;
    bool is_folder = stat(place, &kind) == 0 && S_ISDIR(kind.st_mode);
    if (!is_folder && !strstr(place, ".icd"))
        return 0;
    char pattern[PATH_MAX];
    (void)snprintf(pattern, sizeof pattern, "%s%s", place, is_folder ? "/*.icd" : "");
    glob_t paths = {0};
    size_t files = glob(pattern, 0, NULL, &paths) == 0 ? paths.gl_pathc : 0;
    for (size_t p = 0; p < files && !*cause; p++)
        explain_icd_file(paths.gl_pathv[p], cause, size);
    globfree(&paths);
    return files;
}

void drivers_explain(bool has_device, char *cause, size_t size)
{
    *cause = '\0';
    for (size_t v = 0; v < COUNT_OF(vendors) && !*cause; v++)
        explain_vendor(&vendors[v], has_device, cause, size);
    if (*cause)
        return;
    size_t files = explain_broken(cause, size);
    if (*cause || has_device)
        return;
    if (files == 0)
        (void)snprintf(cause, size,
                       "there is no .icd file in %s, so OpenCL knows no driver. Install the GPU "
                       "vendor's, or PoCL (pocl-opencl-icd) to run on CPUs",
                       icd_folder());
    else
        (void)snprintf(cause, size,
                       "the drivers in %s load, but offer no device. Check that the job was given "
                       "GPUs, and that PoCL can write its cache (POCL_CACHE_DIR)",
                       icd_folder());
}
