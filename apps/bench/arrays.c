/* One case for each skeleton that streams through arrays. */
#include "arrays.h"

#include "data.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const type_names[] = {"uint", "float", "double"};

typedef struct {
    array_task task;
    skl_context *context;
    uint64_t side; /* of a stencil's cube */
    skl_function *function, *sum;
    skl_vector *x, *y, *products, *out;
    array_outcome outcome;
} workload;

/* ---- Skelter ---------------------------------------------------------------------------- */

static skl_status call_skeleton(workload *work)
{
    const skl_axis axis = {work->side, 1, SKL_CONSTANT};
    switch (work->task.operation) {
    case OPERATION_MAP:
        return skl_map(work->function, work->x, SKL_ARGS(skl_real(2)), work->out);
    case OPERATION_AXPY:
        return skl_zip(work->function, work->x, work->y, SKL_ARGS(skl_real(2)), work->out);
    case OPERATION_REDUCE:
        return skl_reduce(work->sum, work->x, NULL, sizeof(float), &work->outcome.scalar);
    case OPERATION_DOT:
        return skl_reduce(work->sum, work->products, NULL, sizeof(float), &work->outcome.scalar);
    case OPERATION_SCAN:
        return skl_scan(work->sum, work->x, NULL, work->out);
    case OPERATION_FILTER:
        return skl_filter(work->function, work->x, NULL, &work->out);
    case OPERATION_SORT:
        return skl_sort(work->function, work->x, NULL, work->out);
    case OPERATION_STENCIL:
        return skl_stencil(work->function, work->x, 3, (const skl_axis[]){axis, axis, axis}, NULL,
                           NULL, work->out);
    }
    return SKL_ERR_ARGUMENT;
}

static bool run_skelter(void *state)
{
    workload *work = state;
    if (!bench_ok(call_skeleton(work)))
        return false;
    return yields_scalar(&work->task) || bench_ok(skl_wait(work->context));
}

static bool drop_output(void *state)
{
    workload *work = state;
    skl_vector *out = work->out;
    work->out = NULL;
    return bench_ok(skl_vector_destroy(out));
}

static bool create_input(const workload *work, int pattern, skl_vector **vector)
{
    const array_task *task = &work->task;
    return bench_ok(
               skl_vector_create(work->context, type_names[task->element], task->length, vector)) &&
           bench_generate(work->context, task->element, pattern, *vector);
}

static bool create_sum(workload *work)
{
    const char *type = type_names[work->task.element];
    char source[128];
    (void)snprintf(source, sizeof source, "%s sum(%s x, %s y) { return x + y; }", type, type, type);
    return bench_ok(skl_operator_create(work->context, source, "0", &work->sum));
}

static bool set_up(workload *work, const char *source)
{
    const array_task *task = &work->task;
    if (source && !bench_ok(skl_function_create(work->context, source, &work->function)))
        return false;
    bool needs_sum = yields_scalar(task) || task->operation == OPERATION_SCAN;
    if (needs_sum && !create_sum(work))
        return false;
    if (!create_input(work, task->x, &work->x))
        return false;
    if (task->y != PATTERN_NONE && !create_input(work, task->y, &work->y))
        return false;
    if (task->operation == OPERATION_DOT)
        return bench_ok(skl_zip_view(work->function, work->x, work->y, NULL, &work->products));
    if (yields_scalar(task) || task->operation == OPERATION_FILTER)
        return true;
    return bench_ok(skl_vector_create_like(work->x, type_names[task->element], &work->out));
}

static bool check_skelter(workload *work, int pattern)
{
    const array_task *task = &work->task;
    if (yields_scalar(task)) {
        float right = (float)pattern_value(pattern, task->length, 0) * PATTERN_UNIT *
                      (task->operation == OPERATION_DOT ? 8.0F : 1.0F);
        return bench_check(work->outcome.scalar == right, "the result is %.9g, not %.9g",
                           (double)work->outcome.scalar, (double)right);
    }
    const bench_contents expected = {.element = task->element,
                                     .pattern = pattern,
                                     .length = task->length,
                                     .side = work->side,
                                     .mask = task->operation == OPERATION_FILTER,
                                     .sorted = task->operation == OPERATION_SORT};
    work->outcome.length = skl_vector_length(work->out);
    return bench_verify(work->context, work->out, &expected);
}

