/* A device numbers the elements of a pattern's target that it deals with from 0, in the target's
 * order. These numbers are its slots:
 *
 *     | ghosts of earlier devices | its own part of the target | ghosts of later devices |
 *               below                          own                        above
 *
 * The own slots are in the vector's memory. All ghosts are together in a buffer of their own. */
#ifndef SKELETON_SLOTS_H
#define SKELETON_SLOTS_H

#include "device/launch.h"

typedef struct {
    uint64_t below, own, above;
} slot_counts;

static inline uint64_t count_slots(slot_counts of)
{
    return of.below + of.own + of.above;
}

static inline uint64_t count_ghosts(slot_counts of)
{
    return of.below + of.above;
}

typedef struct {
    slot_counts counts;
    place own;
    buffer ghosts;
} slot_places;

/* Sets the arguments for SKL_SLOT_PARAMETERS in kernels/index.cl. */
static inline void launch_slots(launch *to, slot_places given)
{
    launch_place(to, given.own);
    launch_buffer(to, given.ghosts);
    launch_ulong(to, given.counts.below);
    launch_ulong(to, given.counts.own);
}

#endif
