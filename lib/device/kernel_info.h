/* What a driver reports about a kernel that it has built. */
#ifndef DEVICE_KERNEL_INFO_H
#define DEVICE_KERNEL_INFO_H

#include "device/launch.h"

/* The sizes in the kernel's reqd_work_group_size attribute, or three zeros if it has none. */
skl_status kernel_info_required_group(const launch *of, size_t sizes[3]);

/* The local memory that the kernel's own variables and its arguments take, once those are set.
 * Some drivers always report 0. */
skl_status kernel_info_local_bytes(const launch *of, uint64_t *bytes);

#endif
