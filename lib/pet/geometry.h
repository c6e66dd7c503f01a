/* Turns grids and mu-maps into the image_geometry that kernels take. Both calls check their
 * input. */
#ifndef PET_GEOMETRY_H
#define PET_GEOMETRY_H

#include "pet/internal.h"
#include "pet/records.h"

/* z runs fastest: the planes across x and across y, which are the main axes of nearly all lines,
 * then both have contiguous rows. */
skl_status geometry_of_grid(const skl_context *context, const skl_pet_settings *settings,
                            image_geometry *grid);

/* A mu-map keeps its own order. */
skl_status geometry_of_mu_map(const skl_context *context, const skl_pet_mu_map *map, int weighting,
                              image_geometry *grid);

#endif
