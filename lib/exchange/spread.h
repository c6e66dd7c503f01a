/* Exchanges on vectors for which every device has a whole buffer: see layout/levels.h. */
#ifndef EXCHANGE_SPREAD_H
#define EXCHANGE_SPREAD_H

#include "exchange/exchange.h"
#include "layout/levels.h"

/* The kept plan for one level. `held` is NULL for merging. */
kept_plan *level_plan(api_call *call, level which, const struct cuts *blocks,
                      const struct cuts *held);

/* Makes a whole copy on every device. Each device has its part of `held` in the buffer that `whole`
 * gives, and receives all the other parts. Its own part is never written. The job must have several
 * devices. */
void spread_parts(api_call *call, const struct cuts *held, size_t size, place_function *whole,
                  const void *subject);

#endif
