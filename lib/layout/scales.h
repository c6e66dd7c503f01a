/* Halos for resampling, where the input and the output are grids of different sizes with different
 * cuts. An skl_scale maps each cell of the output to a cell of the input, its centre. The cell
 * reads a window of the input: the cells within the axes' radii of that centre. */
#ifndef LAYOUT_SCALES_H
#define LAYOUT_SCALES_H

#include "layout/halo.h"

typedef struct {
    grid input;
    skl_scale scales[GRID_DIMS]; /* those past dims are {1, 1, 0, 1} */
} scaled_grid;

/* The coordinates from `low` to `high`, which may lie outside the grid. */
typedef struct {
    int64_t low, high;
} axis_interval;

/* What the windows of some of the output's cells cover along an axis, before the boundary rule.
 * There is one cell at least. */
axis_interval scaled_reach(const scaled_grid *shape, int axis, range cells);

/* The output's coordinates along an axis whose windows meet no boundary. */
range scaled_boundary_free_cells(const scaled_grid *shape, int axis);

/* Ranges of the input, ascending, that hold all that these cells of the output read and `held`
 * lacks. They never overlap `held`. Those that are not needed are empty. */
void scaled_halo_ranges(const scaled_grid *shape, range cells, range held,
                        range ranges[HALO_RANGES]);

/* A range of the cells that reads only what is held. It may be empty. */
range scaled_interior(const scaled_grid *shape, range cells, range held);

#endif
