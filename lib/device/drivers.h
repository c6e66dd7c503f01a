/* OpenCL drivers that the loader has missed.
 *
 * The loader knows a driver from a one-line .icd file, or from the variable OCL_ICD_FILENAMES.
 * Container runtimes often bring the library and no file, and a launcher may pass on only the first
 * name in the variable. Such a driver's platforms can still be had from the library itself. The
 * loader then serves them like any other, since it finds a call's driver through the handle. */
#ifndef DEVICE_DRIVERS_H
#define DEVICE_DRIVERS_H

#include <CL/cl.h>
#include <stdbool.h>

enum { MAX_PLATFORMS = 64 };

typedef enum { PLATFORM_OTHER, PLATFORM_NVIDIA, PLATFORM_POCL, PLATFORM_INTEL } platform_kind;

typedef struct {
    cl_platform_id ids[MAX_PLATFORMS];
    cl_uint count;
} platform_list;

typedef struct {
    const char *name;
    const char *libraries[3]; /* on the search path, or where the vendor's packages put it */
    const char *device_files; /* a pattern for what the kernel's driver makes, or NULL */
    const char *filter;       /* the variable that hides GPUs from the driver */
} gpu_vendor;

enum { GPU_VENDOR_COUNT = 3 };
extern const gpu_vendor gpu_vendors[GPU_VENDOR_COUNT];

platform_kind drivers_classify(const char *platform_name);

/* These give dlopen's handle, or NULL. It is never closed. */
void *drivers_load(const char *library);
void *drivers_load_vendor(const gpu_vendor *vendor);

/* Appends the platforms, if they are not listed yet, of the drivers in OCL_ICD_FILENAMES and of the
 * GPU vendors' usual libraries. The latter are left out if the user has chosen a folder of drivers
 * and it has given a device. */
void drivers_add_missed(bool has_device, platform_list *platforms);

#endif
