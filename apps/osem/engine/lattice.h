/* Grids and mu-maps as the kernels see them. */
#ifndef ENGINE_LATTICE_H
#define ENGINE_LATTICE_H

#include "internal.h"

/* On the devices z runs fastest, then x: the planes across x and across y, which are the main axes
 * of nearly all LORs, then both have contiguous rows. */
bool lattice_of_grid(const engine_settings *settings, lattice *grid);

/* A mu-map keeps its own order. */
bool lattice_of_map(const engine_mu_map *map, int form, lattice *grid);

#endif
