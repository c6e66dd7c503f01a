#include "data.h"

#include <inttypes.h>

#include "bench/data.cl.h"
#include "bench/patterns.cl.h"
#include "common/job.h"

/* The number of runs is no power of two, so that they do not all start in one memory bank. */
enum { GROUP = 64, RUNS = GROUP * 1021 };

static const summary nothing = {.scale = 1};

typedef struct {
    skl_cl_device device;
    cl_kernel generate, summarise, copy;
    cl_mem summaries;
} device_kernels;

/* One for each local device, for the length of a case. */
static device_kernels *kernels_by_device;

static void forget_kernels(void *unused)
{
    (void)unused;
    kernels_by_device = NULL;
}

static bool build_kernels(const skl_context *context, int device, device_kernels *kernels)
{
    cl_program program = NULL;
    return bench_ok(skl_cl_get_device(context, device, &kernels->device)) &&
           bench_cl_program(&kernels->device, (const char *[]){patterns_cl, data_cl, NULL},
                            &program) &&
           bench_cl_kernel(program, "generate", &kernels->generate) &&
           bench_cl_kernel(program, "summarise", &kernels->summarise) &&
           bench_cl_kernel(program, "copy", &kernels->copy) &&
           bench_cl_buffer(&kernels->device, RUNS * sizeof(summary), &kernels->summaries);
}

static bool ensure_kernels(const skl_context *context)
{
    if (kernels_by_device)
        return true;
    int count = skl_local_device_count(context);
    device_kernels *opened = bench_allocate((size_t)count * sizeof *opened);
    if (!opened || !bench_defer(forget_kernels, NULL))
        return false;
    for (int device = 0; device < count; device++)
        if (!build_kernels(context, device, &opened[device]))
            return false;
    kernels_by_device = opened;
    return true;
}

static bool acquire(skl_context *context, skl_vector *vector, skl_access access,
                    skl_cl_part **parts)
{
    if (!ensure_kernels(context))
        return false;
    *parts = bench_allocate((size_t)skl_local_device_count(context) * sizeof **parts);
    if (!*parts)
        return false;
    return skl_cl_acquire(vector, access, *parts) == SKL_OK ||
           bench_fail("%s", skl_error_message());
}

/* ---- Making ----------------------------------------------------------------------------- */

static bool generate_part(const device_kernels *kernels, int element, int pattern,
                          const skl_cl_part *part)
{
    if (part->count == 0)
        return true;
    const bench_cl_argument arguments[] = {
        {sizeof element, &element},           {sizeof pattern, &pattern},
        {sizeof part->first, &part->first},   {sizeof part->count, &part->count},
        {sizeof part->offset, &part->offset}, {sizeof(cl_mem), &part->buffer},
    };
    return bench_cl_arguments(kernels->generate, 6, arguments) &&
           bench_cl_launch(&kernels->device, kernels->generate, part->count, GROUP) &&
           BENCH_CL_OK(clFinish(kernels->device.queue));
}

bool bench_generate(skl_context *context, int element, int pattern, skl_vector *vector)
{
    skl_cl_part *parts = NULL;
    if (!acquire(context, vector, SKL_WRITE, &parts))
        return false;
    for (int device = 0; device < skl_local_device_count(context); device++)
        if (!generate_part(&kernels_by_device[device], element, pattern, &parts[device]))
            return false;
    return bench_ok(skl_vector_release(vector));
}

bool bench_generate_buffer(skl_context *context, int element, int pattern, uint64_t count,
                           cl_mem buffer)
{
    const skl_cl_part whole = {.buffer = buffer, .count = count};
    return ensure_kernels(context) && generate_part(kernels_by_device, element, pattern, &whole);
}

/* ---- Checking --------------------------------------------------------------------------- */

static summary join_all(summary total, const summary *summaries, int count)
{
    for (int place = 0; place < count; place++)
        total = summary_join(total, summaries[place]);
    return total;
}

/* Adds the part's buffer to total, or the pattern if there is one. */
static bool summarise(const device_kernels *kernels, const bench_contents *contents,
                      const skl_cl_part *part, summary *total)
{
    static summary runs[RUNS];
    if (part->count == 0)
        return true;
    const bench_cl_argument arguments[] = {
        {sizeof contents->element, &contents->element},
        {sizeof contents->pattern, &contents->pattern},
        {sizeof contents->side, &contents->side},
        {sizeof contents->mask, &contents->mask},
        {sizeof part->count, &part->count},
        {sizeof part->offset, &part->offset},
        {sizeof(cl_mem), &part->buffer},
        {sizeof(cl_mem), &kernels->summaries},
    };
    if (!bench_cl_arguments(kernels->summarise, 8, arguments) ||
        !bench_cl_launch(&kernels->device, kernels->summarise, RUNS, GROUP) ||
        !BENCH_CL_OK(clEnqueueReadBuffer(kernels->device.queue, kernels->summaries, CL_TRUE, 0,
                                         sizeof runs, runs, 0, NULL, NULL)))
        return false;
    *total = join_all(*total, runs, RUNS);
    return true;
}

