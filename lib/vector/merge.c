#include "vector/merge.h"

#include <stdlib.h>
#include <string.h>

#include "function/kernel.h"
#include "kernels/merge.cl.h"
#include "vector/exchange.h"
#include "vector/redistribute.h"

enum { GPU_GROUP = 256, CPU_SPAN = 16384 };

static const kernel_template merge_kernel = {"merge", {merge_cl}, {"SKL_SPAN"}, false};

typedef struct {
    skl_context *context;
    const skl_function *op;
    storage *copies, *into;
    size_t size;
    bool keeps_old;  /* the old contents are more than the identity */
    uint64_t quota;  /* the elements of each block that travel in a round */
    buffer *scratch; /* for each device: a round's piece from every rank */
    int sibling;     /* the device whose copy is being folded into the first one's */
} merge;

static void write_glue(const void *subject, kernel_parts *parts)
{
    const skl_function *op = subject;
    text_format(&parts->glue, "typedef %s skl_value;\n#define SKL_OP ", op->result.type->name);
    kernel_name_function(parts, op, &parts->glue);
    text_add(&parts->glue, "\n");
}

static uint64_t span_on(const device *on)
{
    return on->gpu_shapes ? 1 : CPU_SPAN;
}

static skl_status start_fold(const merge *job, int local, launch *started)
{
    device *on = &job->context->devices[local];
    return kernel_start(job->context, on,
                        &(kernel_request){&merge_kernel,
                                          {span_on(on)},
                                          function_name(job->op),
                                          job->op->key,
                                          write_glue,
                                          job->op},
                        started);
}

/* `pieces` holds rows of `count` elements, one after the other. */
static skl_status fold(const merge *job, int local, place into, bool keeps_old, buffer pieces,
                       int rows, uint64_t count)
{
    launch run;
    TRY(start_fold(job, local, &run));
    launch_place(&run, into);
    launch_uint(&run, keeps_old);
    launch_buffer(&run, pieces);
    launch_uint(&run, (uint64_t)rows);
    launch_ulong(&run, count);
    size_t group = run.on->gpu_shapes ? least(GPU_GROUP, run.on->limits[LIMIT_WORK_GROUP]) : 1;
    return launch_run(&run, divide_up(count, group * span_on(run.on)), group);
}

/* ---- Within a rank: every copy into the first device's ---- */

static range sibling_chunk(const merge *job, uint64_t round)
{
    return range_step((range){0, job->copies->length},
                      job->quota * (uint64_t)job->context->comm.size, round);
}

static void count_sibling(void *argument, uint64_t round, int *sent, int *received)
{
    const merge *job = argument;
    (void)sent;
    received[job->context->comm.rank] = (int)(range_count(sibling_chunk(job, round)) * job->size);
}

static skl_status pack_sibling(void *argument, uint64_t round, const parcels *sent)
{
    const merge *job = argument;
    return storage_fetch(job->copies, job->sibling, sibling_chunk(job, round), sent->data);
}

static skl_status unpack_sibling(void *argument, uint64_t round, const parcels *received)
{
    const merge *job = argument;
    range chunk = sibling_chunk(job, round);
    TRY(buffer_upload(&job->context->devices[0], job->scratch[0], 0, range_count(chunk) * job->size,
                      received->data));
    return fold(job, 0, storage_place(job->copies, 0, chunk.first), true, job->scratch[0], 1,
                range_count(chunk));
}

/* ---- Between ranks: each block of every rank's copy, to the block's device ---- */

static range block_chunk(const merge *job, int number, uint64_t round)
{
    return range_step(cuts_part(job->into->cuts, number), job->quota, round);
}

/* The first device has its own rank's piece already. */
static size_t travelling_bytes(const merge *job, int from_rank, int number, uint64_t round)
{
    bool stays = job->context->rank_cuts[from_rank] == (uint64_t)number;
    return stays ? 0 : range_count(block_chunk(job, number, round)) * job->size;
}

static void count_blocks(void *argument, uint64_t round, int *sent, int *received)
{
    const merge *job = argument;
    const skl_context *context = job->context;
    for (int rank = 0; rank < context->comm.size; rank++) {
        for (uint64_t number = context->rank_cuts[rank]; number < context->rank_cuts[rank + 1];
             number++)
            sent[rank] += (int)travelling_bytes(job, context->comm.rank, (int)number, round);
        for (int d = 0; d < context->local_count; d++)
            received[rank] += (int)travelling_bytes(job, rank, context->first_device + d, round);
    }
}

