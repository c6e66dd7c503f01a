/* What a part of a grid needs of the other parts, for a stencil. */
#ifndef LAYOUT_HALO_H
#define LAYOUT_HALO_H

#include "layout/range.h"

enum { GRID_DIMS = 3 };

typedef struct {
    int dims;
    skl_axis axes[GRID_DIMS]; /* those past dims have extent 1 and radius 0 */
    uint64_t length;
} grid;

/* The halo is `below` elements before the part and `above` after it, both counted round
 * the ends of the vector. It never overlaps the part or itself. */
typedef struct {
    uint64_t below, above;
    range interior; /* the elements of the part that read no halo */
} halo;

halo halo_of(const grid *shape, range part);

/* The halo's global ranges, in ascending order, which is how it is stored. Some may be empty. */
enum { HALO_RANGES = 4 };
void halo_ranges(const grid *shape, range part, range ranges[HALO_RANGES]);

#endif
