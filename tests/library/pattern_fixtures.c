#include "pattern_fixtures.h"

#include <stdlib.h>
#include <string.h>

static void destroy_pattern(void *pattern)
{
    EXPECT_OK(skl_pattern_destroy(pattern));
}

skl_pattern *make_pattern(skl_vector *indices, skl_vector *target)
{
    skl_pattern *pattern = NULL;
    EXPECT_OK(skl_pattern_create(indices, target, &pattern));
    test_defer(destroy_pattern, pattern);
    return pattern;
}

skl_pattern *make_runs(skl_vector *counts, skl_vector *source)
{
    skl_pattern *pattern = NULL;
    EXPECT_OK(skl_pattern_create_runs(counts, source, &pattern));
    test_defer(destroy_pattern, pattern);
    return pattern;
}

skl_vector *make_gather_view(skl_pattern *pattern, skl_vector *x)
{
    skl_vector *view = NULL;
    EXPECT_OK(skl_gather_view(pattern, x, &view));
    return adopt(view);
}

known_pattern pattern_of_runs(const uint32_t *counts, uint64_t runs, layout source, layout target)
{
    uint64_t length = 0, next = 0;
    for (uint64_t run = 0; run < runs; run++)
        length += counts[run];
    uint32_t *index = test_allocate(length, sizeof *index);
    for (uint32_t run = 0; run < runs; run++)
        for (uint32_t k = 0; k < counts[run]; k++)
            index[next++] = run;
    skl_vector *lengths = make_vector(UINT, runs, target, counts);
    return (known_pattern){make_runs(lengths, make_vector(UCHAR, length, source, NULL)), index,
                           length, runs};
}

/* Most runs are empty or short, and a few take much of what is left. */
static uint32_t *random_counts(uint64_t runs, uint64_t total)
{
    uint32_t *counts = test_allocate(runs, sizeof *counts);
    while (total > 0) {
        uint64_t share = 1 + random_below(random_below(50) ? 3 : total);
        share = share < total ? share : total;
        counts[random_below(runs)] += (uint32_t)share;
        total -= share;
    }
    return counts;
}

known_pattern random_pattern(pattern_kind kind, uint64_t source_length, layout source,
                             uint64_t target_length, layout target)
{
    source_length = target_length > 0 ? source_length : 0;
    if (kind == RUNS)
        return pattern_of_runs(random_counts(target_length, source_length), target_length, source,
                               target);
    uint32_t *index = test_allocate(source_length, sizeof *index);
    for (uint64_t i = 0; i < source_length; i++) {
        uint64_t across = i * target_length / source_length;
        index[i] = (uint32_t)(kind == ANYWHERE    ? random_below(target_length)
                              : kind == NEARBY    ? (across + random_below(9)) % target_length
                              : kind == ASCENDING ? across
                                                  : target_length / 2);
    }
    skl_vector *indices = make_vector(UINT, source_length, source, index);
    return (known_pattern){make_pattern(indices, make_vector(UCHAR, target_length, target, NULL)),
                           index, source_length, target_length};
}

void *gathered(known_pattern pattern, const void *x, size_t size)
{
    char *out = test_allocate(pattern.source_length, size);
    for (uint64_t i = 0; i < pattern.source_length; i++)
        memcpy(out + i * size, (const char *)x + pattern.index[i] * size, size);
    return out;
}

void *scattered(known_pattern pattern, const void *x, const void *before, size_t size)
{
    char *out = test_allocate(pattern.target_length, size);
    memcpy(out, before, pattern.target_length * size);
    for (uint64_t i = 0; i < pattern.source_length; i++)
        memcpy(out + pattern.index[i] * size, (const char *)x + i * size, size);
    return out;
}

uint32_t *composed_by_index(known_pattern pattern, const uint32_t *x)
{
    uint32_t *out = test_allocate(pattern.target_length, sizeof *out);
    for (uint64_t j = 0; j < pattern.target_length; j++)
        out[j] = COMPOSE_IDENTITY;
    for (uint64_t i = 0; i < pattern.source_length; i++)
        out[pattern.index[i]] = compose(out[pattern.index[i]], x[i]);
    return out;
}

static int ascending(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

uint64_t composed_by_key(const int64_t *keys, const uint32_t *x, uint64_t length,
                         int64_t **distinct, uint32_t **out)
{
    int64_t *sorted = memcpy(test_allocate(length, sizeof *keys), keys, length * sizeof *keys);
    qsort(sorted, length, sizeof *sorted, ascending);
    uint64_t count = 0;
    for (uint64_t i = 0; i < length; i++)
        if (count == 0 || sorted[i] != sorted[count - 1])
            sorted[count++] = sorted[i];
    known_pattern ranks = {NULL, test_allocate(length, sizeof(uint32_t)), length, count};
    for (uint64_t i = 0; i < length; i++)
        ranks.index[i] =
            (uint32_t)((int64_t *)bsearch(&keys[i], sorted, count, sizeof *sorted, ascending) -
                       sorted);
    *distinct = sorted;
    *out = composed_by_index(ranks, x);
    return count;
}

skl_function *remainder_function(void)
{
    return make_function("ulong remainder_of(uint x, ulong n) { return x % n; }");
}

uint32_t *migrated(const uint32_t *x, uint64_t length, uint64_t *cuts)
{
    int devices = skl_device_count(test_context());
    uint32_t *out = test_allocate(length, sizeof *out);
    uint64_t count = 0, first = 0, model_length = cuts[devices];
    for (int d = 0; d < devices; d++) {
        for (uint64_t i = 0; i < length; i++)
            if (x[i] % model_length >= first && x[i] % model_length < cuts[d + 1])
                out[count++] = x[i];
        first = cuts[d + 1];
        cuts[d + 1] = count;
    }
    return out;
}
