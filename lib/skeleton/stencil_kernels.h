#ifndef SKELETON_STENCIL_KERNELS_H
#define SKELETON_STENCIL_KERNELS_H

#include "skeleton/stencil_job.h"

/* Local. Launches the kernel for a range of a device's cells. `halo` has the HALO_RANGES ranges of
 * the input that its halo buffers hold, or is NULL if these cells read none of them. */
skl_status stencil_compute(const stencil *job, int local, range cells, const range *halo);

#endif
