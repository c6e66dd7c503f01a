#include "vector/merge.h"

#include <stdlib.h>
#include <string.h>

#include "function/kernel.h"
#include "kernels/merge.cl.h"
#include "vector/exchange.h"
#include "vector/redistribute.h"

enum {
    GPU_GROUP = 256,
    CPU_SPAN = 16384,
    CHUNKS_PER_FOLD = 4 /* ranks that share a GPU take turns with kernels, which is slow */
};

static const kernel_template merge_kernel = {"merge", {merge_cl}, {"SKL_SPAN"}, false, NULL};

typedef struct {
    skl_context *context;
    const skl_function *op;
    storage *copies, *into;
    size_t size;
    bool keeps_old; /* the old contents are more than the identity */
    exchange_pace pace;
    uint64_t row_length; /* of the scratch: the elements of each block that are folded at once */
    buffer *scratch;     /* for each device: a row from every rank */
    int sibling;         /* the device whose copy is being folded into the first one's */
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

/* Folds rows of the scratch and, at its place among them, a device's own copy, into that copy. */
static skl_status fold(const merge *job, int local, range elements, bool with_old, int rows,
                       int own_row)
{
    uint64_t count = range_count(elements);
    if (count == 0)
        return SKL_OK;
    launch run;
    TRY(start_fold(job, local, &run));
    launch_place(&run, storage_place(job->copies, local, elements.first));
    launch_place(&run, with_old ? storage_place(job->into, local, elements.first) : (place){0});
    launch_buffer(&run, rows > 0 ? job->scratch[local] : (buffer){0});
    launch_ulong(&run, job->row_length);
    launch_uint(&run, (uint64_t)rows);
    launch_uint(&run, (uint64_t)own_row);
    launch_ulong(&run, count);
    size_t group = run.on->gpu_shapes ? least(GPU_GROUP, run.on->limits[LIMIT_WORK_GROUP]) : 1;
    return launch_run(&run, divide_up(count, group * span_on(run.on)), group);
}

/* ---- Within a rank: every copy into the first device's ---- */

static range sibling_chunk(const merge *job, uint64_t round)
{
    return range_step((range){0, job->copies->length},
                      job->pace.quota * (uint64_t)job->context->comm.size, round);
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

static skl_status unpack_sibling(void *argument, uint64_t round, const char *const *arrived)
{
    const merge *job = argument;
    range chunk = sibling_chunk(job, round);
    TRY(buffer_upload(&job->context->devices[0], job->scratch[0], 0, range_count(chunk) * job->size,
                      arrived[job->context->comm.rank]));
    return fold(job, 0, chunk, false, 1, 0);
}

/* ---- Between ranks: each block of every rank's copy, to the block's device ---- */

static range block_chunk(const merge *job, int number, uint64_t round)
{
    return range_step(cuts_part(job->into->cuts, number), job->pace.quota, round);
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

static skl_status unpack_blocks(void *argument, uint64_t round, const char *const *arrived)
{
    const merge *job = argument;
    skl_context *context = job->context;
    int ranks = context->comm.size, own_rank = context->comm.rank;
    uint64_t column = round % CHUNKS_PER_FOLD * job->pace.quota;
    for (int rank = 0; rank < ranks; rank++) {
        const char *from = arrived[rank];
        for (int d = 0; d < context->local_count; d++) {
            size_t bytes = travelling_bytes(job, rank, context->first_device + d, round);
            uint64_t row = (uint64_t)(rank - (d == 0 && rank > own_rank));
            TRY(buffer_upload(&context->devices[d], job->scratch[d],
                              (row * job->row_length + column) * job->size, bytes, from));
            from += bytes;
        }
    }
    if ((round + 1) % CHUNKS_PER_FOLD != 0 && round + 1 < job->pace.rounds)
        return SKL_OK;
    for (int d = 0; d < context->local_count; d++)
        TRY(fold(job, d,
                 range_step(storage_part(job->into, d), job->row_length, round / CHUNKS_PER_FOLD),
                 job->keeps_old, d == 0 ? ranks - 1 : ranks, d == 0 ? own_rank : ranks + 1));
    return SKL_OK;
}

static skl_status prepare_device(const merge *job, int local)
{
    launch unused;
    if (job->keeps_old || job->context->device_count > 1)
        TRY(start_fold(job, local, &unused));
    TRY(storage_to_device(job->copies, local, storage_part(job->copies, local)));
    return job->keeps_old ? storage_to_device(job->into, local, storage_part(job->into, local))
                          : SKL_OK;
}

static void merge_many(entry *call, merge *job)
{
    skl_context *context = job->context;
    size_t ranks = (size_t)context->comm.size;
    job->pace = exchange_pace_for(context, job->size, (uint64_t)context->device_count,
                                  cuts_longest(job->into->cuts, context->device_count));
    job->row_length = job->pace.quota * least(job->pace.rounds, CHUNKS_PER_FOLD);
    size_t piece = job->pace.quota * job->size;

    LOCAL(call, ALLOCATE(job->scratch, (size_t)context->local_count));
    LOCAL(call, exchange_reserve(context, (size_t)context->device_count * piece,
                                 (size_t)context->local_count * ranks * piece));
    for (int d = 0; d < context->local_count; d++)
        LOCAL(call, buffer_create(&context->devices[d], ranks * job->row_length * job->size,
                                  &job->scratch[d]));
    if (entry_agree(call)) {
        exchange_pace within = {.rounds = divide_up(job->copies->length, ranks * job->pace.quota)};
        for (job->sibling = 1; job->sibling < context->local_count; job->sibling++)
            exchange_run(call, &(exchange){WITHIN_RANK, within, job, count_sibling, pack_sibling,
                                           unpack_sibling, NULL});
        exchange_run(call, &(exchange){ALL_TO_ALL, job->pace, job, count_blocks, pack_blocks,
                                       unpack_blocks, NULL});
        entry_agree(call);
    }
    for (int d = 0; job->scratch && d < context->local_count; d++)
        buffer_release(&context->devices[d], &job->scratch[d]);
    free(job->scratch);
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
    for (int d = 0; d < call->context->local_count; d++)
        LOCAL(call, prepare_device(&job, d));
    if (call->context->device_count > 1)
        merge_many(call, &job);
    else if (job.keeps_old)
        LOCAL(call, fold(&job, 0, storage_part(into, 0), true, 0, 0));

    /* Each block stays in its copy's buffer, which has room for the way back to a copy. */
    for (int d = 0; !call->stopped && d < call->context->local_count; d++)
        storage_adopt_buffer(into, d, 0, &copies->sides[d].memory);
}
