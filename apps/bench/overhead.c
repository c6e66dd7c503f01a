/* What the host pays: for one small map, and for a function's first use. */
#include "data.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    skl_context *context;
    skl_vector *x, *out;
} operands;

static bool create_operands(skl_context *context, uint64_t length, operands *made)
{
    made->context = context;
    return bench_ok(skl_vector_create(context, "uint", length, &made->x)) &&
           bench_ok(skl_vector_create(context, "uint", length, &made->out));
}

/* ---- Launching -------------------------------------------------------------------------- */

/* Few enough for a driver's queue to take them without blocking. */
enum { CALLS = 100 };

typedef struct {
    operands on;
    skl_function *increase;
    skl_cl_device device;
    cl_kernel kernel;
    size_t global, group;
} launches;

static bool drain(void *state)
{
    const launches *work = state;
    return bench_ok(skl_wait(work->on.context)) && BENCH_CL_OK(clFinish(work->device.queue));
}

static bool enqueue_maps(void *state)
{
    const launches *work = state;
    for (int call = 0; call < CALLS; call++)
        if (!bench_ok(skl_map(work->increase, work->on.x, SKL_ARGS(skl_uint(1)), work->on.out)))
            return false;
    return true;
}

/* The arguments are set once, beforehand. */
static bool enqueue_kernels(void *state)
{
    const launches *work = state;
    for (int call = 0; call < CALLS; call++)
        if (!BENCH_CL_OK(clEnqueueNDRangeKernel(work->device.queue, work->kernel, 1, NULL,
                                                &work->global, &work->group, 0, NULL, NULL)))
            return false;
    return true;
}

static bool open_bare_kernel(launches *work, uint64_t length)
{
    const char *sources[] = {
        "__kernel void increase(__global const uint *x, ulong length, __global uint *out) {\n"
        "    if (get_global_id(0) < length) out[get_global_id(0)] = x[get_global_id(0)] + 1;\n"
        "}",
        NULL};
    cl_program program = NULL;
    cl_mem x = NULL, out = NULL;
    if (!bench_cl_program(&work->device, sources, &program) ||
        !bench_cl_kernel(program, "increase", &work->kernel) ||
        !bench_cl_buffer(&work->device, length * sizeof(cl_uint), &x) ||
        !bench_cl_buffer(&work->device, length * sizeof(cl_uint), &out) ||
        !bench_generate_buffer(work->on.context, ELEMENT_UINT, PATTERN_BITS, length, x))
        return false;
    work->group = 64;
    work->global = (length + work->group - 1) / work->group * work->group;
    const bench_cl_argument arguments[] = {
        {sizeof(cl_mem), &x}, {sizeof length, &length}, {sizeof(cl_mem), &out}};
    return bench_cl_arguments(work->kernel, 3, arguments);
}

static bool run_launch(const bench_job *job)
{
    launches work;
    const bench_contents expected = {ELEMENT_UINT, PATTERN_BITS_PLUS_ONE, .length = job->size};
    if (!bench_ok(skl_cl_get_device(job->context, 0, &work.device)) ||
        !bench_ok(skl_function_create(
            job->context, "uint increase(uint x, uint by) { return x + by; }", &work.increase)) ||
        !create_operands(job->context, job->size, &work.on) ||
        !bench_generate(job->context, ELEMENT_UINT, PATTERN_BITS, work.on.x) ||
        !enqueue_maps(&work) || !bench_verify(job->context, work.on.out, &expected))
        return false;
    bench_note_memory();

    bench_row row = {.calls = CALLS, .side_count = 1};
    row.sides[0] = (bench_side){"skelter", enqueue_maps, drain, &work};
    if (bench_wants_peer("opencl") && open_bare_kernel(&work, job->size))
        row.sides[row.side_count++] = (bench_side){"opencl", enqueue_kernels, drain, &work};
    return bench_compare(&row) && drain(&work);
}

/* ---- Building --------------------------------------------------------------------------- */

/* Two contexts share a new cache folder. One builds functions that no driver has seen, because each
 * adds a new constant; the other then finds each on the disk, as the next run of a program would.
 */
typedef struct {
    operands cached, uncached;
    uint32_t built, loaded; /* the next constant for each side */
} builds;

static bool add_constant(const operands *on, uint32_t constant, bool from_source)
{
    char source[128];
    (void)snprintf(source, sizeof source, "uint add(uint x) { return x + %uu; }", constant);
    uint64_t before = 0, after = 0;
    skl_function *add = NULL;
    if (!bench_ok(skl_counter(on->context, "kernel_builds", &before)) ||
        !bench_ok(skl_function_create(on->context, source, &add)) ||
        !bench_ok(skl_map(add, on->x, NULL, on->out)))
        return false;
    uint32_t result = 0;
    if (!bench_ok(skl_vector_read(on->out, 0, 1, &result)) ||
        !bench_ok(skl_counter(on->context, "kernel_builds", &after)))
        return false;
    if (result != constant)
        return bench_fail("the result is %u, not %u", result, constant);
    return (after > before) == from_source ||
           bench_fail("the function came from %s", from_source ? "a cache" : "its source");
}

static bool build(void *state)
{
    builds *work = state;
    return add_constant(&work->uncached, work->built++, true);
}

static bool load(void *state)
{
    builds *work = state;
    return add_constant(&work->cached, work->loaded++, false);
}

static bool ensure_built(void *state)
{
    const builds *work = state;
    return work->built != work->loaded || build(state);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void *path)
{
    if (nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0)
        bench_fail("cannot remove %s: %s", (const char *)path, strerror(errno));
}

static void finalize(void *context)
{
    (void)bench_ok(skl_finalize(context));
}

static bool open_context(const char *folder, uint64_t length, operands *on)
{
    char options[PATH_MAX + 64];
    (void)snprintf(options, sizeof options, "errors=return cache_dir=%s", folder);
    skl_context *context = NULL;
    return bench_ok(skl_init(MPI_COMM_WORLD, options, &context)) &&
           bench_defer(finalize, context) && create_operands(context, length, on);
}

static bool run_build(const bench_job *job)
{
    const char *parent = getenv("TMPDIR");
    char *folder = bench_allocate(PATH_MAX);
    if (!folder)
        return false;
    (void)snprintf(folder, PATH_MAX, "%s/skelter-bench-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(folder))
        return bench_fail("cannot create %s: %s", folder, strerror(errno));
    if (!bench_defer(remove_folder, folder))
        return false;

    builds work;
    work.built = work.loaded = random_bits((uint64_t)time(NULL) << 22 ^ (uint64_t)getpid(), 0);
    if (!open_context(folder, job->size, &work.cached) ||
        !open_context(folder, job->size, &work.uncached))
        return false;
    bench_note_memory();
    const bench_row row = {
        .costly = true,
        .side_count = 2,
        .sides = {{"skelter", load, ensure_built, &work}, {"uncached", build, NULL, &work}}};
    return bench_compare(&row);
}

const bench_case bench_overhead_cases[] = {
    {"launch", "the host's time for a map, against a bare OpenCL launch", 1 << 10, ON_ONE_DEVICE,
     run_launch},
    {"build", "creating a function and using it once, cached against uncached", 1 << 10,
     ON_ONE_DEVICE, run_build},
    {0},
};
