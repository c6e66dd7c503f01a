/* Every device's partial copy is summed, and the sum goes back to every device: the exchange of
 * one OSEM subset. The peer downloads to pinned memory, calls MPI_Allreduce and uploads. */
#include "opencl.h"

#include <limits.h>

typedef struct {
    skl_context *context;
    uint64_t length;
    bool by_blocks; /* it asks for blocks first, as OSEM does to update them */
    skl_function *add, *contribute;
    skl_vector *sums;
    skl_cl_part *parts;
    skl_cl_device device;
    cl_mem buffer; /* the peer's */
    float *host;
} merges;

/* Small whole numbers, whose sums are exact in any order. */
static const char contribute_source[] =
    "__kernel void contribute(__global float *sums, ulong length, float weight) {\n"
    "    uint place = get_global_id(0);\n"
    "    if (get_global_id(0) < length)\n"
    "        sums[get_global_id(0)] += weight * (place * 2654435761u >> 22);\n"
    "}";

static float share(uint64_t place)
{
    return (float)((uint32_t)place * 2654435761U >> 22);
}

static float own_weight(const merges *work)
{
    return (float)(skl_rank(work->context) % 4 + 1);
}

static bool accumulate(void *state)
{
    const merges *work = state;
    const float zero = 0;
    const size_t group = 64, global = (work->length + group - 1) / group * group;
    return bench_ok(skl_vector_fill(work->sums, &zero, sizeof zero)) &&
           bench_ok(skl_vector_accumulate(work->sums, work->add)) &&
           bench_ok(skl_launch_range(work->contribute, 1, &global, &group,
                                     SKL_ARGS(skl_whole(work->sums), skl_uint(work->length),
                                              skl_real(own_weight(work))))) &&
           bench_ok(skl_wait(work->context));
}

static bool merge(void *state)
{
    const merges *work = state;
    if (work->by_blocks && !bench_ok(skl_vector_distribute(work->sums, SKL_BLOCK)))
        return false;
    if (!bench_ok(skl_vector_distribute(work->sums, SKL_COPY)))
        return false;

    /* Copies are lazy: only asking for the buffers makes sure that the sum is on the devices. */
    return bench_ok(skl_cl_acquire(work->sums, SKL_READ, work->parts)) &&
           bench_ok(skl_vector_release(work->sums)) && bench_ok(skl_wait(work->context));
}

static bool upload(const merges *work)
{
    return BENCH_CL_OK(clEnqueueWriteBuffer(work->device.queue, work->buffer, CL_FALSE, 0,
                                            work->length * sizeof(float), work->host, 0, NULL,
                                            NULL)) &&
           BENCH_CL_OK(clFinish(work->device.queue));
}

static bool download(const merges *work, cl_mem buffer, uint64_t offset)
{
    return BENCH_CL_OK(clEnqueueReadBuffer(work->device.queue, buffer, CL_TRUE,
                                           offset * sizeof(float), work->length * sizeof(float),
                                           work->host, 0, NULL, NULL));
}

static bool accumulate_plainly(void *state)
{
    const merges *work = state;
    const float weight = own_weight(work);
    for (uint64_t place = 0; place < work->length; place++)
        work->host[place] = weight * share(place);
    return upload(work);
}

static bool merge_plainly(void *state)
{
    const merges *work = state;
    return download(work, work->buffer, 0) &&
           BENCH_MPI_OK(MPI_Allreduce(MPI_IN_PLACE, work->host, (int)work->length, MPI_FLOAT,
                                      MPI_SUM, MPI_COMM_WORLD)) &&
           upload(work);
}

/* Looks at the copy on each rank's first device. */
static bool check_copy(const merges *work, const char *name, cl_mem buffer, uint64_t offset)
{
    float mine = own_weight(work) * (float)skl_local_device_count(work->context), weight = 0;
    if (!BENCH_MPI_OK(MPI_Allreduce(&mine, &weight, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD)) ||
        !download(work, buffer, offset))
        return false;
    uint64_t wrong = 0;
    for (uint64_t place = 0; place < work->length; place++)
        wrong += work->host[place] != weight * share(place);
    return bench_check(wrong == 0, "%s gave %ju wrong sums", name, (uintmax_t)wrong);
}

static bool check_skelter(merges *work)
{
    return bench_ok(skl_cl_acquire(work->sums, SKL_READ, work->parts)) &&
           check_copy(work, "Skelter", work->parts->buffer, work->parts->offset) &&
           bench_ok(skl_vector_release(work->sums));
}

static bool compare(const bench_job *job, bool by_blocks)
{
    skl_context *context = job->context;
    merges work = {.context = context, .length = job->size, .by_blocks = by_blocks};
    const size_t bytes = job->size * sizeof(float);
    work.parts = bench_allocate((size_t)skl_local_device_count(context) * sizeof *work.parts);
    if (!work.parts || !bench_ok(skl_cl_get_device(context, 0, &work.device)) ||
        !bench_ok(skl_operator_create(context, "float sum(float x, float y) { return x + y; }", "0",
                                      &work.add)) ||
        !bench_ok(skl_function_create(context, contribute_source, &work.contribute)) ||
        !bench_ok(skl_vector_create(context, "float", job->size, &work.sums)) ||
        !accumulate(&work) || !merge(&work))
        return false;
    bench_note_memory();
    void *pinned = NULL;
    if (!bench_cl_pinned(&work.device, bytes, &pinned))
        return false;
    work.host = pinned;
    if (!check_skelter(&work))
        return false;

    bench_row row = {.side_count = 1, .sides = {{"skelter", merge, accumulate, &work}}};
    if (bench_wants_peer("mpi") && skl_device_count(context) == job->ranks &&
        job->size <= INT_MAX) {
        if (!bench_cl_buffer(&work.device, bytes, &work.buffer) || !accumulate_plainly(&work) ||
            !merge_plainly(&work) || !check_copy(&work, "MPI", work.buffer, 0))
            return false;
        row.sides[row.side_count++] = (bench_side){"mpi", merge_plainly, accumulate_plainly, &work};
    }
    return bench_compare(&row) && check_skelter(&work);
}

static bool run_merge(const bench_job *job)
{
    return compare(job, true);
}

static bool run_allreduce(const bench_job *job)
{
    return compare(job, false);
}

const bench_case bench_merge_cases[] = {
    {"merge", "floats summed over all devices and copied back, against MPI_Allreduce",
     150UL * 150 * 280, ON_ALL_DEVICES, run_merge},
    {"allreduce", "the same in one call, from SKL_REDUCE to SKL_COPY", 150UL * 150 * 280,
     ON_ALL_DEVICES, run_allreduce},
    {0},
};
