/* Large transfers of memory that is not pinned. One core copies more slowly than a GPU's link, so
 * several threads pass chunks through pinned slots of their own. */
#ifndef DEVICE_STAGING_H
#define DEVICE_STAGING_H

#include "device/buffer.h"

/* Whether a transfer of this size should go through the two calls below. */
bool staging_pays(const device *on, size_t bytes);

/* Both return when the host memory is free again. An upload may still be on its way. */
skl_status staging_upload(device *on, buffer to, size_t offset, size_t bytes, const void *from);
skl_status staging_download(device *on, buffer from, size_t offset, size_t bytes, void *to);

/* For a result that the host is waiting for: a few bytes come sooner through pinned memory. */
skl_status staging_read_small(device *on, buffer from, size_t offset, size_t bytes, void *to);

void staging_destroy(device *on);

#endif
