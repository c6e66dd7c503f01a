/* The members of a pattern_part that a device works out by itself, when a skeleton first needs
 * them. Each function is local, does nothing if its members are there already, and leaves none of
 * them half made after a failure. */
#ifndef SKELETON_GROUPING_H
#define SKELETON_GROUPING_H

#include "skeleton/pattern.h"

/* For a reduction: `groups`, `order` and `arrivals`. */
skl_status pattern_require_groups(device_task here, skl_pattern *pattern);

/* For a scatter: `last` and `arrivals`. */
skl_status pattern_require_last(device_task here, skl_pattern *pattern);

/* For a gather: `block_starts`, if the pattern is of runs. */
skl_status pattern_require_blocks(device_task here, skl_pattern *pattern);

#endif
