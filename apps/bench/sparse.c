/* The cases for index patterns and keys. A pattern is made before the timing starts, as a peer's
 * matrix is analysed before; the case "pattern" times that step. */
#include "sparse.h"

#include "opencl.h"

#include <math.h>
#include <stdio.h>

enum { NEARBY = 1024 };

typedef struct {
    sparse_task task;
    skl_context *context;
    skl_function *sum;
    skl_pattern *pattern, *rows;
    skl_vector *indices, *x, *out, *distinct;
} workload;

static const char *element_name(const sparse_task *task)
{
    return task->operation == SPARSE_PRODUCT ? "double" : "float";
}

static bool upload(skl_context *context, const char *type, uint64_t length, const void *data,
                   skl_vector **vector)
{
    return bench_ok(skl_vector_create(context, type, length, vector)) &&
           bench_ok(skl_vector_write(*vector, 0, length, data));
}

static bool create_rows(workload *work, skl_vector *source)
{
    const sparse_task *task = &work->task;
    skl_vector *counts;
    skl_part part;
    if (!bench_ok(skl_vector_create(work->context, "uint", task->out_length, &counts)) ||
        !bench_ok(skl_vector_acquire(counts, SKL_WRITE, &part)))
        return false;
    for (uint64_t k = 0; k < part.count; k++)
        ((uint32_t *)part.data)[k] =
            task->starts[part.first + k + 1] - task->starts[part.first + k];
    return bench_ok(skl_vector_release(counts)) &&
           bench_ok(skl_pattern_create_runs(counts, source, &work->rows)) &&
           bench_ok(skl_vector_destroy(counts));
}

/* x becomes the view of the products. */
static bool create_products(workload *work)
{
    skl_function *multiply;
    skl_vector *values, *gathered;
    return bench_ok(skl_function_create(work->context,
                                        "double multiply(double a, double x) { return a * x; }",
                                        &multiply)) &&
           upload(work->context, "double", work->task.positions, work->task.values, &values) &&
           bench_ok(skl_gather_view(work->pattern, work->x, &gathered)) &&
           bench_ok(skl_zip_view(multiply, values, gathered, NULL, &work->x));
}

/* It keeps an x that is there already. */
static bool set_up(workload *work)
{
    const sparse_task *task = &work->task;
    const char *type = element_name(task);
    char source[96];
    (void)snprintf(source, sizeof source, "%s sum(%s x, %s y) { return x + y; }", type, type, type);
    if (!bench_ok(skl_operator_create(work->context, source, "0", &work->sum)))
        return false;
    if (!work->x && !upload(work->context, type, task->x_length, task->x, &work->x))
        return false;
    if (task->indices &&
        !upload(work->context, "uint", task->positions, task->indices, &work->indices))
        return false;
    if (task->operation == SPARSE_KEYS)
        return true;
    if (!bench_ok(skl_vector_create(work->context, type, task->out_length, &work->out)))
        return false;
    if (task->indices && !bench_ok(skl_pattern_create(work->indices, work->x, &work->pattern)))
        return false;
    if (task->operation == SPARSE_PRODUCT && !create_products(work))
        return false;
    return !task->starts || create_rows(work, work->x);
}

static skl_status call_skeleton(workload *work)
{
    switch (work->task.operation) {
    case SPARSE_GATHER:
        return skl_gather(work->pattern, work->x, work->out);
    case SPARSE_SCATTER:
        return skl_scatter(work->pattern, work->x, work->out);
    case SPARSE_KEYS:
        return skl_reduce_by_key(work->sum, work->indices, work->x, NULL, &work->distinct,
                                 &work->out);
    default:
        return skl_reduce_by_index(work->sum, work->rows, work->x, NULL, work->out);
    }
}

static bool run_skelter(void *state)
{
    workload *work = state;
    return bench_ok(call_skeleton(work)) && bench_ok(skl_wait(work->context));
}

static bool drop_outputs(void *state)
{
    workload *work = state;
    skl_vector *out = work->out, *distinct = work->distinct;
    work->out = work->distinct = NULL;
    return bench_ok(skl_vector_destroy(out)) && bench_ok(skl_vector_destroy(distinct));
}

static bool check_skelter(const workload *work)
{
    const sparse_task *task = &work->task;
    size_t size = sparse_element_size(task);
    skl_part part;
    if (!bench_check(skl_vector_length(work->out) == task->out_length,
                     "the result has the wrong length") ||
        !bench_ok(skl_vector_acquire(work->out, SKL_READ, &part)))
        return false;
    bool is_right = true;
    for (uint64_t k = 0; k < part.count; k++) /* by value, since -0 and 0 are equal sums */
        is_right &=
            size == sizeof(float)
                ? ((float *)part.data)[k] == ((const float *)task->expected)[part.first + k]
                : ((double *)part.data)[k] == ((const double *)task->expected)[part.first + k];
    return bench_ok(skl_vector_release(work->out)) && bench_check(is_right, "the result is wrong");
}

static double min_bytes(const sparse_task *task)
{
    uint64_t words = (task->indices ? task->positions : 0) +
                     (task->starts || task->operation == SPARSE_KEYS ? task->out_length : 0);
    uint64_t elements = task->x_length + task->out_length + (task->values ? task->positions : 0);
    return (double)(words * sizeof(uint32_t) + elements * sparse_element_size(task));
}

/* A peer that fails has been reported; Skelter can still be timed. */
static void add_peer(const workload *work, bench_row *row)
{
#ifdef WITH_CUDA
    const char *name = NULL;
    bench_side side = {0};
    if (skl_device_count(work->context) == 1 && bench_on_nvidia(work->context) &&
        bench_ok(skl_device_property(work->context, 0, "name", &name)) &&
        cuda_sparse_peer(name, &work->task, &side) && side.run)
        row->sides[row->side_count++] = side;
#else
    (void)work;
    (void)row;
#endif
}

