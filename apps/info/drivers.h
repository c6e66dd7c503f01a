/* Why OpenCL may not show a device that the machine has. */
#ifndef INFO_DRIVERS_H
#define INFO_DRIVERS_H

#include <stdbool.h>
#include <stddef.h>

/* For a rank without a GPU. Leaves the note empty if the rank has another device and nothing is
 * amiss. */
void drivers_explain(bool has_device, char *note, size_t size);

#endif
