#ifndef SKELETON_STENCIL_WINDOWS_H
#define SKELETON_STENCIL_WINDOWS_H

#include "skeleton/stencil_job.h"

/* Collective. Computes all cells. The task must have been prepared, and have at least one. */
void stencil_execute(stencil *job, const skl_vector *x);

#endif
