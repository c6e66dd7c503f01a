/* Scratch memory of a call: one buffer on each of this rank's devices. */
#ifndef SKELETON_BUFFERS_H
#define SKELETON_BUFFERS_H

#include "skeleton/task.h"

/* Collective. Downloads the start of a buffer from each device with a part, and gives every rank
 * those of all devices, in order, for the caller to free. See exchange/gather.h for `reports`, and
 * for when it is NULL. */
void *gather_from_devices(const skeleton_task *task, const buffer *buffers, size_t bytes,
                          bool reports);

/* A buffer of that size for each of this rank's devices; after a failure, maybe fewer or NULL. */
buffer *buffers_create(const skeleton_task *task, size_t bytes);
void buffers_release(const skeleton_task *task, buffer *buffers);

#endif
