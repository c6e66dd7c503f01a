/* Host memory for transfers: ordinary, or pinned so that a device reaches it at full speed. */
#ifndef DEVICE_HOST_MEMORY_H
#define DEVICE_HOST_MEMORY_H

#include "device/device.h"

typedef struct {
    char *data;
    size_t bytes;
    device *pinned_for; /* NULL if it is ordinary */
    cl_mem pin;
} host_memory;

/* The contents are unset, and aligned for any element. Pinning is slow, so it pays only for
 * memory that is used again and again. */
skl_status host_memory_create(size_t bytes, host_memory *created);
skl_status host_memory_create_pinned(device *on, size_t bytes, host_memory *created);

/* Accepts a zeroed one, and leaves one. No queued transfer may be using it. */
void host_memory_destroy(host_memory *destroyed);

#endif
