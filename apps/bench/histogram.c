/* A histogram that every device ends up with: the devices share the samples, and merge the bins. */
#include "bench.h"

enum { SAMPLES_PER_BIN = 64 };

typedef struct {
    skl_context *context;
    uint32_t bin_count;
    skl_function *add, *tally;
    skl_vector *samples, *bins;
} histogram;

/* Sample i falls into bin i % count, with a weight that depends on both. */
static const char tally_source[] = "void tally(ulong i, __global uint *bins, uint count) {\n"
                                   "    ulong round = i / count;\n"
                                   "    uint bin = i - round * count;\n"
                                   "    atomic_add(&bins[bin], bin + (uint)round);\n"
                                   "}";

static bool tally_and_merge(void *state)
{
    const histogram *work = state;
    const uint32_t zero = 0;
    return bench_ok(skl_vector_fill(work->bins, &zero, sizeof zero)) &&
           bench_ok(skl_vector_accumulate(work->bins, work->add)) &&
           bench_ok(skl_map(work->tally, work->samples,
                            SKL_ARGS(skl_whole(work->bins), skl_uint(work->bin_count)), NULL)) &&
           bench_ok(skl_vector_distribute(work->bins, SKL_COPY)) &&
           bench_ok(skl_wait(work->context));
}

static bool check_bins(const histogram *work)
{
    uint32_t *found = bench_allocate(work->bin_count * sizeof *found);
    if (!found || !bench_ok(skl_vector_read(work->bins, 0, work->bin_count, found)))
        return false;
    uint64_t wrong = 0;
    for (uint32_t bin = 0; bin < work->bin_count; bin++)
        wrong += found[bin] != SAMPLES_PER_BIN * bin + SAMPLES_PER_BIN * (SAMPLES_PER_BIN - 1) / 2;
    return bench_check(wrong == 0, "%ju bins are wrong", (uintmax_t)wrong);
}

bool bench_run_histogram(const bench_job *job)
{
    if (!bench_check(job->size <= UINT32_MAX, "there must be fewer than 2^32 bins"))
        return false;
    skl_context *context = job->context;
    histogram work = {.context = context, .bin_count = (uint32_t)job->size};
    if (!bench_ok(skl_operator_create(context, "uint add(uint x, uint y) { return x + y; }", "0",
                                      &work.add)) ||
        !bench_ok(skl_function_create(context, tally_source, &work.tally)) ||
        !bench_ok(skl_index_view(context, SAMPLES_PER_BIN * job->size, &work.samples)) ||
        !bench_ok(skl_vector_create(context, "uint", job->size, &work.bins)) ||
        !tally_and_merge(&work) || !check_bins(&work))
        return false;
    bench_note_memory();
    return bench_compare(
        &(bench_row){.side_count = 1, .sides = {{"skelter", tally_and_merge, NULL, &work}}});
}
