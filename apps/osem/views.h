/* --png: three orthogonal slices of an image, side by side and to scale. */
#ifndef OSEM_VIEWS_H
#define OSEM_VIEWS_H

#include "files/volume.h"

/* In the scanner's axes the slices are x-y, x-z and y-z, with the first axis to the right and the
 * second up. In a patient's they are transverse, coronal and sagittal, as radiologists view them.
 * They and the grey scale are chosen by the counts, sensitivity times image, which the noise at the
 * edges of the field of view does not sway. */
bool views_write(output *file, const skl_pet_grid *grid, orientation axes, const float *image,
                 const float *sensitivity);

#endif
