/* Builds a kernel from OpenCL C that is complete but for the prelude and the registered types, and
 * finds it again by a key. template.h puts such code together for the skeletons. */
#ifndef FUNCTION_KERNEL_H
#define FUNCTION_KERNEL_H

#include "base/digest.h"
#include "context/context.h"
#include "device/launch.h"

/* Checks that the kernel's __local variables and __local arguments fit the device together. Call it
 * once the arguments are set. `estimate` is used if the driver reports 0, as PoCL 5 does. */
skl_status kernel_check_local_memory(const launch *kernel, uint64_t estimate);

/* kernel_find initialises `started` even when it returns false, and kernel_build then supplies the
 * kernel. `key` must stand for `code`. With a `name` of NULL, kernel_build only checks that the
 * code compiles. */
bool kernel_find(device *on, digest key, const char *label, launch *started);
skl_status kernel_build(skl_context *context, device *on, digest key, const text *code,
                        const char *name, const char *ptx_options, launch *started);

#endif
