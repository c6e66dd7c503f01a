/* The failures and the resources of the case that is running. Cases reach them through bench_fail,
 * bench_defer and the others in bench.h. */
#ifndef BENCH_CURRENT_CASE_H
#define BENCH_CURRENT_CASE_H

#include "bench.h"

/* Failures are reported under this name and size from now on. */
void current_case_begin(const char *name, uint64_t size);

/* Collective. Runs what the case has deferred, finalizes its context, and frees its memory. */
void current_case_end(skl_context *context);

#endif
