/* Scratch memory of a task: one buffer on each of this rank's devices. */
#ifndef SKELETON_BUFFERS_H
#define SKELETON_BUFFERS_H

#include "skeleton/task.h"

/* Collective. Downloads the first `bytes` of the buffer of each device whose working part is not
 * empty. Returns an array with that many bytes for every device of the job, in order, for the
 * caller to free. It is NULL on all ranks if any has failed; exchange/all_gather.h explains
 * `reports`. */
void *gather_from_devices(const skeleton_task *task, const buffer *buffers, size_t bytes,
                          bool reports);

/* An array with a buffer of that size for each of this rank's devices. With 0 bytes they are empty,
 * for the caller to create. After a failure some are empty, or the array is NULL; buffers_release
 * accepts both. */
buffer *buffers_create(const skeleton_task *task, size_t bytes);
void buffers_release(const skeleton_task *task, buffer *buffers);

#endif
