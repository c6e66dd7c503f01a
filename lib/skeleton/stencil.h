/* A stencil or a resampling in progress. stencil.c checks the call, stencil_windows.c brings each
 * device what its windows read, and stencil_kernels.c launches the kernels. */
#ifndef SKELETON_STENCIL_H
#define SKELETON_STENCIL_H

#include "layout/scales.h"
#include "skeleton/task.h"

/* A vector that one or more of the function's windows are on. */
typedef struct {
    const struct stencil *job;
    const skl_vector *vector;
    storage *store;     /* SKL_COPY, or in the job's `input_cuts` cuts */
    storage *temporary; /* the same, if the vector's own layout would not do */
    buffer *halos;      /* one for each device; NULL if it needs none */
} window_vector;

typedef struct stencil {
    const skeleton_task *task; /* its working cuts are the output's */
    scaled_grid shape;
    bool resamples;
    const char *outside;
    buffer *bad_offsets; /* with check=on: for each device, the first offset beyond the radius */

    const struct cuts *input_cuts; /* of the windows' vectors; a stencil's are the working cuts */
    window_vector *vectors;        /* the input's comes first */
    int vector_count;
} stencil;

/* What one of this rank's devices holds of the windows' vectors. */
static inline range stencil_input_part(const stencil *job, int local)
{
    return cuts_part(job->input_cuts, job->task->context->first_device + local);
}

/* Collective. Runs a call that has been prepared, and whose output is not empty. */
void stencil_execute(stencil *job, const skl_vector *x);

/* NULL if no window is on the vector. */
window_vector *stencil_find(const stencil *job, const skl_vector *vector);

/* Queues the kernel for some of a device's cells. `halo` has the ranges in its halos, or is NULL if
 * the cells read none. */
skl_status stencil_compute(const stencil *job, int local, range cells, const range *halo);

#endif
