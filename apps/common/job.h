/* A program as one of the ranks of MPI_COMM_WORLD: agreeing on failures and reporting them once.
 *
 * These start MPI if nothing has, and then end it at exit. Call skl_init first where there is a
 * choice, since the library binds ranks to their devices only if it started MPI itself. */
#ifndef APPS_JOB_H
#define APPS_JOB_H

#include "failure.h"

#include <skelter.h>

enum { EXIT_USAGE = 2 };

/* The ranks that the functions here work on. They are MPI_COMM_WORLD until job_narrow gives others.
 * job_narrow(MPI_COMM_NULL) goes back to MPI_COMM_WORLD. */
MPI_Comm job_ranks(void);
void job_narrow(MPI_Comm ranks);

int job_rank(void);
int job_size(void);
void job_barrier(void);

/* Whether a call succeeded; if not, its message becomes the failure's. */
bool skelter_ok(skl_status status);
bool mpi_ok(int code);

/* Collective. Whether ok holds on every rank. If not, every rank gets the message of the first
 * rank that failed. */
bool job_agree(bool ok);

/* job_agree, in a form that shows a static analyser that a local failure stays one. */
static inline bool all_ok(bool ok)
{
    return job_agree(ok) && ok;
}

/* Collective. Each rank gives `count` items of `size` bytes. The first rank gets all of them in
 * rank order, followed by a zero byte, and their number in `total`. The others get an empty list.
 * The caller frees the result, which is NULL on all ranks after a failure. */
void *job_gather(const void *own, int count, size_t size, int *total);

/* Collective, and the value for main to return: 0, or failure_status once the first rank has
 * printed "program: message" on standard error. Unwritten standard output is a failure too. */
int job_finish(const char *program, bool ok, int failure_status);

#endif
