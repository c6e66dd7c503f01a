/* A stencil or a resampling in progress.
 *
 * Both call a function for each cell of an output grid, with a window on the input grid. A stencil
 * centres the window on the same cell. A resampling centres it, along each axis, on
 *
 *     (coordinate * step + offset) / repeat
 *
 * rounded down. A device's halo is the elements outside its part of the input that its windows
 * read.
 *
 * stencil.c checks the call, stencil_windows.c brings each device what its windows read, and
 * stencil_kernels.c launches the kernels. */
#ifndef SKELETON_STENCIL_JOB_H
#define SKELETON_STENCIL_JOB_H

#include "layout/scales.h"
#include "skeleton/task.h"

/* A vector that one or more of the function's windows are on. */
typedef struct {
    const struct stencil *job;
    const skl_vector *vector;
    storage *store;     /* SKL_COPY, or in the job's input_cuts */
    storage *temporary; /* is `store` if the vector's own storage is neither */
    buffer *halos;      /* one for each device; NULL if it needs none */
} window_vector;

typedef struct stencil {
    const skeleton_task *task; /* its working cuts are the output's */
    scaled_grid shape;
    bool resamples;
    const char *outside; /* the OpenCL C expression for cells beyond an SKL_CONSTANT boundary */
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

/* NULL if no window is on the vector. */
static inline window_vector *stencil_find(const stencil *job, const skl_vector *vector)
{
    for (int i = 0; i < job->vector_count; i++)
        if (job->vectors[i].vector == vector)
            return &job->vectors[i];
    return NULL;
}

#endif
