/* Images on the devices: moving them to and from the host's order, and blurring them. */
#ifndef ENGINE_IMAGE_H
#define ENGINE_IMAGE_H

#include "devices.h"

bool image_create(const device_set *devices, const engine_grid *grid, skl_vector **image);
bool image_write(const engine_grid *grid, const float *values, skl_vector *image);
bool image_read(const engine_grid *grid, skl_vector *image, float *values);

/* A separable Gaussian, with its axes in the devices' order. */
typedef struct {
    skl_axis axes[3];
    skl_vector *taps[3], *spare;
} gaussian;

/* It may be destroyed when zeroed, or after failing to be created. */
bool gaussian_create(const device_set *devices, const engine_grid *grid, double fwhm,
                     gaussian *filter);
void gaussian_destroy(gaussian *filter);

/* image may be a view, and is not blurred, which becomes a block vector. */
bool gaussian_apply(device_set *devices, const gaussian *filter, skl_vector *image,
                    skl_vector *blurred);

#endif
