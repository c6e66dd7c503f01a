/* Scatter and reduce by index. */
#include <math.h>
#include <string.h>

#include "pattern_fixtures.h"

static const uint64_t lengths[][2] = {{0, 0}, {0, 5}, {1, 1}, {40, 900}, {9001, 7}, {5003, 4100}};

/* Scatter goes first in half of the cases, since both calls add to the pattern's analysis. */
TEST_EACH(scatter_and_reduce_by_index_keep_order_in_any_layouts, LAYOUTS *PATTERN_KINDS)
{
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        size_t mark = test_mark();
        test_note("%" PRIu64 " positions into %" PRIu64, lengths[i][0], lengths[i][1]);
        known_pattern pattern =
            random_pattern((pattern_kind)(row / LAYOUTS), lengths[i][0], row % LAYOUTS,
                           lengths[i][1], (layout)random_below(LAYOUTS));
        uint32_t *data = random_maps(pattern.source_length);
        uint32_t *expected = random_elements(UINT, pattern.target_length);
        skl_vector *x =
            make_vector(UINT, pattern.source_length, (layout)random_below(LAYOUTS), data);
        skl_vector *out =
            make_vector(UINT, pattern.target_length, (layout)random_below(LAYOUTS), expected);
        for (size_t step = (size_t)row + i; step < (size_t)row + i + 2; step++) {
            EXPECT_OK(step % 2
                          ? skl_scatter(pattern.handle, x, out)
                          : skl_reduce_by_index(compose_operator(), pattern.handle, x, NULL, out));
            expected = step % 2 ? scattered(pattern, data, expected, sizeof *data)
                                : composed_by_index(pattern, data);
            EXPECT_CONTENTS(out, expected, UINT);
        }
        test_unwind(mark);
    }
}

/* Around a short run, a piece, a tile, and a piece of pieces; with more empty ones than a tile. */
static uint32_t *awkward_counts(uint64_t *runs)
{
    static const uint32_t sizes[] = {1,   2,   31,  32,   33,   47,   255,   256,   257,  288,
                                     289, 512, 513, 3839, 3840, 4097, 65536, 65537, 70001};
    enum { EMPTY = 4500, SHORT = 600 };
    *runs = 2 * COUNT_OF(sizes) + EMPTY + SHORT;
    uint32_t *counts = test_allocate(*runs, sizeof *counts);
    for (size_t k = 0; k < COUNT_OF(sizes); k++) {
        counts[k] = sizes[k];
        counts[*runs - 1 - k] = sizes[random_below(COUNT_OF(sizes) - 3)];
    }
    for (size_t k = 0; k < SHORT; k++)
        counts[COUNT_OF(sizes) + EMPTY + k] = k < SHORT / 2 ? 33 : (uint32_t)random_below(70);
    return counts;
}

TEST(runs_of_every_length_keep_their_order)
{
    uint64_t runs;
    uint32_t *counts = awkward_counts(&runs);
    known_pattern pattern = pattern_of_runs(counts, runs, EVEN, EVEN);
    uint32_t *data = random_maps(pattern.source_length);
    skl_vector *out = make_vector(UINT, runs, EVEN, NULL);
    EXPECT_OK(skl_reduce_by_index(compose_operator(), pattern.handle,
                                  make_vector(UINT, pattern.source_length, EVEN, data), NULL, out));
    EXPECT_CONTENTS(out, composed_by_index(pattern, data), UINT);
}

static float *sums_by_index(skl_pattern *pattern, const float *x, uint64_t length, layout where,
                            uint64_t runs)
{
    skl_vector *out = make_vector(FLOAT, runs, EVEN, NULL);
    EXPECT_OK(skl_reduce_by_index(float_sum_operator(), pattern,
                                  make_vector(FLOAT, length, where, x), NULL, out));
    return contents(out, FLOAT);
}

/* The same runs lie on the first device, and then shifted and backwards on the last rank's last.
 * Adding the identity to the run of -0 would make it +0. */
TEST(the_bits_of_a_run_depend_on_its_elements_alone)
{
    uint64_t runs;
    uint32_t *counts = awkward_counts(&runs), *backwards = test_allocate(runs + 1, sizeof *counts);
    known_pattern first = pattern_of_runs(counts, runs, SINGLE, EVEN);
    uint64_t length = first.source_length, at = 0;
    float *data = random_floats(length), *moved = test_allocate(length + 5, sizeof *data);
    data[0] = -0.0F;
    backwards[0] = 5;
    for (uint64_t run = 0; run < runs; at += counts[run++]) {
        backwards[runs - run] = counts[run];
        memcpy(moved + 5 + length - at - counts[run], data + at, counts[run] * sizeof *data);
    }
    int devices = skl_device_count(test_context());
    uint64_t *cuts = test_allocate((uint64_t)devices + 1, sizeof *cuts);
    skl_vector *on_first = NULL, *on_last = NULL;
    cuts[devices] = length + 5;
    EXPECT_OK(skl_vector_create_cut(test_context(), "float", cuts, &on_last));
    for (int d = 1; d <= devices; d++)
        cuts[d] = length;
    EXPECT_OK(skl_vector_create_cut(test_context(), "float", cuts, &on_first));

    float *sums = sums_by_index(make_runs(make_vector(UINT, runs, EVEN, counts), adopt(on_first)),
                                data, length, EVEN, runs);
    float *again =
        sums_by_index(make_runs(make_vector(UINT, runs + 1, RAGGED, backwards), adopt(on_last)),
                      moved, length + 5, SCATTERED, runs + 1);
    ck_assert(signbit(sums[0]));
    at = 0;
    for (uint64_t run = 0; run < runs; at += counts[run++]) {
        EXPECT_SAME(&again[runs - run], &sums[run], 1, FLOAT);
        /* No element passes more than 32 additions on each of three levels. */
        double exact = 0, size = 0;
        for (uint64_t i = at; i < at + counts[run]; i++) {
            exact += data[i];
            size += fabs((double)data[i]);
        }
        EXPECT(fabs(sums[run] - exact) <= 96 * 0x1p-24 * size, "run %" PRIu64 " is inexact", run);
    }
}