static bool summarise_vector(skl_context *context, skl_vector *vector, int element, summary *total)
{
    const bench_contents stored = {.element = element, .pattern = PATTERN_NONE};
    summary mine = nothing;
    skl_cl_part *parts = NULL;
    if (!acquire(context, vector, SKL_READ, &parts))
        return false;
    for (int device = 0; device < skl_local_device_count(context); device++)
        if (!summarise(&kernels_by_device[device], &stored, &parts[device], &mine))
            return false;
    if (!bench_ok(skl_vector_release(vector)))
        return false;

    int ranks = job_size();
    summary *all = bench_allocate((size_t)ranks * sizeof *all);
    if (!all || !BENCH_MPI_OK(MPI_Allgather(&mine, sizeof mine, MPI_BYTE, all, sizeof mine,
                                            MPI_BYTE, job_ranks())))
        return false;
    *total = join_all(nothing, all, ranks);
    return true;
}

bool bench_verify(skl_context *context, skl_vector *vector, const bench_contents *expected)
{
    summary found = nothing, right = nothing;
    if (!bench_ok(skl_wait(context)) ||
        !summarise_vector(context, vector, expected->element, &found))
        return false;
    /* The pattern is computed and no buffer is read, so any buffer will do as the argument. */
    const skl_cl_part unread = {.buffer = kernels_by_device->summaries, .count = expected->length};
    if (!summarise(kernels_by_device, expected, &unread, &right))
        return false;

    return bench_check(found.count == right.count,
                       "the result has %" PRIu64 " elements, not %" PRIu64, found.count,
                       right.count) &&
           bench_check(found.unordered == right.unordered, "the result has wrong elements") &&
           bench_check(expected->sorted ? found.descents == 0 : found.ordered == right.ordered,
                       "the result has the right elements in a wrong order");
}

/* ---- Copying ---------------------------------------------------------------------------- */

typedef struct {
    cl_mem from, to;
    size_t bytes, group; /* a group of 0 leaves the copy to the driver */
} copy;

static bool enqueue_copy(const copy *work)
{
    const skl_cl_device *device = &kernels_by_device->device;
    if (work->group > 0)
        return bench_cl_launch(device, kernels_by_device->copy, work->bytes / sizeof(cl_uint4),
                               work->group);
    return BENCH_CL_OK(
        clEnqueueCopyBuffer(device->queue, work->from, work->to, 0, 0, work->bytes, 0, NULL, NULL));
}

static bool run_copy(void *state)
{
    return enqueue_copy(state) && BENCH_CL_OK(clFinish(kernels_by_device->device.queue));
}

bool bench_copy_rate(skl_context *context, double *rate)
{
    uint64_t allocation = 0, group = 0;
    if (!bench_ok(skl_device_limit(context, "allocation", &allocation)) ||
        !bench_ok(skl_device_limit(context, "work_group", &group)))
        return false;

    /* Far more than the caches hold. */
    copy work = {.bytes = (size_t)1 << (bench_on_gpu(context) ? 30 : 28)};
    while (work.bytes > allocation / 2)
        work.bytes /= 2;
    if (!ensure_kernels(context) ||
        !bench_cl_buffer(&kernels_by_device->device, work.bytes, &work.from) ||
        !bench_cl_buffer(&kernels_by_device->device, work.bytes, &work.to) ||
        !bench_generate_buffer(context, ELEMENT_UINT, PATTERN_BITS, work.bytes / 4, work.from))
        return false;
    const bench_cl_argument arguments[] = {{sizeof(cl_mem), &work.from},
                                           {sizeof(cl_mem), &work.to}};
    if (!bench_cl_arguments(kernels_by_device->copy, 2, arguments))
        return false;

    const bench_side side = {.run = run_copy, .state = &work};
    double by_driver = 0, by_kernel = 0;
    if (!bench_best_seconds(&side, &by_driver))
        return false;
    work.group = group >= 256 ? 256 : 1;
    if (!bench_best_seconds(&side, &by_kernel))
        return false;
    *rate = 2 * (double)work.bytes / (by_kernel < by_driver ? by_kernel : by_driver);
    return true;
}
