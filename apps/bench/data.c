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
} toolkit;

/* One for each local device, for the length of a case. */
static toolkit *toolkits;

static void forget_toolkits(void *unused)
{
    (void)unused;
    toolkits = NULL;
}

static bool open_toolkit(const skl_context *context, int device, toolkit *tools)
{
    cl_program program = NULL;
    BENCH_SKL(skl_cl_get_device(context, device, &tools->device));
    return bench_cl_program(&tools->device, (const char *[]){patterns_cl, data_cl, NULL},
                            &program) &&
           bench_cl_kernel(program, "generate", &tools->generate) &&
           bench_cl_kernel(program, "summarise", &tools->summarise) &&
           bench_cl_kernel(program, "copy", &tools->copy) &&
           bench_cl_buffer(&tools->device, RUNS * sizeof(summary), &tools->summaries);
}

static bool open_toolkits(const skl_context *context)
{
    if (toolkits)
        return true;
    int count = skl_local_device_count(context);
    toolkit *opened = bench_allocate((size_t)count * sizeof *opened);
    BENCH_TRY(opened && bench_defer(forget_toolkits, NULL));
    for (int device = 0; device < count; device++)
        BENCH_TRY(open_toolkit(context, device, &opened[device]));
    toolkits = opened;
    return true;
}

static bool acquire(skl_context *context, skl_vector *vector, skl_access access,
                    skl_cl_part **parts)
{
    BENCH_TRY(open_toolkits(context));
    *parts = bench_allocate((size_t)skl_local_device_count(context) * sizeof **parts);
    BENCH_TRY(*parts);
    return skl_cl_acquire(vector, access, *parts) == SKL_OK ||
           bench_fail("%s", skl_error_message());
}

/* ---- Making ----------------------------------------------------------------------------- */

static bool generate_part(const toolkit *tools, int element, int pattern, const skl_cl_part *part)
{
    if (part->count == 0)
        return true;
    const bench_cl_argument arguments[] = {
        {sizeof element, &element},           {sizeof pattern, &pattern},
        {sizeof part->first, &part->first},   {sizeof part->count, &part->count},
        {sizeof part->offset, &part->offset}, {sizeof(cl_mem), &part->buffer},
    };
    BENCH_TRY(bench_cl_arguments(tools->generate, 6, arguments));
    BENCH_TRY(bench_cl_launch(&tools->device, tools->generate, part->count, GROUP));
    BENCH_CL(clFinish(tools->device.queue));
    return true;
}

bool bench_generate(skl_context *context, int element, int pattern, skl_vector *vector)
{
    skl_cl_part *parts = NULL;
    BENCH_TRY(acquire(context, vector, SKL_WRITE, &parts));
    for (int device = 0; device < skl_local_device_count(context); device++)
        BENCH_TRY(generate_part(&toolkits[device], element, pattern, &parts[device]));
    return bench_succeeded(skl_vector_release(vector));
}

bool bench_generate_buffer(skl_context *context, int element, int pattern, uint64_t count,
                           cl_mem buffer)
{
    const skl_cl_part whole = {.buffer = buffer, .count = count};
    return open_toolkits(context) && generate_part(toolkits, element, pattern, &whole);
}

/* ---- Checking --------------------------------------------------------------------------- */

static summary join_all(summary total, const summary *summaries, int count)
{
    for (int place = 0; place < count; place++)
        total = summary_join(total, summaries[place]);
    return total;
}

/* Adds the part's buffer to total, or the pattern if there is one. */
static bool summarise(const toolkit *tools, const bench_contents *contents, const skl_cl_part *part,
                      summary *total)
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
        {sizeof(cl_mem), &tools->summaries},
    };
    BENCH_TRY(bench_cl_arguments(tools->summarise, 8, arguments));
    BENCH_TRY(bench_cl_launch(&tools->device, tools->summarise, RUNS, GROUP));
    BENCH_CL(clEnqueueReadBuffer(tools->device.queue, tools->summaries, CL_TRUE, 0, sizeof runs,
                                 runs, 0, NULL, NULL));
    *total = join_all(*total, runs, RUNS);
    return true;
}

