#ifndef SKELETON_MAP_DEVICE_H
#define SKELETON_MAP_DEVICE_H

#include "skeleton/task.h"

/* Local. Applies f at every index of a device's part or, if the task has no f, stores its input.
 * The task must have been prepared. */
skl_status map_on_device(const skeleton_task *task, int local);

#endif
