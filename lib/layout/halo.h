/* The halo of a stencil: the elements of other parts that a part of a grid reads.
 *
 * A grid is stored as one vector, with axis 0 changing fastest, and is cut like any other vector. A
 * part may thus begin or end in the middle of a row. Its halo is one run of elements just before it
 * and one just after it, long enough to hold every neighbour that it reads. */
#ifndef LAYOUT_HALO_H
#define LAYOUT_HALO_H

#include "layout/range.h"

enum { GRID_DIMS = 3 };

typedef struct {
    int dims;
    skl_axis axes[GRID_DIMS]; /* those past dims have extent 1 and radius 0 */
    uint64_t length;
} grid;

/* The halo is `below` elements before the part and `above` elements after it. On a periodic grid,
 * either run may wrap around the end of the vector. The runs overlap neither the part nor each
 * other. */
typedef struct {
    uint64_t below, above;
    range interior; /* the elements of the part that read no halo */
} halo;

halo halo_of(const grid *shape, range part);

/* The halo's global ranges, in ascending order, which is how it is stored. Some may be empty. */
enum { HALO_RANGES = 4 };
void halo_ranges(const grid *shape, range part, range ranges[HALO_RANGES]);

#endif
