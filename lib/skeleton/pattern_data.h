/* An index pattern, as this rank's devices keep it.
 *
 * A pattern maps each position of a source vector to an element of a target vector. The elements
 * that a device's positions point at, but that other devices own, are its ghosts. A ghost is stored
 * and sent once, however many positions point at it. Each position has a slot (slots.h), which is
 * either a ghost or an element of the device's own part.
 *
 * For each ghost, its owner has an entry in its exports. A gather sends the exported elements to
 * the ghosts. A scatter or a reduction fills the ghosts, and sends them the other way.
 *
 * pattern_indices.c and pattern_runs.c make patterns, and grouping.c adds what only some calls
 * need. */
#ifndef SKELETON_PATTERN_DATA_H
#define SKELETON_PATTERN_DATA_H

#include "exchange/kept_plan.h"
#include "skeleton/run_levels.h"
#include "skeleton/slots.h"

/* A pattern of runs finds a position's slot by bisection within its block: see gather.cl. */
enum { POSITIONS_PER_BLOCK = 1024 };

/* The order in which an owner combines what arrives for its exports. Each array has an entry for
 * each export. */
typedef struct {
    device_array offsets; /* the exports, sorted; equal ones stay in the order of their senders */
    device_array order;   /* the position of each among the exports, and so among the arrivals */
    device_array has_own; /* whether a position of the owner itself points at it too */
} arrival_order;

/* For a scatter: the last position that points at each slot. If `slots` is empty, there is an entry
 * for every slot, which may be SKL_NO_INDEX. Otherwise there are entries only for those slots. */
typedef struct {
    device_array positions, slots;
    bool is_known;
} last_positions;

/* One device's part of a pattern. */
typedef struct {
    slot_counts counts;
    device_array exports;   /* offsets in its part of the target, for one device after another */
    uint64_t exports_below; /* how many of them are for earlier devices */

    /* What a gather finds a position's slot by. A pattern from indices has each position's slot. A
     * pattern of runs has, for each block of positions, how many slots start no later than it. */
    device_array slots, block_starts;

    /* `order` has the positions sorted by slot, and is empty if they are sorted as they stand.
     * `groups` divides them into a run for each slot. A pattern of runs has its groups from the
     * start. All else below is made at first use. */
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
    bool is_of_runs;                /* it comes from skl_pattern_create_runs */
    pattern_part *parts;            /* one for each of this rank's devices */

    /* Both are NULL if no device of the job has a ghost. */
    kept_plan *to_ghosts, *from_ghosts;
};

#endif