/* ---- Peers ------------------------------------------------------------------------------ */

/* Compares a few evenly spaced windows with Skelter's result, which has been checked in full. */
static bool check_peer(const workload *work, const array_peer *peer)
{
    enum { WINDOWS = 9, WINDOW = 1024 };
    const bench_side *side = &peer->side;
    if (side->prepare && !side->prepare(side->state))
        return false;
    if (!side->run(side->state))
        return false;

    /* A peer may add in any order, and then its sums round. */
    if (yields_scalar(&work->task))
        return bench_check(fabsf(peer->outcome->scalar - work->outcome.scalar) < 0.1F,
                           "%s gave %.9g, not %.9g", side->name, (double)peer->outcome->scalar,
                           (double)work->outcome.scalar);

    uint64_t length = work->outcome.length, count = length < WINDOW ? length : WINDOW;
    if (!bench_check(peer->outcome->length == length, "%s gave %" PRIu64 " elements, not %" PRIu64,
                     side->name, peer->outcome->length, length))
        return false;
    for (uint64_t window = 0; window < WINDOWS && count > 0; window++) {
        uint64_t first = (length - count) * window / (WINDOWS - 1), ours[WINDOW], theirs[WINDOW];
        if (!bench_ok(skl_vector_read(work->out, first, count, ours)) ||
            !peer->read(side->state, first, count, theirs) ||
            !bench_check(memcmp(ours, theirs, count * element_size(work->task.element)) == 0,
                         "%s is wrong in the window at %" PRIu64, side->name, first))
            return false;
    }
    return true;
}

/* A peer that fails has been reported; the others can still be timed. */
static void add_peers(const workload *work, bench_row *row)
{
    array_peer peers[2] = {0};
    bool opened[2] = {false, false};
#ifdef WITH_CUDA
    const char *name = NULL;
    opened[0] = bench_on_nvidia(work->context) &&
                bench_ok(skl_device_property(work->context, 0, "name", &name)) &&
                cuda_array_peer(name, &work->task, &peers[0]);
#endif
#ifdef WITH_BOOST_COMPUTE
    opened[1] =
        bench_wants_peer("boost") && boost_array_peer(work->context, &work->task, &peers[1]);
#endif
    for (int peer = 0; peer < 2; peer++)
        if (opened[peer] && peers[peer].side.run && check_peer(work, &peers[peer]))
            row->sides[row->side_count++] = peers[peer].side;
}

/* ---- Cases ------------------------------------------------------------------------------ */

static bool run_task(const bench_job *job, array_task task, const char *source, int result)
{
    workload work = {.task = task, .context = job->context};
    work.side = (uint64_t)llround(cbrt((double)job->size));
    work.task.length =
        task.operation == OPERATION_STENCIL ? work.side * work.side * work.side : job->size;
    if (!set_up(&work, source) || !run_skelter(&work) || !check_skelter(&work, result))
        return false;
    bench_note_memory();

    uint64_t moved = work.task.length * (work.y ? 2 : 1) + work.outcome.length;
    bench_row row = {.bytes = (double)(moved * element_size(task.element)), .side_count = 1};
    row.sides[0] = (bench_side){"skelter", run_skelter,
                                task.operation == OPERATION_FILTER ? drop_output : NULL, &work};
    if (skl_device_count(job->context) == 1 && task.operation != OPERATION_STENCIL)
        add_peers(&work, &row);

    /* A race may show only once in many runs, so the last result is checked as well. */
    return bench_compare(&row) && check_skelter(&work, result);
}

static bool run_map(const bench_job *job)
{
    return run_task(job, (array_task){OPERATION_MAP, ELEMENT_FLOAT, .x = PATTERN_X},
                    "float affine(float x, float a) { return a * x + 1; }", PATTERN_2X_PLUS_ONE);
}

