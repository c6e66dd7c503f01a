#include "pet/geometry.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static skl_status set_size(const skl_context *context, const char *what, const uint32_t size[3],
                           image_geometry *grid)
{
    for (int axis = 0; axis < 3; axis++) {
        if (size[axis] == 0 || size[axis] > SKL_PET_MAX_SIDE ||
            voxel_count(size) > SKL_PET_MAX_VOXELS)
            return FAIL(context, SKL_ERR_ARGUMENT,
                        "%s has %" PRIu32 " x %" PRIu32 " x %" PRIu32
                        " voxels; the limits are 1 to %d along a side, and %d in all",
                        what, size[0], size[1], size[2], SKL_PET_MAX_SIDE, SKL_PET_MAX_VOXELS);
        grid->size[axis] = (int32_t)size[axis];
    }
    return SKL_OK;
}

static skl_status set_row(const skl_context *context, const char *what, int axis,
                          const double row[4], image_geometry *grid)
{
    for (int column = 0; column < 4; column++) {
        if (!(fabs(row[column]) < FLT_MAX))
            return FAIL(context, SKL_ERR_ARGUMENT,
                        "the voxels of %s have no volume, or no finite place", what);
        grid->affine_high[axis][column] = (float)row[column];
        grid->affine_low[axis][column] = (float)(row[column] - grid->affine_high[axis][column]);
    }
    return SKL_OK;
}

skl_status geometry_of_grid(const skl_context *context, const skl_pet_settings *settings,
                            image_geometry *grid)
{
    const skl_pet_grid *given = &settings->grid;
    *grid =
        (image_geometry){.weighting = (settings->method == SKL_PET_SIDDON ? WEIGHTING_SIDDON : 0) |
                                      (settings->tof_fwhm > 0 ? WEIGHTING_TOF : 0),
                         .tof_sigma = (float)(settings->tof_fwhm / FWHM_PER_SIGMA)};
    RETURN_IF_ERROR(set_size(context, "the grid", given->size, grid));
    grid->stride[2] = 1;
    grid->stride[1] = grid->size[2];
    grid->stride[0] = grid->size[2] * grid->size[1];
    for (int axis = 0; axis < 3; axis++) {
        double voxel = given->voxel[axis], row[4] = {0};
        row[axis] = voxel > 0 && isfinite(voxel) ? 1 / voxel : NAN;
        row[3] = 0.5 * (given->size[axis] - 1) - given->center[axis] / voxel;
        RETURN_IF_ERROR(set_row(context, "the grid", axis, row, grid));
    }
    return SKL_OK;
}

static double cofactor(const double matrix[3][4], int row, int column)
{
    const double *next = matrix[(row + 1) % 3], *last = matrix[(row + 2) % 3];
    return next[(column + 1) % 3] * last[(column + 2) % 3] -
           next[(column + 2) % 3] * last[(column + 1) % 3];
}

/* The kernels need the inverse of the map's affine, which is found by Cramer's rule. */
skl_status geometry_of_mu_map(const skl_context *context, const skl_pet_mu_map *map, int weighting,
                              image_geometry *grid)
{
    *grid = (image_geometry){.weighting = weighting & WEIGHTING_SIDDON};
    RETURN_IF_ERROR(set_size(context, "the mu-map", map->size, grid));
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
        RETURN_IF_ERROR(set_row(context, "the mu-map", axis, row, grid));
    }
    return SKL_OK;
}
