#ifndef SKELETON_REDUCE_H
#define SKELETON_REDUCE_H

#include "skeleton/glue.h"

/* Local. Reduces the first `count` elements of the input on one device, into `total`. There must be
 * at least one. */
skl_status reduce_on_device(const skeleton_task *task, int local, const kernel_inputs *inputs,
                            uint64_t count, place total);

#endif
