/* Plans in which each device fetches ranges of a block vector from the devices that hold them.
 * A sender's offsets count from the start of its part, and a receiver gets what it asked for one
 * range after another. Planning takes O(devices log devices), since a sender has to find out who
 * asks; running a plan does not. Both fill in a plan that has only `own` set. */
#ifndef LAYOUT_FETCH_H
#define LAYOUT_FETCH_H

#include "layout/halo.h"
#include "layout/plan.h"

/* Each device fetches its part of other cuts. */
skl_status plan_redistribution(const struct cuts *from, const struct cuts *to, plan *made);

/* Each device fetches the halo around its own part. */
skl_status plan_halos(const struct cuts *cuts, const grid *shape, plan *made);

#endif
