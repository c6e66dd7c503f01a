/* Runs one case at one size, in a context of its own. */
#ifndef BENCH_RUNNER_H
#define BENCH_RUNNER_H

#include "bench.h"

typedef struct {
    const char *peers; /* names with commas between them, or NULL for the default */
    const char *parallelproj;
    double seconds; /* for timing one row */
} runner_settings;

/* Collective. False if not even a context could be made; the case's own fate is in the report. */
bool runner_run(const runner_settings *settings, const bench_case *chosen, uint64_t size);

/* Whether a list with commas holds the first length characters of word. */
bool list_contains(const char *list, const char *word, size_t length);

#endif
