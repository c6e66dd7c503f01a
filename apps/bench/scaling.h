/* Cases that run on 1, 2, 4... of the job's devices. The ranks that have one of those devices form
 * a smaller job of their own, and the others wait. */
#ifndef BENCH_SCALING_H
#define BENCH_SCALING_H

#include "report.h"

typedef struct {
    MPI_Comm ranks;     /* MPI_COMM_NULL on a rank that only waits */
    char options[4096]; /* for skl_init, to give this rank its share of the devices */
} subjob;

/* Collective. Chooses the first `devices` of a context of the whole job. Until subjob_end, the
 * chosen ranks are all that common/job.h knows of. Call that after a failure too. */
bool subjob_begin(const skl_context *whole, int devices, subjob *begun);

/* Collective over the whole job. Waiting ranks sleep, so that they take no core from the others. */
bool subjob_end(subjob *ended);

/* Collective. The transports that the context's devices use, such as "peer+mpi", or "none". */
bool list_transports(const skl_context *context, char names[TRANSPORTS_CAPACITY]);

#endif
