/* Building kernels, and keeping the recent ones of each device in memory. */
#ifndef DEVICE_PROGRAM_H
#define DEVICE_PROGRAM_H

#include "base/digest.h"
#include "device/device.h"

skl_status program_table_create(device *on, const char *cache_option);
void program_table_destroy(device *on);

/* The kernel that was built with this key, or NULL. The key stands for the source, so that a caller
 * need not write the source to find its kernel.
 *
 * A kernel is borrowed: it stays valid until seven others have been found or built. */
cl_kernel program_find(device *on, digest key);

/* Builds the kernel of that name, or loads it from the disk cache. The label is for people. With
 * a name of NULL it only finds whether the source compiles, and gives no kernel. */
skl_status program_build(device *on, digest key, const char *source, const char *compiler_options,
                         const char *name, const char *label, cl_kernel *kernel);

#endif
