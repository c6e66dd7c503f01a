/* Patterns that are destroyed when the test ends, and the sequential twins of the calls on them. */
#ifndef LIBRARY_PATTERN_FIXTURES_H
#define LIBRARY_PATTERN_FIXTURES_H

#include "fixtures.h"

skl_pattern *make_pattern(skl_vector *indices, skl_vector *target);
skl_pattern *make_runs(skl_vector *counts, skl_vector *source);
skl_vector *make_gather_view(skl_pattern *pattern, skl_vector *x);

/* A pattern, and its p(i) for each position. */
typedef struct {
    skl_pattern *handle;
    uint32_t *index;
    uint64_t source_length, target_length;
} known_pattern;

typedef enum { ANYWHERE, NEARBY, ASCENDING, ONE_INDEX, RUNS, PATTERN_KINDS } pattern_kind;

/* A target that is empty gets an empty source. */
known_pattern random_pattern(pattern_kind kind, uint64_t source_length, layout source,
                             uint64_t target_length, layout target);
known_pattern pattern_of_runs(const uint32_t *counts, uint64_t runs, layout source, layout target);

void *gathered(known_pattern pattern, const void *x, size_t size);
void *scattered(known_pattern pattern, const void *x, const void *before, size_t size);
uint32_t *composed_by_index(known_pattern pattern, const uint32_t *x);

/* Returns how many keys are distinct. */
uint64_t composed_by_key(const int64_t *keys, const uint32_t *x, uint64_t length,
                         int64_t **distinct, uint32_t **out);

/* ulong remainder_of(uint x, ulong n), and x as a migration by it leaves it. `cuts` are the
 * model's, and become the result's. */
skl_function *remainder_function(void);
uint32_t *migrated(const uint32_t *x, uint64_t length, uint64_t *cuts);

#endif
