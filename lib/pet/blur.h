/* A separable Gaussian filter of images. */
#ifndef PET_BLUR_H
#define PET_BLUR_H

#include "pet/internal.h"

/* Its axes are in skl_stencil's order: z, y, x. */
typedef struct {
    skl_axis axes[3];
    skl_vector *taps[3], *stages[2];
} gaussian;

/* It may be destroyed when zeroed, or after failing to be created. */
skl_status gaussian_create(skl_pet_model *model, double fwhm, gaussian *filter);
void gaussian_destroy(gaussian *filter);

/* image may be a view, or out. */
skl_status gaussian_apply(skl_pet_model *model, const gaussian *filter, skl_vector *image,
                          skl_vector *out);

#endif
