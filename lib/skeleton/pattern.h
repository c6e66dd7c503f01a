#ifndef SKELETON_PATTERN_H
#define SKELETON_PATTERN_H

#include "exchange/route.h"
#include "skeleton/pattern_data.h"
#include "skeleton/runs.h"

/* Stores positions of a whole vector, each plus `added`, counted from the start of a part and kept
 * within it. The positions are ulong. */
skl_status pattern_clip(device_task here, const skl_pattern *pattern, device_array positions,
                        uint64_t added, range part, device_array to);

/* NULL if the call has stopped. The sides have their `own` counts, and nothing else. */
skl_pattern *pattern_create(api_call *call, const struct cuts *source, const struct cuts *target);

/* Accepts NULL. */
void pattern_release(skl_pattern *pattern);

/* The entry for a call that uses a pattern, with the pattern checked. Any handle may be NULL. */
api_call pattern_open_call(const char *name, const skl_pattern *pattern, const skl_function *op,
                           const skl_vector *x, const skl_arg *args, const skl_vector *out);

typedef enum { PATTERN_SOURCE, PATTERN_TARGET } pattern_end;
skl_status pattern_check_length(const skl_pattern *pattern, pattern_end end,
                                const skl_vector *vector, const char *what);

/* vector_require, and then the same. */
void pattern_require_vector(api_call *call, const skl_pattern *pattern, pattern_end end,
                            skl_vector *vector, vector_use use, const char *what);

/* The files of a template in patterns.cl. */
#define PATTERN_FILES packet_cl, index_cl, patterns_cl

/* task_start_kernel, with skl_index as wide as the pattern's indices. */
skl_status pattern_start_kernel(device_task here, const skl_pattern *pattern,
                                const kernel_template *template, kernel_inputs inputs,
                                launch *started);

#endif
