/* Where a phantom's decays happen. */
#ifndef OSEM_SOURCE_H
#define OSEM_SOURCE_H

#include "phantom.h"

/* Activity times volume, in mm^3: of the plain cylinder, and with what its hot spheres add. */
typedef struct {
    const phantom *object;
    double background, total;
} source;

source source_of(const phantom *object);

/* Draws the place of a decay. Cold spheres count as background here, so the caller keeps the point
 * only with the probability phantom_activity. */
void source_draw(const source *self, uint64_t *state, double point[3]);

#endif
