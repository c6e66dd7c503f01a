/* A segmented reduction on one device: the operator over each run of consecutive elements. Runs may
 * have any lengths, and a run's bits depend on its elements alone. kernels/runs.cl says how. */
#ifndef SKELETON_RUNS_H
#define SKELETON_RUNS_H

#include "skeleton/lists.h"
#include "skeleton/slots.h"

enum { MAX_RUN_LEVELS = 8, TILE_SIZES = 4 };

/* Every level has the same runs. The elements of a later one are the results of the long runs'
 * pieces in the level before it. */
typedef struct {
    list starts;              /* of each run, and then the length */
    uint64_t length;          /* of all runs together */
    buffer tiles[TILE_SIZES]; /* where the tiles start, for each size that has been used */
} run_level;

/* Set levels[0].starts and levels[0].length. The first fold adds the rest, and keeps it. */
typedef struct {
    run_level levels[MAX_RUN_LEVELS];
    int level_count; /* 0 until then */
} runs;

/* Accepts zeroed runs, and leaves them zeroed. */
void runs_release(device *on, runs *released);

/* Run r's result goes to slot r; an empty one's is the identity. With an `order`, element i of the
 * runs is element order[i] of the input. The operator is the call's. */
skl_status runs_fold(device_work work, runs *of, kernel_body input, list order, slot_places out);

#endif
