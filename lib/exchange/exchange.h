/* The one way by which elements move between devices: halos, redistribution, merging, all-pairs and
 * sort each make a plan, and run it here.
 *
 *     exchange moving = {.call = call, .kept = kept, .size = ..., .source = ..., .target = ...};
 *     exchange_begin(&moving);
 *     ... queue kernels that neither write the source nor use the target ...
 *     exchange_end(&moving);
 *
 * A rank talks only to those that it shares a stream with, and makes no agreement. If it has
 * failed, it leaves its devices alone but still sends and takes every message, so that nobody waits
 * for it. Its neighbours then get undefined elements, and the call's error mode says when they hear
 * of it. A context runs one exchange at a time. */
#ifndef EXCHANGE_EXCHANGE_H
#define EXCHANGE_EXCHANGE_H

#include "exchange/state.h"

/* Sets round_length and rounds, or fails on all ranks alike. exchange_begin calls it; a caller does
 * so only to size its buffers beforehand. */
skl_status exchange_choose_rounds(exchange *moving);

/* The room that a device needs for arrivals that its kernels cannot read where they are. */
size_t exchange_scratch_bytes(const exchange *moving, int local);

/* Queues the packing of the first round, and the copies of what stays on its device. */
void exchange_begin(exchange *moving);

/* Returns when the last unpacking has been queued. Work that is queued later finds all in place. */
void exchange_end(exchange *moving);

/* Call this on all ranks after an exchange that no agreement follows. Under errors=return, each
 * rank tells the ranks that it sent to whether it has failed or has a deferred failure. They defer
 * that failure too, so that acquiring the result reports it and never yields undefined elements. */
void exchange_warn_receivers(const exchange *moved);

static inline void exchange_run(exchange *moving)
{
    exchange_begin(moving);
    exchange_end(moving);
}

#endif
