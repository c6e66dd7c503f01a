/* A separable Gaussian filter of images. */
#ifndef PET_BLUR_H
#define PET_BLUR_H

#include "pet/kernels.h"

/* Its axes are in skl_stencil's order: z, y, x. */
typedef struct {
    skl_axis axes[3];
    skl_vector *taps[3];   /* from the middle outwards */
    skl_vector *stages[2]; /* the images between the three passes */
} gaussian;

/* It may be destroyed when zeroed, or after failing to be created. */
skl_status gaussian_create(skl_context *context, const skl_pet_grid *grid, double fwhm,
                           gaussian *filter);
void gaussian_destroy(gaussian *filter);

/* `image` may be a view, or the same vector as `out`. */
skl_status gaussian_apply(kernel_set *kernels, const gaussian *filter, skl_vector *image,
                          skl_vector *out);

#endif
