/* Device memory. Released buffers are kept for reuse, which the in-order queue makes safe. */
#ifndef DEVICE_BUFFER_H
#define DEVICE_BUFFER_H

#include "device/device.h"

typedef struct {
    cl_mem memory; /* NULL for no buffer */
    size_t bytes;  /* may be more than was asked for */
} buffer;

skl_status buffer_pool_create(device *on);
void buffer_pool_destroy(device *on);

/* For when memory is short: gives up the released buffers, and waits until they are gone. */
void buffer_pool_empty(device *on);

/* Its contents are unset. No bytes give no buffer. */
skl_status buffer_create(device *on, uint64_t bytes, buffer *created);

/* Accepts no buffer, and leaves none. Queued work may still be using it. */
void buffer_release(device *on, buffer *released);

/* All of these only queue their work; offsets are in bytes. Host memory must stay as it is until
 * a mark or a finish has passed, except for the pattern. */
skl_status buffer_upload(device *on, buffer to, size_t offset, size_t bytes, const void *from);
skl_status buffer_download(device *on, buffer from, size_t offset, size_t bytes, void *to);
skl_status buffer_copy(device *on, buffer from, size_t from_offset, buffer to, size_t to_offset,
                       size_t bytes);

/* The offset and the bytes are multiples of the pattern's size. A NULL pattern is zeros. */
skl_status buffer_fill(device *on, buffer to, size_t offset, size_t bytes, const void *pattern,
                       size_t size);

/* These two return when the host memory is free again, after a failure too. */
skl_status buffer_write(device *on, buffer to, size_t offset, size_t bytes, const void *from);
skl_status buffer_read(device *on, buffer from, size_t offset, size_t bytes, void *to);

#endif
