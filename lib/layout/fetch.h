/* Plans in which each device fetches ranges of a block vector from the devices that hold them.
 *
 * A sender's offsets count from the start of its part. A receiver stores the ranges that it wants
 * one after another, from offset 0. No message is needed to make such a plan: every rank works out
 * what every device wants, and keeps the pieces that concern its own. That takes
 * O(devices log devices), once; running the plan depends only on the rank's own streams.
 *
 * Each function fills in a plan that has only `own` set. */
#ifndef LAYOUT_FETCH_H
#define LAYOUT_FETCH_H

#include "layout/halo.h"
#include "layout/plan.h"

/* Fills in the ranges that a device fetches. All are empty to start with. */
typedef void wanted_function(const void *subject, int receiver, range wanted[HALO_RANGES]);

skl_status plan_fetching(const struct cuts *held, wanted_function *find_wanted, const void *subject,
                         plan *made);

/* Each device fetches its part of other cuts. */
skl_status plan_redistribution(const struct cuts *from, const struct cuts *to, plan *made);

/* Each device fetches the halo around its own part. */
skl_status plan_halos(const struct cuts *cuts, const grid *shape, plan *made);

#endif
