#include "pet/blur.h"

#include <math.h>
#include <stdlib.h>

static double gaussian_weight(double offset, double sigma)
{
    return offset == 0 ? 1 : exp(-0.5 * pow(offset / sigma, 2));
}

/* Sets the axis's radius too. Taps that reach past the image see only zeros, so they are not
 * stored; they still count in the total by which all are divided. */
static skl_status make_taps(skl_context *context, double sigma, skl_axis *axis, skl_vector **table)
{
    if (!(3 * sigma <= 64.0 * SKL_PET_MAX_SIDE))
        return FAIL(context, SKL_ERR_ARGUMENT,
                    "a Gaussian with a sigma of %g voxels is too wide to mean anything", sigma);
    int radius = (int)ceil(3 * sigma);
    double total = 0;
    for (int offset = -radius; offset <= radius; offset++)
        total += gaussian_weight(offset, sigma);
    axis->radius = (int)min_of((uint64_t)radius, axis->extent - 1);

    uint64_t count = (uint64_t)axis->radius + 1;
    float *taps;
    RETURN_IF_ERROR(ALLOCATE(context, taps, count));
    for (int offset = 0; offset <= axis->radius; offset++)
        taps[offset] = (float)(gaussian_weight(offset, sigma) / total);
    skl_status status = make_table(context, "float", count, taps, table);
    free(taps);
    return status;
}

skl_status gaussian_create(skl_context *context, const skl_pet_grid *grid, double fwhm,
                           gaussian *filter)
{
    *filter = (gaussian){0};
    for (int place = 0; place < 3; place++) {
        int axis = 2 - place;
        filter->axes[place] = (skl_axis){.extent = grid->size[axis], .boundary = SKL_CONSTANT};
        RETURN_IF_ERROR(make_taps(context, fwhm / FWHM_PER_SIGMA / grid->voxel[axis],
                                  &filter->axes[place], &filter->taps[place]));
    }
    uint64_t voxels = voxel_count(grid->size);
    RETURN_IF_ERROR(skl_vector_create(context, "float", voxels, &filter->stages[0]));
    return skl_vector_create(context, "float", voxels, &filter->stages[1]);
}

void gaussian_destroy(gaussian *filter)
{
    for (int place = 0; place < 3; place++)
        discard(&filter->taps[place]);
    discard(&filter->stages[0]);
    discard(&filter->stages[1]);
}

skl_status gaussian_apply(kernel_set *kernels, const gaussian *filter, skl_vector *image,
                          skl_vector *out)
{
    static const int places[] = {0, 2, 1}; /* z, x, y: the order decides how sums are rounded */
    skl_vector *stages[] = {image, filter->stages[0], filter->stages[1], out};
    skl_function *blur;
    RETURN_IF_ERROR(kernel_get(kernels, BLUR_VOXEL, 0, &blur));
    for (int pass = 0; pass < 3; pass++) {
        int along = places[pass];
        skl_axis axes[3];
        for (int place = 0; place < 3; place++) {
            axes[place] = filter->axes[place];
            if (place != along)
                axes[place].radius = 0;
        }
        RETURN_IF_ERROR(skl_stencil(
            blur, stages[pass], 3, axes, NULL,
            SKL_ARGS(skl_whole(filter->taps[along]), skl_int(axes[along].radius), skl_int(along)),
            stages[pass + 1]));
    }
    return SKL_OK;
}
