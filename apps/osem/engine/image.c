#include "image.h"

#include <math.h>
#include <stdlib.h>

bool image_create(const device_set *devices, const engine_grid *grid, skl_vector **image)
{
    return skelter_ok(skl_vector_create(devices->context, "float", voxel_count(grid->size), image));
}

static void transpose(const float *from, size_t rows, size_t columns, float *to)
{
    enum { BLOCK = 16 };
    for (size_t top = 0; top < rows; top += BLOCK)
        for (size_t column = 0; column < columns; column++)
            for (size_t row = top; row < lesser(top + BLOCK, rows); row++)
                to[column * rows + row] = from[row * columns + column];
}

static bool allocate_image(const engine_grid *grid, float **values)
{
    *values = allocate(voxel_count(grid->size), sizeof **values, "an image");
    return all_ok(*values != NULL);
}

bool image_write(const engine_grid *grid, const float *values, skl_vector *image)
{
    float *turned;
    bool ok = allocate_image(grid, &turned);
    if (ok)
        transpose(values, grid->size[2], (size_t)grid->size[0] * grid->size[1], turned);
    ok = ok && skelter_ok(skl_vector_write(image, 0, voxel_count(grid->size), turned));
    free(turned);
    return ok;
}

bool image_read(const engine_grid *grid, skl_vector *image, float *values)
{
    float *turned;
    bool ok = allocate_image(grid, &turned) &&
              skelter_ok(skl_vector_read(image, 0, voxel_count(grid->size), turned));
    if (ok)
        transpose(turned, (size_t)grid->size[0] * grid->size[1], grid->size[2], values);
    free(turned);
    return ok;
}

/* ---- Blurring --------------------------------------------------------------------------- */

static double bell(double offset, double sigma)
{
    return offset == 0 ? 1 : exp(-0.5 * pow(offset / sigma, 2));
}

/* Taps that reach past the image see only zeros, so they count in the total and nowhere else. */
static bool make_taps(skl_context *context, double sigma, skl_axis *axis, skl_vector **table)
{
    if (!(3 * sigma <= 64.0 * ENGINE_MAX_SIDE))
        return FAIL("a Gaussian with a sigma of %g voxels is too wide to mean anything", sigma);
    int radius = (int)ceil(3 * sigma);
    double total = 0;
    for (int offset = -radius; offset <= radius; offset++)
        total += bell(offset, sigma);
    axis->radius = (int)lesser((uint64_t)radius, axis->extent - 1);

    uint64_t count = (uint64_t)axis->radius + 1;
    float *taps = allocate(count, sizeof *taps, "a filter");
    for (int offset = 0; taps && offset <= axis->radius; offset++)
        taps[offset] = (float)(bell(offset, sigma) / total);
    bool ok = all_ok(taps != NULL) && make_table(context, "float", count, taps, table);
    free(taps);
    return ok;
}

bool gaussian_create(const device_set *devices, const engine_grid *grid, double fwhm,
                     gaussian *filter)
{
    *filter = (gaussian){0};
    for (int place = 0; place < 3; place++) {
        int axis = (place + 2) % 3;
        filter->axes[place] = (skl_axis){.extent = grid->size[axis], .boundary = SKL_CONSTANT};
        REQUIRE(make_taps(devices->context, fwhm / FWHM_PER_SIGMA / grid->voxel[axis],
                          &filter->axes[place], &filter->taps[place]));
    }
    return image_create(devices, grid, &filter->spare);
}

void gaussian_destroy(gaussian *filter)
{
    for (int place = 0; place < 3; place++)
        discard(&filter->taps[place]);
    discard(&filter->spare);
}

bool gaussian_apply(device_set *devices, const gaussian *filter, skl_vector *image,
                    skl_vector *blurred)
{
    skl_function *blur;
    REQUIRE(devices_function(devices, BLUR_VOXEL, 0, &blur));
    SKL(skl_vector_distribute(blurred, SKL_BLOCK));
    skl_vector *stages[] = {image, blurred, filter->spare, blurred};
    for (int pass = 0; pass < 3; pass++) {
        skl_axis axes[3];
        for (int place = 0; place < 3; place++) {
            axes[place] = filter->axes[place];
            if (place != pass)
                axes[place].radius = 0;
        }
        SKL(skl_stencil(
            blur, stages[pass], 3, axes, NULL,
            SKL_ARGS(skl_whole(filter->taps[pass]), skl_int(axes[pass].radius), skl_int(pass)),
            stages[pass + 1]));
    }
    return true;
}