static bool summarise_vector(skl_context *context, skl_vector *vector, int element, summary *total)
{
    const bench_contents stored = {.element = element, .pattern = PATTERN_NONE};
    summary mine = nothing;
    skl_cl_part *parts = NULL;
    BENCH_TRY(acquire(context, vector, SKL_READ, &parts));
    for (int device = 0; device < skl_local_device_count(context); device++)
        BENCH_TRY(summarise(&toolkits[device], &stored, &parts[device], &mine));
    BENCH_SKL(skl_vector_release(vector));

    int ranks = job_size();
    summary *all = bench_allocate((size_t)ranks * sizeof *all);
    BENCH_TRY(all);
    BENCH_MPI(MPI_Allgather(&mine, sizeof mine, MPI_BYTE, all, sizeof mine, MPI_BYTE, job_ranks()));
    *total = join_all(nothing, all, ranks);
    return true;
}

bool bench_verify(skl_context *context, skl_vector *vector, const bench_contents *expected)
{
    summary found = nothing, right = nothing;
    BENCH_SKL(skl_wait(context));
    BENCH_TRY(summarise_vector(context, vector, expected->element, &found));
    const skl_cl_part unread = {.buffer = toolkits->summaries, .count = expected->length};
    BENCH_TRY(summarise(toolkits, expected, &unread, &right));

    BENCH_TRY(bench_check(found.count == right.count,
                          "the result has %" PRIu64 " elements, not %" PRIu64, found.count,
                          right.count));
    BENCH_TRY(bench_check(found.unordered == right.unordered, "the result has wrong elements"));
    return bench_check(expected->sorted ? found.descents == 0 : found.ordered == right.ordered,
                       "the result has the right elements in a wrong order");
}

/* ---- Copying ---------------------------------------------------------------------------- */

typedef struct {
    cl_mem from, to;
    size_t bytes, group; /* a group of 0 leaves the copy to the driver */
} copy;

static bool run_copy(void *state)
{
    const copy *work = state;
    const skl_cl_device *device = &toolkits->device;
    if (work->group == 0)
        BENCH_CL(clEnqueueCopyBuffer(device->queue, work->from, work->to, 0, 0, work->bytes, 0,
                                     NULL, NULL));
    else
        BENCH_TRY(bench_cl_launch(device, toolkits->copy, work->bytes / 16, work->group));
    BENCH_CL(clFinish(device->queue));
    return true;
}

bool bench_copy_rate(skl_context *context, double *rate)
{
    uint64_t allocation = 0, group = 0;
    BENCH_SKL(skl_device_limit(context, "allocation", &allocation));
    BENCH_SKL(skl_device_limit(context, "work_group", &group));

    /* Far more than the caches hold. */
    copy work = {.bytes = (size_t)1 << (bench_on_gpu(context) ? 30 : 28)};
    while (work.bytes > allocation / 2)
        work.bytes /= 2;
    BENCH_TRY(open_toolkits(context));
    BENCH_TRY(bench_cl_buffer(&toolkits->device, work.bytes, &work.from));
    BENCH_TRY(bench_cl_buffer(&toolkits->device, work.bytes, &work.to));
    BENCH_TRY(
        bench_generate_buffer(context, ELEMENT_UINT, PATTERN_BITS, work.bytes / 4, work.from));
    const bench_cl_argument arguments[] = {{sizeof(cl_mem), &work.from},
                                           {sizeof(cl_mem), &work.to}};
    BENCH_TRY(bench_cl_arguments(toolkits->copy, 2, arguments));

    const bench_side side = {.run = run_copy, .state = &work};
    double by_driver = 0, by_kernel = 0;
    BENCH_TRY(bench_best_seconds(&side, &by_driver));
    work.group = group >= 256 ? 256 : 1;
    BENCH_TRY(bench_best_seconds(&side, &by_kernel));
    *rate = 2 * (double)work.bytes / (by_kernel < by_driver ? by_kernel : by_driver);
    return true;
}
