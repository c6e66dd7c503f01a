/* The PET library's types, and a little arithmetic on its grids. The programs keep images on the
 * host as NIfTI does, with x fastest. */
#ifndef OSEM_GRID_H
#define OSEM_GRID_H

#include <skelter_pet.h>
#include <stdbool.h>

/* Of a Gaussian. */
#define FWHM_PER_SIGMA 2.3548200450309493

static inline uint64_t voxel_count(const uint32_t size[3])
{
    return (uint64_t)size[0] * size[1] * size[2];
}

/* Where the centres of the voxels with this index lie along an axis. */
static inline double grid_position(const skl_pet_grid *grid, int axis, double index)
{
    return grid->center[axis] + (index - (grid->size[axis] - 1) / 2.0) * grid->voxel[axis];
}

#endif
