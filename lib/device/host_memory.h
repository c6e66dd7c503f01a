/* Host memory for transfers: ordinary, or pinned so that a GPU reaches it at full speed. */
#ifndef DEVICE_HOST_MEMORY_H
#define DEVICE_HOST_MEMORY_H

#include "device/device.h"

typedef struct {
    char *data;
    size_t bytes;
    cl_mem pin; /* the buffer whose existence keeps it pinned; NULL if it is ordinary */
    cl_platform_id platform;    /* whose driver has pinned it */
    cl_command_queue mapped_by; /* NULL unless data is the driver's, mapped from `pin` */
} host_memory;

/* The contents are unset, and aligned for any element. */
skl_status host_memory_create(size_t bytes, host_memory *created);

/* The same, but pinned on any GPU whose driver is willing. Destroy it before the device. */
skl_status host_memory_create_pinned(device *on, size_t bytes, host_memory *created);

/* Accepts a zeroed one, and leaves one. No queued transfer may be using it. */
void host_memory_destroy(host_memory *destroyed);

/* Pins it where it is, if the device gains by that and its driver can; it works either way.
 * Pinning takes about as long as a transfer of ordinary memory, so it pays for what is reused. */
void host_memory_pin(device *on, host_memory *memory);
void host_memory_unpin(host_memory *memory);

/* Memory that is pinned for one device is so for all of its platform. */
static inline bool host_memory_is_pinned(const host_memory *memory, const device *on)
{
    return memory->pin && memory->platform == on->identity.platform_id;
}

#endif