static bool run_saxpy(const bench_job *job)
{
    return run_task(job, (array_task){OPERATION_AXPY, ELEMENT_FLOAT, PATTERN_X, .y = PATTERN_Y},
                    "float saxpy(float x, float y, float a) { return a * x + y; }",
                    PATTERN_2X_PLUS_Y);
}

static bool run_daxpy(const bench_job *job)
{
    return run_task(job, (array_task){OPERATION_AXPY, ELEMENT_DOUBLE, PATTERN_X, .y = PATTERN_Y},
                    "double daxpy(double x, double y, double a) { return a * x + y; }",
                    PATTERN_2X_PLUS_Y);
}

static bool run_reduce(const bench_job *job)
{
    return run_task(job, (array_task){OPERATION_REDUCE, ELEMENT_FLOAT, .x = PATTERN_STEPS}, NULL,
                    PATTERN_SUM_OF_STEPS);
}

static bool run_dot(const bench_job *job)
{
    return run_task(
        job, (array_task){OPERATION_DOT, ELEMENT_FLOAT, PATTERN_COFACTOR, .y = PATTERN_FACTOR},
        "float mult(float x, float y) { return x * y; }", PATTERN_SUM_OF_STEPS);
}

static bool run_scan_uint(const bench_job *job)
{
    return run_task(job, (array_task){OPERATION_SCAN, ELEMENT_UINT, .x = PATTERN_STEPS}, NULL,
                    PATTERN_SUM_OF_STEPS);
}

static bool run_scan_float(const bench_job *job)
{
    return run_task(job, (array_task){OPERATION_SCAN, ELEMENT_FLOAT, .x = PATTERN_STEPS}, NULL,
                    PATTERN_SUM_OF_STEPS);
}

static bool run_filter(const bench_job *job)
{
    return run_task(job, (array_task){OPERATION_FILTER, ELEMENT_UINT, .x = PATTERN_BITS},
                    "int odd(uint x) { return x & 1; }", PATTERN_BITS);
}

static bool run_sort(const bench_job *job)
{
    return run_task(job, (array_task){OPERATION_SORT, ELEMENT_UINT, .x = PATTERN_BITS},
                    "uint itself(uint x) { return x; }", PATTERN_BITS);
}

bool bench_run_stencil(const bench_job *job)
{
    return run_task(job, (array_task){OPERATION_STENCIL, ELEMENT_FLOAT, .x = PATTERN_X},
                    "float laplacian(skl_window w) {\n"
                    "    return skl_at(w, -1, 0, 0) + skl_at(w, 1, 0, 0) + skl_at(w, 0, -1, 0) +\n"
                    "           skl_at(w, 0, 1, 0) + skl_at(w, 0, 0, -1) + skl_at(w, 0, 0, 1) -\n"
                    "           6 * skl_at(w, 0, 0, 0);\n"
                    "}",
                    PATTERN_LAPLACIAN);
}

const bench_case bench_array_cases[] = {
    {"map", "a x + 1 on floats, against Thrust", 1 << 28, ON_ALL_DEVICES, run_map},
    {"saxpy", "a zip of floats, against Thrust", 1 << 28, ON_ALL_DEVICES, run_saxpy},
    {"daxpy", "a zip of doubles, against Thrust", 1 << 28, ON_ALL_DEVICES, run_daxpy},
    {"reduce", "the sum of floats, against CUB", 1 << 28, ON_ALL_DEVICES, run_reduce},
    {"dot", "a reduce of a zip view, against Thrust", 1 << 28, ON_ALL_DEVICES, run_dot},
    {"scan-uint", "exclusive sums of integers, against CUB", 1 << 28, ON_ALL_DEVICES,
     run_scan_uint},
    {"scan-float", "exclusive sums of floats, against CUB", 1 << 28, ON_ALL_DEVICES,
     run_scan_float},
    {"filter", "keeps a random half, against CUB", 1 << 28, ON_ALL_DEVICES, run_filter},
    {"sort", "32-bit keys, against CUB", 1 << 28, ON_ALL_DEVICES, run_sort},
    {"stencil", "7 points on the nearest cube of floats", 1 << 27, ON_ALL_DEVICES,
     bench_run_stencil},
    {0},
};
