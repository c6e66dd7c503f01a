/* Device memory, and copies to, from and within it.
 *
 * Allocating is slow, so each device has a pool that keeps released buffers for reuse. A buffer may
 * be released while queued commands still use it: the queue runs in order, so those commands end
 * before any of the next owner's begin. */
#ifndef DEVICE_BUFFER_H
#define DEVICE_BUFFER_H

#include "device/device.h"
#include "skelter_cuda.h"

typedef struct {
    cl_mem memory;             /* NULL for no buffer */
    size_t bytes;              /* may be more than was asked for */
    skl_cuda_memory *for_cuda; /* NULL unless it is from buffer_create_for_cuda */
} buffer;

skl_status buffer_pool_create(device *on);
void buffer_pool_destroy(device *on);

/* For when memory is short: gives up the released buffers, and waits until they are gone. */
void buffer_pool_empty(device *on);

/* The contents are undefined. A size of 0 gives a buffer whose `memory` is NULL. */
skl_status buffer_create(device *on, uint64_t bytes, buffer *created);

/* The same, in memory that CUDA can address too. It is used and released like any other buffer, but
 * CUDA's work on it must have ended by the release. */
skl_status buffer_create_for_cuda(device *on, uint64_t bytes, buffer *created);

/* Accepts a zeroed buffer, and leaves the buffer zeroed. Queued work may still be using it. */
void buffer_release(device *on, buffer *released);

/* All of these only queue their work; offsets are in bytes. The host's memory must stay as it is
 * until the caller has waited for the device. */
skl_status buffer_upload(device *on, buffer to, size_t offset, size_t bytes, const void *from);
skl_status buffer_download(device *on, buffer from, size_t offset, size_t bytes, void *to);
skl_status buffer_copy(device *on, buffer from, size_t from_offset, buffer to, size_t to_offset,
                       size_t bytes);

/* The offset and the bytes are multiples of the pattern's size. A NULL pattern is zeros. This too
 * only queues its work, but the pattern may be freed at once. */
skl_status buffer_fill(device *on, buffer to, size_t offset, size_t bytes, const void *pattern,
                       size_t size);

/* These two return when the host memory is free again, after a failure too. */
skl_status buffer_write(device *on, buffer to, size_t offset, size_t bytes, const void *from);
skl_status buffer_read(device *on, buffer from, size_t offset, size_t bytes, void *to);

#endif