static skl_status pack_blocks(void *argument, uint64_t round, const parcels *sent)
{
    const merge *job = argument;
    char *to = sent->data;
    for (int number = 0; number < job->context->device_count; number++) {
        size_t bytes = travelling_bytes(job, job->context->comm.rank, number, round);
        if (bytes > 0)
            TRY(storage_fetch(job->copies, 0, block_chunk(job, number, round), to));
        to += bytes;
    }
    return SKL_OK;
}

static skl_status unpack_blocks(void *argument, uint64_t round, const parcels *received)
{
    const merge *job = argument;
    skl_context *context = job->context;
    const char *from = received->data;
    for (int rank = 0; rank < context->comm.size; rank++)
        for (int d = 0; d < context->local_count; d++) {
            int number = context->first_device + d;
            range chunk = block_chunk(job, number, round);
            size_t bytes = range_count(chunk) * job->size, row = (size_t)rank * bytes;
            size_t arrived = travelling_bytes(job, rank, number, round);
            TRY(arrived > 0 ? buffer_upload(&context->devices[d], job->scratch[d], row, bytes, from)
                            : buffer_copy(&context->devices[d], job->copies->sides[d].memory,
                                          chunk.first * job->size, job->scratch[d], row, bytes));
            from += arrived;
        }
    for (int d = 0; d < context->local_count; d++) {
        range chunk = block_chunk(job, context->first_device + d, round);
        TRY(fold(job, d, storage_place(job->into, d, chunk.first), job->keeps_old, job->scratch[d],
                 context->comm.size, range_count(chunk)));
    }
    return SKL_OK;
}

static skl_status prepare_device(const merge *job, int local)
{
    launch unused;
    TRY(start_fold(job, local, &unused));
    TRY(storage_to_device(job->copies, local, storage_part(job->copies, local)));
    return job->keeps_old ? storage_to_device(job->into, local, storage_part(job->into, local))
                          : storage_reserve(job->into, local, false);
}

static void merge_many(entry *call, merge *job)
{
    skl_context *context = job->context;
    uint64_t longest = cuts_longest(job->into->cuts, context->device_count);
    job->quota =
        least(exchange_quota(context, job->size, (uint64_t)context->device_count), longest);
    size_t piece = job->quota * job->size, rows = (size_t)context->comm.size * piece;

    LOCAL(call, ALLOCATE(job->scratch, (size_t)context->local_count));
    LOCAL(call, exchange_reserve(context, (size_t)context->device_count * piece,
                                 (size_t)context->local_count * rows));
    for (int d = 0; d < context->local_count; d++) {
        LOCAL(call, prepare_device(job, d));
        LOCAL(call, buffer_create(&context->devices[d], rows, &job->scratch[d]));
    }
    if (entry_agree(call)) {
        uint64_t rounds = divide_up(job->copies->length * job->size, rows);
        for (job->sibling = 1; job->sibling < context->local_count; job->sibling++)
            exchange_run(call, &(exchange){WITHIN_RANK, rounds, job, count_sibling, pack_sibling,
                                           unpack_sibling, NULL});
        exchange_run(call, &(exchange){ALL_TO_ALL, divide_up(longest, job->quota), job,
                                       count_blocks, pack_blocks, unpack_blocks, NULL});
        for (int d = 0; d < context->local_count; d++)
            storage_mark_device_written(job->into, d);
        entry_agree(call);
    }
    for (int d = 0; job->scratch && d < context->local_count; d++)
        buffer_release(&context->devices[d], &job->scratch[d]);
    free(job->scratch);
}

static skl_status merge_one(const merge *job)
{
    storage *copies = job->copies, *into = job->into;
    TRY(storage_to_device(copies, 0, storage_part(copies, 0)));
    if (!job->keeps_old) {
        storage_adopt_buffer(into, 0, &copies->sides[0].memory);
        return SKL_OK;
    }
    TRY(prepare_device(job, 0));
    TRY(fold(job, 0, storage_place(into, 0, 0), true, copies->sides[0].memory, 1, into->length));
    storage_mark_device_written(into, 0);
    return SKL_OK;
}

void merge_copies(entry *call, const skl_function *op, storage *copies, storage *into)
{
    if (into->distribution != SKL_BLOCK)
        storage_redistribute(call, into, SKL_BLOCK, NULL);
    if (call->stopped || copies->is_uniform || into->length == 0)
        return;
    size_t size = into->type->size;
    merge job = {.context = call->context, .op = op, .copies = copies, .into = into, .size = size};
    job.keeps_old = !into->is_uniform || memcmp(into->pattern, op->identity, size) != 0;
    if (call->context->device_count == 1)
        LOCAL(call, merge_one(&job));
    else
        merge_many(call, &job);
}
