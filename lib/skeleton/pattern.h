/* A pattern's lifetime, and the checks and kernels that the calls on patterns share. pattern_data.h
 * says what a pattern is. */
#ifndef SKELETON_PATTERN_H
#define SKELETON_PATTERN_H

#include "exchange/route.h"
#include "skeleton/pattern_data.h"
#include "skeleton/runs.h"

/* Converts global positions, which are ulong, to offsets in a part. Each gets `added` added to it,
 * and is then clamped to lie from the part's start to its end. */
skl_status pattern_clip(device_task here, const skl_pattern *pattern, device_array positions,
                        uint64_t added, range part, device_array to);

/* NULL if the call has stopped. Its parts have their `own` counts, and nothing else yet. */
skl_pattern *pattern_create(api_call *call, const struct cuts *source, const struct cuts *target);

/* Accepts NULL. */
void pattern_release(skl_pattern *pattern);

/* skeleton_open_call for a call that uses a pattern, which it also checks. Any handle may be
 * NULL. */
api_call pattern_open_call(const char *name, const skl_pattern *pattern, const skl_function *op,
                           const skl_vector *x, const skl_arg *args, const skl_vector *out);

typedef enum { PATTERN_SOURCE, PATTERN_TARGET } pattern_end;
skl_status pattern_check_length(const skl_pattern *pattern, pattern_end end,
                                const skl_vector *vector, const char *what);

/* vector_require, and then pattern_check_length. */
void pattern_require_vector(api_call *call, const skl_pattern *pattern, pattern_end end,
                            skl_vector *vector, vector_use use, const char *what);

/* The files of a template in patterns.cl. */
#define PATTERN_FILES packet_cl, index_cl, patterns_cl

/* task_start_kernel, with skl_index as wide as the pattern's indices. */
skl_status pattern_start_kernel(device_task here, const skl_pattern *pattern,
                                const kernel_template *template, kernel_inputs inputs,
                                launch *started);

#endif
