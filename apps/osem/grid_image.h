/* An image that the user gives on the reconstruction's own grid. */
#ifndef OSEM_GRID_IMAGE_H
#define OSEM_GRID_IMAGE_H

#include "plan.h"

/* Local. Reads the file of an option such as "--sensitivity" into the order of the plan's grid,
 * whichever axes it was saved in. Its values are finite and not negative. The quantity is for
 * messages: "a sensitivity". */
bool grid_image_read(const char *option, const char *quantity, const char *path, const plan *chosen,
                     float *values);

#endif
