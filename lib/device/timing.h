/* Puts a device's commands on the timeline. Without a timeline, no event is ever made. */
#ifndef DEVICE_TIMING_H
#define DEVICE_TIMING_H

#include "device/state.h"

skl_status timing_start(device *on);
void timing_stop(device *on);

/* The part of timing_event that is not inlined. */
cl_event *timing_add(device *on, const char *category, const char *name, uint64_t bytes);

/* The event argument for a command that is about to be queued; NULL if it is not to be timed. */
static inline cl_event *timing_event(device *on, const char *category, const char *name,
                                     uint64_t bytes)
{
    return on->timed ? timing_add(on, category, name, bytes) : NULL;
}

/* Records the commands that have ended. */
skl_status timing_collect(device *on);

#endif
