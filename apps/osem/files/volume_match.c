/* How an image lies in the scanner, and on the reconstruction's grid. */
#include "volume.h"

#include "common/failure.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void affine_in_scanner(const volume *image, orientation axes, double affine[3][4])
{
    memcpy(affine, image->affine, sizeof image->affine);
    orientation_to_scanner(axes, affine);
}

bool volume_runs_along(const volume *image, orientation axes)
{
    double affine[3][4];
    affine_in_scanner(image, axes, affine);
    for (int row = 0; row < 3; row++)
        for (int step = 1; step < 3; step++)
            if (!(fabs(affine[row][(row + step) % 3]) < 1e-5 * affine[row][row]))
                return false;
    return true;
}

/* Across the scanner STIR has a voxel on the axis, so an even side is half a voxel off centre. */
bool volume_starts_as_in_stir(const volume *image, orientation axes)
{
    double affine[3][4];
    affine_in_scanner(image, axes, affine);
    for (int axis = 0; axis < 2; axis++) {
        double voxel = affine[axis][axis];
        if (fabs(affine[axis][3] + voxel * (image->size[axis] - 1) / 2) > 0.51 * voxel)
            return false;
    }
    return !image->names_axes && axes != ORIENTATION_SCANNER && volume_runs_along(image, axes) &&
           image->size[2] > 1 && fabs(affine[2][3]) < 1e-3;
}

void volume_centre_planes(volume *image)
{
    image->affine[2][3] = -image->affine[2][2] * (image->size[2] - 1) / 2;
}

/* For one of the grid's axes: position k along it adds first + k * step to the index into the
 * image's values. */
typedef struct {
    int64_t first, step;
    int image_axis;
} axis_map;

/* Finds the image's axis that runs along one of the grid's, which is the one with the largest
 * entry in that row of the affine. Fails unless their voxels coincide. */
static bool match_axis(const volume *image, const skl_pet_grid *grid, int axis, axis_map *along)
{
    const double *row = image->affine[axis];
    int image_axis = 0;
    for (int k = 1; k < 3; k++)
        image_axis = fabs(row[k]) > fabs(row[image_axis]) ? k : image_axis;
    int64_t last = (int64_t)grid->size[axis] - 1;
    bool flipped = row[image_axis] < 0;

    /* A bound on how far any voxel lies from the grid's. Some error is allowed, since a header has
     * only floats. */
    double error = fabs(row[3] - grid_position(grid, axis, flipped ? (double)last : 0));
    for (int k = 0; k < 3; k++)
        error += fabs(fabs(row[k]) - (k == image_axis ? grid->voxel[axis] : 0)) * image->size[k];
    int64_t stride =
        (image_axis > 0 ? (int64_t)image->size[0] : 1) * (image_axis > 1 ? image->size[1] : 1);
    *along = (axis_map){flipped ? last * stride : 0, flipped ? -stride : stride, image_axis};
    if (image->size[image_axis] == grid->size[axis] && error <= 0.01 * grid->voxel[axis])
        return true;
    return FAIL("along %c it has %" PRIu32 " voxels of %g mm around %g, but the grid has %" PRIu32
                " of %g mm around %g%s",
                'x' + axis, image->size[image_axis], fabs(row[image_axis]),
                row[3] + row[image_axis] * (image->size[image_axis] - 1) / 2, grid->size[axis],
                grid->voxel[axis], grid->center[axis],
                row[(image_axis + 1) % 3] != 0 || row[(image_axis + 2) % 3] != 0
                    ? ", and it is tilted"
                    : "");
}

bool volume_copy_to_grid(const volume *image, const skl_pet_grid *grid, float *values)
{
    axis_map along[3] = {0};
    for (int axis = 0; axis < 3; axis++)
        if (!match_axis(image, grid, axis, &along[axis]))
            return false;
    if (along[0].image_axis == along[1].image_axis || along[0].image_axis == along[2].image_axis ||
        along[1].image_axis == along[2].image_axis)
        return FAIL("it is sheared");
    for (int64_t z = 0; z < grid->size[2]; z++) {
        for (int64_t y = 0; y < grid->size[1]; y++) {
            int64_t start = along[2].first + z * along[2].step + along[1].first + y * along[1].step;
            for (int64_t x = 0; x < grid->size[0]; x++)
                *values++ = image->values[start + along[0].first + x * along[0].step];
        }
    }
    return true;
}
