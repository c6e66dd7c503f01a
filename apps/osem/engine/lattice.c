#include "lattice.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static bool set_size(lattice *grid, const uint32_t size[3], const char *what)
{
    for (int axis = 0; axis < 3; axis++) {
        if (size[axis] == 0 || size[axis] > ENGINE_MAX_SIDE ||
            voxel_count(size) > ENGINE_MAX_VOXELS)
            return FAIL("%s has %" PRIu32 " x %" PRIu32 " x %" PRIu32
                        " voxels; the limits are 1 to %d along a side, and %d in all",
                        what, size[0], size[1], size[2], ENGINE_MAX_SIDE, ENGINE_MAX_VOXELS);
        grid->size[axis] = (int32_t)size[axis];
    }
    return true;
}

static bool set_row(lattice *grid, int axis, const double row[4], const char *what)
{
    for (int column = 0; column < 4; column++) {
        if (!(fabs(row[column]) < FLT_MAX))
            return FAIL("the voxels of %s have no volume, or no finite place", what);
        grid->coarse[axis][column] = (float)row[column];
        grid->fine[axis][column] = (float)(row[column] - grid->coarse[axis][column]);
    }
    return true;
}

bool lattice_of_grid(const engine_settings *settings, lattice *grid)
{
    const engine_grid *given = &settings->grid;
    *grid = (lattice){.form = (settings->projector == ENGINE_SIDDON ? FORM_SIDDON : 0) |
                              (settings->tof_fwhm > 0 ? FORM_TOF : 0),
                      .tof_sigma = (float)(settings->tof_fwhm / FWHM_PER_SIGMA)};
    REQUIRE(set_size(grid, given->size, "--size: the grid"));
    grid->stride[2] = 1;
    grid->stride[0] = grid->size[2];
    grid->stride[1] = grid->size[2] * grid->size[0];
    for (int axis = 0; axis < 3; axis++) {
        double row[4] = {0};
        row[axis] = 1 / given->voxel[axis];
        row[3] = 0.5 * (given->size[axis] - 1) - given->center[axis] / given->voxel[axis];
        REQUIRE(set_row(grid, axis, row, "the grid"));
    }
    return true;
}

static double cofactor(const double matrix[3][4], int row, int column)
{
    const double *next = matrix[(row + 1) % 3], *last = matrix[(row + 2) % 3];
    return next[(column + 1) % 3] * last[(column + 2) % 3] -
           next[(column + 2) % 3] * last[(column + 1) % 3];
}

bool lattice_of_map(const engine_mu_map *map, int form, lattice *grid)
{
    *grid = (lattice){.form = form & FORM_SIDDON};
    REQUIRE(set_size(grid, map->size, "the mu-map"));
    grid->stride[0] = 1;
    grid->stride[1] = grid->size[0];
    grid->stride[2] = grid->size[0] * grid->size[1];
    double determinant = 0;
    for (int column = 0; column < 3; column++)
        determinant += map->affine[0][column] * cofactor(map->affine, 0, column);
    for (int axis = 0; axis < 3; axis++) {
        double row[4] = {0};
        for (int column = 0; column < 3; column++) {
            row[column] = cofactor(map->affine, column, axis) / determinant;
            row[3] -= row[column] * map->affine[column][3];
        }
        REQUIRE(set_row(grid, axis, row, "the mu-map"));
    }
    return true;
}
