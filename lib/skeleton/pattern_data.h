/* An index pattern, as this rank's devices keep it.
 *
 * A device's source positions point at some elements of the target. Those that other devices hold
 * are its ghosts, and each has one slot however many positions point at it (slots.h). The holder
 * has the matching list of the elements that it serves. A gather sends the served elements to the
 * ghosts; a scatter or a reduction fills the ghosts and sends them the other way. */
#ifndef SKELETON_PATTERN_DATA_H
#define SKELETON_PATTERN_DATA_H

#include "exchange/kept_plan.h"
#include "skeleton/run_levels.h"
#include "skeleton/slots.h"

/* A pattern of runs finds a position's slot by bisection within its block: see gather.cl. */
enum { POSITIONS_PER_BLOCK = 1024 };

/* The served elements in the order in which their holder combines what arrives for them. */
typedef struct {
    device_array offsets; /* ascending */
    device_array
        order; /* where each arrives; those of one offset are in the order of their senders */
    device_array has_own; /* whether a position of the holder itself points at it */
} arrival_order;

/* For a scatter: the last position of each slot. Without `slots` there is an entry for every slot,
 * which may be none; with them, only for those. */
typedef struct {
    device_array positions, slots;
    bool is_known;
} last_positions;

typedef struct {
    slot_counts counts;
    device_array exports;   /* offsets in its part of the target, for one device after another */
    uint64_t exports_below; /* how many of them are for earlier devices */

    device_array slots; /* from indices: each position's */
    device_array
        block_starts; /* from runs: for each block, how many slots start no later than it */

    /* The positions sorted by slot, with a run for each slot. There is no `order` if they are
     * sorted as they stand. A pattern from indices gets these, and any pattern the rest, at first
     * use. */
    runs groups;
    device_array order;
    arrival_order arrivals;
    last_positions last;
} pattern_part;

struct skl_pattern {
    owned link;
    skl_context *context;
    size_t references; /* the program's handle, and views */
    uint64_t serial;

    struct cuts source, target;
    const element_type *index_type; /* holds every position and slot of one device */
    bool is_of_runs;
    pattern_part *parts;

    /* Both are NULL if no device of the job has a ghost. */
    kept_plan *to_ghosts, *from_ghosts;
};

#endif
