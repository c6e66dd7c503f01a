/* The runs of a segmented reduction, and what is kept about them from one fold to the next. runs.h
 * has the functions, and kernels/runs.cl explains pieces, levels and tiles. */
#ifndef SKELETON_RUN_LEVELS_H
#define SKELETON_RUN_LEVELS_H

#include "skeleton/array.h"

enum { MAX_RUN_LEVELS = 8, TILE_SIZES = 4 };

/* Every level has the same number of runs. The elements of a later level are the results of the
 * pieces of the long runs in the level before it. */
typedef struct {
    device_array starts;      /* of each run, and then the length */
    uint64_t length;          /* of all runs together */
    buffer tiles[TILE_SIZES]; /* where the tiles start, for each size that has been used */
} run_level;

/* Set levels[0].starts and levels[0].length. The first fold adds the rest, and keeps it. */
typedef struct {
    run_level levels[MAX_RUN_LEVELS];
    int level_count; /* 0 until then */
} runs;

#endif
