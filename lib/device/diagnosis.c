#include "device/diagnosis.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "device/drivers.h"
#include "device/loader.h"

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
    if (!drivers_load_vendor(vendor)) {
        if (has_files(vendor->device_files))
            (void)snprintf(cause, size,
                           "this machine has a GPU of %s's, but its OpenCL driver, %s, is missing "
                           "or does not load. Install it, or have the container bring it",
                           vendor->name, vendor->libraries[0]);
    } else if (has_device && loader_has_custom_folder()) {
        (void)snprintf(cause, size,
                       "%s's OpenCL driver is installed, but %s=%s chooses the drivers, and those "
                       "offer no GPU. Unset it",
                       vendor->name, loader_folder_variable(), loader_folder());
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
    if (!*cause && *library && !drivers_load(library))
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
    loader_filenames(names);
    for (char *rest = names, *name; (name = strsep(&rest, ":"));)
        explain_library("OCL_ICD_FILENAMES", name, cause, size);

    /* The loader also takes one file, or a library, in place of a folder. */
    const char *place = loader_folder();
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

void diagnose_missing_gpu(bool has_device, char *cause, size_t size)
{
    *cause = '\0';
    for (size_t v = 0; v < GPU_VENDOR_COUNT && !*cause; v++)
        explain_vendor(&gpu_vendors[v], has_device, cause, size);
    if (*cause)
        return;
    size_t files = explain_broken(cause, size);
    if (*cause || has_device)
        return;
    if (files == 0)
        (void)snprintf(cause, size,
                       "there is no .icd file in %s, so OpenCL knows no driver. Install the GPU "
                       "vendor's, or PoCL (pocl-opencl-icd) to run on CPUs",
                       loader_folder());
    else
        (void)snprintf(cause, size,
                       "the drivers in %s load, but offer no device. Check that the job was given "
                       "GPUs, and that PoCL can write its cache (POCL_CACHE_DIR)",
                       loader_folder());
}
