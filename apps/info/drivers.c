/* OpenCL's loader knows a driver only from a one-line .icd file that names its library. Container
 * runtimes often bring the library and not the file. */
#include "info/drivers.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const struct {
    const char *vendor, *library, *stem;
} gpu_drivers[] = {
    {"NVIDIA", "libnvidia-opencl.so.1", "libnvidia-opencl"},
    {"AMD", "libamdocl64.so", "libamdocl"},
    {"Intel", "libigdrcl.so", "libigdrcl"},
};
enum { GPU_DRIVERS = sizeof gpu_drivers / sizeof *gpu_drivers };

typedef struct {
    const char *place;
    int files;
    bool names[GPU_DRIVERS];
    char broken[PATH_MAX + 512]; /* about a file whose library does not load */
} icd_survey;

/* A library stays loaded, as drivers do not all survive being unloaded. */
static bool loads(const char *library)
{
    return dlopen(library, RTLD_LAZY | RTLD_LOCAL) != NULL;
}

static void read_icd_file(const char *path, icd_survey *found)
{
    char library[PATH_MAX] = "";
    FILE *file = fopen(path, "r");
    if (!file || !fgets(library, sizeof library, file))
        library[0] = '\0';
    if (file)
        (void)fclose(file);
    library[strcspn(library, "\r\n")] = '\0';

    found->files++;
    for (int d = 0; d < GPU_DRIVERS; d++)
        found->names[d] |= strstr(library, gpu_drivers[d].stem) != NULL;
    if (!*library)
        (void)snprintf(found->broken, sizeof found->broken, "%s is empty or unreadable", path);
    else if (!loads(library))
        (void)snprintf(found->broken, sizeof found->broken,
                       "%s names a driver that does not load: %s", path, dlerror());
}

static void survey_icd_files(icd_survey *found)
{
    const char *place = getenv("OCL_ICD_VENDORS");
    if (!place || !*place)
        place = getenv("OPENCL_VENDOR_PATH");
    found->place = place && *place ? place : "/etc/OpenCL/vendors";

    /* The loader also takes one file in place of a folder. */
    struct stat kind;
    bool is_folder = stat(found->place, &kind) == 0 && S_ISDIR(kind.st_mode);
    char pattern[PATH_MAX];
    (void)snprintf(pattern, sizeof pattern, "%s%s", found->place, is_folder ? "/*.icd" : "");
    glob_t paths = {0};
    if (glob(pattern, 0, NULL, &paths) == 0)
        for (size_t p = 0; p < paths.gl_pathc; p++)
            read_icd_file(paths.gl_pathv[p], found);
    globfree(&paths);
}

void drivers_explain(bool has_device, char *note, size_t size)
{
    icd_survey found = {0};
    survey_icd_files(&found);
    for (int d = 0; d < GPU_DRIVERS; d++)
        if (!found.names[d] && loads(gpu_drivers[d].library)) {
            (void)snprintf(note, size,
                           "%s's OpenCL driver is installed, but no .icd file in %s names it. "
                           "Write the line %s to a file gpu.icd there, or in a folder that "
                           "OCL_ICD_VENDORS names",
                           gpu_drivers[d].vendor, found.place, gpu_drivers[d].library);
            return;
        }

    if (*found.broken)
        (void)snprintf(note, size, "%s", found.broken);
    else if (has_device)
        *note = '\0';
    else if (found.files == 0)
        (void)snprintf(note, size,
                       "there is no .icd file in %s, so OpenCL knows no driver. Install the GPU "
                       "vendor's, or PoCL (pocl-opencl-icd) to run on CPUs",
                       found.place);
    else
        (void)snprintf(note, size,
                       "the drivers in %s load; if they offer too few devices, check that the job "
                       "was given GPUs (CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES) and that PoCL "
                       "can write its cache (POCL_CACHE_DIR)",
                       found.place);
}