TEST(reduce_by_index_takes_256_byte_elements)
{
    enum { LENGTH = 1500 };
    const uint32_t counts[] = {700, 0, 800};
    wide *data = random_wides(LENGTH);
    skl_vector *out = make_vector(wide_type(), 3, EVEN, NULL);
    EXPECT_OK(skl_reduce_by_index(wide_operator(), pattern_of_runs(counts, 3, RAGGED, EVEN).handle,
                                  make_vector(wide_type(), LENGTH, RAGGED, data), NULL, out));
    const wide expected[] = {
        wides_scanned(data, 700)[699], {{COMPOSE_IDENTITY}}, wides_scanned(data + 700, 800)[799]};
    EXPECT_CONTENTS(out, expected, wide_type());
}

TEST(a_sparse_product_may_overwrite_its_vector)
{
    enum { ROWS = 3000, ENTRIES = 40000 };
    known_pattern rows = random_pattern(RUNS, ENTRIES, RAGGED, ROWS, EVEN);
    known_pattern columns = random_pattern(ANYWHERE, ENTRIES, RAGGED, ROWS, EVEN);
    uint32_t *values = random_elements(UINT, ENTRIES), *data = random_elements(UINT, ROWS);
    skl_vector *x = make_vector(UINT, ROWS, EVEN, data);
    skl_vector *products =
        make_zip_view(blend_function(), make_vector(UINT, ENTRIES, RAGGED, values),
                      make_gather_view(columns.handle, x), NULL);
    for (int step = 0; step < 2; step++) {
        EXPECT_OK(skl_reduce_by_index(add_operator(), rows.handle, products, NULL, x));
        uint32_t *next = test_allocate(ROWS, sizeof *next);
        for (uint64_t i = 0; i < ENTRIES; i++)
            next[rows.index[i]] += blend(values[i], data[columns.index[i]]);
        data = next;
    }
    EXPECT_CONTENTS(x, data, UINT);
}

TEST(scatter_permutes_a_vector_in_place_and_merges_its_output)
{
    enum { LENGTH = 10000 };
    known_pattern pattern = random_pattern(ANYWHERE, LENGTH, EVEN, LENGTH, EVEN);
    uint32_t *data = random_elements(UINT, LENGTH);
    skl_vector *x = make_vector(UINT, LENGTH, EVEN, data);
    EXPECT_OK(skl_scatter(pattern.handle, x, x));
    uint32_t *moved = scattered(pattern, data, data, sizeof *data);
    EXPECT_CONTENTS(x, moved, UINT);

    uint32_t *counts = test_allocate(LENGTH, sizeof *counts);
    skl_vector *bins = make_vector(UINT, LENGTH, EVEN, NULL);
    EXPECT_OK(skl_vector_accumulate(bins, add_operator()));
    EXPECT_OK(skl_map(tally_function(), x, SKL_ARGS(skl_whole(bins), skl_uint(LENGTH)), NULL));
    EXPECT_OK(skl_scatter(pattern.handle, x, bins));
    for (uint64_t i = 0; i < LENGTH; i++)
        counts[moved[i] % LENGTH]++;
    EXPECT_CONTENTS(bins, scattered(pattern, moved, counts, sizeof *counts), UINT);
}

TEST(bad_scatters_and_reductions_change_nothing)
{
    skl_pattern *pattern = random_pattern(ANYWHERE, 12, EVEN, 10, EVEN).handle;
    skl_vector *x = make_vector(UINT, 12, EVEN, NULL),
               *out = make_vector(UINT, 10, RAGGED, counting(10));
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_scatter(pattern, out, out), "source has 12");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_scatter(pattern, x, x), "target has 10");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_scatter(pattern, x, NULL), "NULL");
    EXPECT_ERROR(SKL_ERR_TYPE, skl_scatter(pattern, make_index_view(12), out), "ulong");
    EXPECT_ERROR(SKL_ERR_STATE, skl_scatter(pattern, make_index_view(12), make_index_view(10)),
                 "view");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_reduce_by_index(NULL, pattern, x, NULL, out), "NULL");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_reduce_by_index(add_operator(), NULL, x, NULL, out),
                 "pattern");
    EXPECT_REFUSED(skl_reduce_by_index(float_sum_operator(), pattern, x, NULL, out), "float");
    EXPECT_REFUSED(skl_reduce_by_index(blend_function(), pattern, x, NULL, out), "operator");
    EXPECT_CONTENTS(out, counting(10), UINT);
}
