/* Grids and mu-maps as the kernels see them. Both calls check what they are given. */
#ifndef PET_LATTICE_H
#define PET_LATTICE_H

#include "pet/internal.h"
#include "pet/records.h"

/* z runs fastest: the planes across x and across y, which are the main axes of nearly all lines,
 * then both have contiguous rows. */
skl_status lattice_of_grid(const skl_context *context, const skl_pet_settings *settings,
                           lattice *grid);

/* A mu-map keeps its own order. */
skl_status lattice_of_map(const skl_context *context, const skl_pet_mu_map *map, int form,
                          lattice *grid);

#endif