static bool compare(workload *work, const char *name)
{
    if (!set_up(work) || !run_skelter(work) || !check_skelter(work))
        return false;
    bench_note_memory();
    bench_row row = {.name = name, .bytes = min_bytes(&work->task), .side_count = 1};
    row.sides[0] = (bench_side){"skelter", run_skelter,
                                work->task.operation == SPARSE_KEYS ? drop_outputs : NULL, work};
    add_peer(work, &row);
    return bench_compare(&row) && check_skelter(work);
}

static bool fits_peers(const bench_job *job)
{
    return bench_check(job->size <= INT32_MAX, "the size must be under 2^31");
}

static bool run_permutation(const bench_job *job, sparse_operation operation, uint64_t reach)
{
    workload work = {.context = job->context};
    return fits_peers(job) && sparse_make_permutation(operation, job->size, reach, &work.task) &&
           compare(&work, NULL);
}

static bool run_gather_nearby(const bench_job *job)
{
    return run_permutation(job, SPARSE_GATHER, NEARBY);
}

static bool run_gather_random(const bench_job *job)
{
    return run_permutation(job, SPARSE_GATHER, job->size);
}

static bool run_scatter_nearby(const bench_job *job)
{
    return run_permutation(job, SPARSE_SCATTER, NEARBY);
}

static bool run_scatter_random(const bench_job *job)
{
    return run_permutation(job, SPARSE_SCATTER, job->size);
}

static bool run_stencil_matrix(const bench_job *job)
{
    workload work = {.context = job->context};
    return fits_peers(job) &&
           sparse_make_stencil_matrix((uint64_t)llround(cbrt((double)job->size)), &work.task) &&
           compare(&work, NULL);
}

static bool run_power_law_matrix(const bench_job *job)
{
    workload work = {.context = job->context};
    return fits_peers(job) && sparse_make_power_law_matrix(job->size, &work.task) &&
           compare(&work, NULL);
}

static bool run_runs(const bench_job *job)
{
    static const struct {
        const char *name;
        uint64_t length;
    } rows[] = {{"runs-1", 1},         {"runs-10", 10},     {"runs-100", 100},
                {"runs-1e3", 1000},    {"runs-1e4", 10000}, {"runs-1e5", 100000},
                {"runs-1e6", 1000000}, {"runs-mixed", 0}};
    workload work = {.context = job->context};
    if (!fits_peers(job))
        return false;
    for (size_t i = 0; i < sizeof rows / sizeof rows[0]; i++) {
        if (!sparse_make_runs(job->size, rows[i].length, &work.task) ||
            !compare(&work, rows[i].name) || !drop_outputs(&work) ||
            !bench_ok(skl_pattern_destroy(work.rows)))
            return false;
    }
    return true;
}

static bool run_keys(const bench_job *job, uint64_t repeats, bool are_spread)
{
    workload work = {.context = job->context};
    return fits_peers(job) && sparse_make_keys(job->size, repeats, are_spread, &work.task) &&
           compare(&work, NULL);
}

static bool run_dense_keys(const bench_job *job)
{
    return run_keys(job, 64, false);
}

static bool run_spread_keys(const bench_job *job)
{
    return run_keys(job, 4, true);
}

/* The first scatter finishes the analysis. */
static bool analyse_and_scatter(void *state)
{
    workload *work = state;
    if (!bench_ok(skl_pattern_destroy(work->pattern)))
        return false;
    work->pattern = NULL;
    return bench_ok(skl_pattern_create(work->indices, work->out, &work->pattern)) &&
           run_skelter(work);
}

static bool run_pattern(const bench_job *job)
{
    workload work = {.context = job->context};
    if (!fits_peers(job) ||
        !sparse_make_permutation(SPARSE_SCATTER, job->size, job->size, &work.task) ||
        !set_up(&work) || !analyse_and_scatter(&work) || !check_skelter(&work))
        return false;
    bench_note_memory();
    return bench_compare(
        &(bench_row){.side_count = 1, .sides = {{"skelter", analyse_and_scatter, NULL, &work}}});
}

const bench_case bench_sparse_cases[] = {
    {"gather-nearby", "floats, shuffled within blocks of 1024, against Thrust", 1 << 26,
     ON_ALL_DEVICES, run_gather_nearby},
    {"gather-random", "floats, shuffled wholly, against Thrust", 1 << 26, ON_ALL_DEVICES,
     run_gather_random},
    {"scatter-nearby", "as gather-nearby, the other way", 1 << 26, ON_ALL_DEVICES,
     run_scatter_nearby},
    {"scatter-random", "as gather-random, the other way", 1 << 26, ON_ALL_DEVICES,
     run_scatter_random},
    {"pattern", "makes the pattern of scatter-random, and scatters once", 1 << 26, ON_ALL_DEVICES,
     run_pattern},
    {"csr-27", "rows: a product in double with a 27-point matrix, against cuSPARSE",
     160UL * 160 * 160, ON_ALL_DEVICES, run_stencil_matrix},
    {"csr-power", "rows: the same with power-law rows and random columns", 1 << 22, ON_ALL_DEVICES,
     run_power_law_matrix},
    {"runs", "sums of floats by index, over runs of 1 to 10^6, against CUB", 1 << 28,
     ON_ALL_DEVICES, run_runs},
    {"keys-dense", "sums of floats by shuffled keys from 0, each 64 times, against Thrust", 1 << 26,
     ON_ALL_DEVICES, run_dense_keys},
    {"keys-spread", "the same by keys of 32 bits, each 4 times", 1 << 26, ON_ALL_DEVICES,
     run_spread_keys},
    {0},
};
