/* Uploads and downloads, against one plain OpenCL call on pinned or on pageable memory. */
#include "data.h"

typedef struct {
    skl_context *context;
    skl_vector *vector;
    size_t bytes;
    skl_cl_device device;
    cl_mem buffer; /* the peer's */
    void *host;
} transfers;

static bool use_on_device(const transfers *work, skl_access access)
{
    skl_cl_part part;
    return bench_ok(skl_cl_acquire(work->vector, access, &part)) &&
           bench_ok(skl_vector_release(work->vector)) && bench_ok(skl_wait(work->context));
}

static bool use_on_host(const transfers *work, skl_access access)
{
    skl_part part;
    return bench_ok(skl_vector_acquire(work->vector, access, &part)) &&
           bench_ok(skl_vector_release(work->vector));
}

static bool make_device_stale(void *state)
{
    return use_on_host(state, SKL_READ_WRITE);
}

static bool upload(void *state)
{
    return use_on_device(state, SKL_READ);
}

static bool make_host_stale(void *state)
{
    return use_on_device(state, SKL_READ_WRITE);
}

static bool download(void *state)
{
    return use_on_host(state, SKL_READ);
}

static bool upload_plainly(void *state)
{
    const transfers *work = state;
    return BENCH_CL_OK(clEnqueueWriteBuffer(work->device.queue, work->buffer, CL_FALSE, 0,
                                            work->bytes, work->host, 0, NULL, NULL)) &&
           BENCH_CL_OK(clFinish(work->device.queue));
}

static bool download_plainly(void *state)
{
    const transfers *work = state;
    return BENCH_CL_OK(clEnqueueReadBuffer(work->device.queue, work->buffer, CL_TRUE, 0,
                                           work->bytes, work->host, 0, NULL, NULL));
}

/* The device makes the data and checks what the host made of it, so both ways must be right. */
static bool check_round_trip(const transfers *work)
{
    skl_part part;
    if (!bench_generate(work->context, ELEMENT_UINT, PATTERN_BITS, work->vector) ||
        !bench_ok(skl_vector_acquire(work->vector, SKL_READ_WRITE, &part)))
        return false;
    uint32_t *words = part.data;
    for (uint64_t place = 0; place < part.count; place++)
        words[place]++;
    if (!bench_ok(skl_vector_release(work->vector)))
        return false;
    const bench_contents expected = {ELEMENT_UINT, PATTERN_BITS_PLUS_ONE, .length = part.count};
    return bench_verify(work->context, work->vector, &expected);
}

static bool open_peer(transfers *work, bool pinned)
{
    if (!bench_ok(skl_cl_get_device(work->context, 0, &work->device)) ||
        !bench_cl_buffer(&work->device, work->bytes, &work->buffer))
        return false;
    if (!pinned)
        work->host = bench_allocate(work->bytes);
    else if (!bench_cl_pinned(&work->device, work->bytes, &work->host))
        return false;
    if (!work->host)
        return false;
    return bench_generate_buffer(work->context, ELEMENT_UINT, PATTERN_BITS,
                                 work->bytes / sizeof(uint32_t), work->buffer);
}

static bool compare_transfers(const bench_job *job, skl_vector *vector, bool wrapped)
{
    transfers work = {job->context, vector, .bytes = job->size * sizeof(uint32_t)};
    if (!check_round_trip(&work))
        return false;
    bench_note_memory();

    int sides = bench_wants_peer("opencl") && open_peer(&work, !wrapped) ? 2 : 1;
    const char *peer = wrapped ? "opencl-pageable" : "opencl-pinned";
    const bench_row down = {wrapped ? "download-wrapped" : "download", .side_count = sides,
                            .sides = {{"skelter", download, make_host_stale, &work},
                                      {peer, download_plainly, NULL, &work}}};
    const bench_row up = {wrapped ? "upload-wrapped" : "upload", .side_count = sides,
                          .sides = {{"skelter", upload, make_device_stale, &work},
                                    {peer, upload_plainly, NULL, &work}}};
    return bench_compare(&down) && bench_compare(&up);
}

static bool run_own(const bench_job *job)
{
    skl_vector *vector = NULL;
    return bench_ok(skl_vector_create(job->context, "uint", job->size, &vector)) &&
           compare_transfers(job, vector, false);
}

static bool run_wrapped(const bench_job *job)
{
    skl_vector *vector = NULL;
    uint32_t *array = bench_allocate(job->size * sizeof *array);
    if (!array)
        return false;
    return bench_ok(skl_vector_wrap(job->context, "uint", array, job->size, &vector)) &&
           compare_transfers(job, vector, true);
}

const bench_case bench_transfer_cases[] = {
    {"transfer-own", "4-byte words of a vector's own memory, against pinned memory", 1 << 28,
     ON_ONE_DEVICE, run_own},
    {"transfer-wrapped", "4-byte words of a wrapped array, against pageable memory", 1 << 28,
     ON_ONE_DEVICE, run_wrapped},
    {0},
};
