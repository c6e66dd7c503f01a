#include "grid_image.h"

#include "files/volume.h"
#include "progress.h"

#include <inttypes.h>
#include <stdlib.h>

/* A file that does not name its axes is taken to be in the scanner's, as earlier releases wrote all
 * of theirs. The exception is a file whose voxels run in just the directions in which this run
 * would write them. STIR saves images so, and ours look so once another program has dropped their
 * description. */
static orientation choose_axes(const char *option, const char *path, const volume *image,
                               orientation of_run)
{
    if (image->names_axes)
        return image->axes;
    if (of_run == ORIENTATION_SCANNER || volume_runs_along(image, of_run))
        return of_run;
    say("%s %s does not name its axes, and is read in the scanner's", option, path);
    return ORIENTATION_SCANNER;
}

static bool place_on_grid(const char *option, const char *path, volume *image, const plan *chosen,
                          float *values)
{
    orientation axes = choose_axes(option, path, image, chosen->axes);
    bool may_be_from_stir = volume_starts_as_in_stir(image, axes);
    orientation_to_scanner(axes, image->affine);
    if (volume_copy_to_grid(image, &chosen->model.grid, values))
        return true;
    if (may_be_from_stir) {
        volume_centre_planes(image);
        if (volume_copy_to_grid(image, &chosen->model.grid, values))
            return true;
    }
    return FAIL("%s is on another grid: %s", path, failure_message());
}

bool grid_image_read(const char *option, const char *quantity, const char *path, const plan *chosen,
                     float *values)
{
    volume image;
    bool ok = volume_read(path, &image) && place_on_grid(option, path, &image, chosen, values);
    free(image.values);
    if (!ok)
        return false;
    if (*image.damage.text)
        warn("%s", image.damage.text);
    if (image.nan_count > 0)
        warn("%s %s is NaN in %" PRIu64 " voxel%s; NaN counts as 0", option, path, image.nan_count,
             plural(image.nan_count));
    for (uint64_t k = 0; k < voxel_count(chosen->model.grid.size); k++)
        if (values[k] < 0)
            return FAIL("%s: %s of %g is negative", path, quantity, (double)values[k]);
    return true;
}
