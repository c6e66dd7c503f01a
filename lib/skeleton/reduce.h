#ifndef SKELETON_REDUCE_H
#define SKELETON_REDUCE_H

#include "skeleton/glue.h"

/* Local. Reduces the first `count` elements of a body's input on one device; there is one at least.
 */
skl_status reduce_on_device(const skeleton_task *task, int local, const kernel_inputs *inputs,
                            uint64_t count, place total);

#endif
