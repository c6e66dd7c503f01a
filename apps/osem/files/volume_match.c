/* Reading an image that must lie on the reconstruction's grid. */
#include "volume.h"

#include "common/failure.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* How the image's index moves with the grid's along one of the grid's axes. */
typedef struct {
    int64_t first, step;
    int image_axis;
} walk;

static bool match_axis(const volume *image, const skl_pet_grid *grid, int axis, walk *along)
{
    const double *row = image->affine[axis];
    int longest = 0;
    for (int k = 1; k < 3; k++)
        longest = fabs(row[k]) > fabs(row[longest]) ? k : longest;
    int64_t last = (int64_t)grid->size[axis] - 1;
    bool flipped = row[longest] < 0;

    /* The farthest that any voxel lies from its place; the header has only floats. */
    double error = fabs(row[3] - grid_position(grid, axis, flipped ? (double)last : 0));
    for (int k = 0; k < 3; k++)
        error += fabs(fabs(row[k]) - (k == longest ? grid->voxel[axis] : 0)) * image->size[k];
    int64_t stride =
        (longest > 0 ? (int64_t)image->size[0] : 1) * (longest > 1 ? image->size[1] : 1);
    *along = (walk){flipped ? last * stride : 0, flipped ? -stride : stride, longest};
    if (image->size[longest] == grid->size[axis] && error <= 0.01 * grid->voxel[axis])
        return true;
    return FAIL("along %c it has %" PRIu32 " voxels of %g mm around %g, but the grid has %" PRIu32
                " of %g mm around %g%s",
                'x' + axis, image->size[longest], fabs(row[longest]),
                row[3] + row[longest] * (image->size[longest] - 1) / 2, grid->size[axis],
                grid->voxel[axis], grid->center[axis],
                row[(longest + 1) % 3] != 0 || row[(longest + 2) % 3] != 0 ? ", and it is tilted"
                                                                           : "");
}

bool volume_read_on_grid(const char *path, const skl_pet_grid *grid, float *values,
                         uint64_t *nan_count)
{
    volume image;
    walk along[3] = {0};
    bool ok = volume_read(path, &image);
    for (int axis = 0; ok && axis < 3; axis++)
        ok = match_axis(&image, grid, axis, &along[axis]) ||
             FAIL("%s is on another grid: %s", path, failure_message());
    int axes_used = 1 << along[0].image_axis | 1 << along[1].image_axis | 1 << along[2].image_axis;
    ok = ok && (axes_used == 7 || FAIL("%s is on another grid: it is sheared", path));
    for (int64_t z = 0; ok && z < grid->size[2]; z++) {
        for (int64_t y = 0; y < grid->size[1]; y++) {
            int64_t start = along[2].first + z * along[2].step + along[1].first + y * along[1].step;
            for (int64_t x = 0; x < grid->size[0]; x++)
                *values++ = image.values[start + along[0].first + x * along[0].step];
        }
    }
    *nan_count = image.nan_count;
    free(image.values);
    return ok;
}
