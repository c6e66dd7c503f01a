/* For each element, a merge computes  old op copy 0 op copy 1 op ...,  where `old` is the vector's
 * value from before it became SKL_REDUCE. To fold is to combine such terms from left to right.
 *
 * It runs one exchange for each level of layout/levels.h. At each level, a device receives other
 * devices' values for some blocks, and folds them with its own in the order of the devices. The
 * result replaces those blocks of its own copy. The last level puts the old contents in front.
 * Terms are grouped but never reordered, so the operator need only be associative.
 *
 * The grouping depends on the cuts and on which devices share a node, but not on
 * the transports or on the size of a round. */
#include "vector/merge.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "exchange/spread.h"
#include "function/stack.h"
#include "function/template.h"
#include "kernels/merge.cl.h"
#include "vector/redistribute.h"

enum {
    MAX_TERMS = 8,      /* as in merge.cl */
    HELD_ELEMENTS = 12, /* that a work-item may keep in private memory at once */
    GPU_GROUP = 256,
    GPU_BYTES_PER_ITEM = 16,
    GPU_MAX_SPAN = 4,
    CPU_SPAN = 16384
};

static const kernel_template merge_kernel = {.name = "merge", .files = {merge_cl}};

typedef struct {
    skl_context *context;
    const skl_function *op;
    storage *copies, *into;
    size_t size;
    bool has_old;   /* false if the old contents are all the identity, and can be left out */
    bool folds_old; /* the level that is running puts them in front */
    bool swaps;     /* two devices give each other their whole copies, in place of the levels */

    /* For each device: room for arrivals, and for the fold so far if one launch is not enough. */
    buffer *scratch, *partial;
} merge;

/* The operands of one launch, from left to right. */
typedef struct {
    const merge *job;
    int local;
    uint64_t count; /* of elements */
    arrival terms[MAX_TERMS];
    size_t term_count;
} term_list;

static void write_glue(const void *subject, kernel_parts *parts)
{
    const skl_function *op = subject;
    text_format(&parts->glue, "typedef %s skl_value;\n#define SKL_OP ", op->result.type->name);
    kernel_name_function(parts, op, &parts->glue);
    text_add(&parts->glue, "\n");
}

static uint64_t private_bytes(const merge *job)
{
    return job->op->signature.private_bytes + HELD_ELEMENTS * job->size;
}

static uint64_t span_on(const merge *job, const device *on)
{
    return on->gpu_shapes ? min_of(max_of(GPU_BYTES_PER_ITEM / job->size, 1), GPU_MAX_SPAN)
                          : CPU_SPAN;
}

static skl_status start_fold(const merge *job, int local, launch *started)
{
    device *on = &job->context->devices[local];
    return kernel_start(job->context, on,
                        &(kernel_request){.template = &merge_kernel,
                                          .settings = SETTINGS({"SKL_SPAN", span_on(job, on)}),
                                          .label = function_name(job->op),
                                          .key = job->op->key,
                                          .write = write_glue,
                                          .subject = job->op},
                        started);
}

static skl_status launch_fold(const term_list *fold, place out)
{
    const merge *job = fold->job;
    launch run;
    RETURN_IF_ERROR(start_fold(job, fold->local, &run));
    for (size_t i = 0; i < MAX_TERMS; i++) {
        arrival term = i < fold->term_count ? fold->terms[i] : (arrival){0};
        launch_place(&run, (place){term.in, term.offset});
    }
    launch_uint(&run, fold->term_count);
    launch_place(&run, out);
    launch_ulong(&run, fold->count);
    size_t group = run.on->gpu_shapes ? min_of(GPU_GROUP, run.on->limits[LIMIT_WORK_GROUP]) : 1;
    group = stack_fit_group(run.on, private_bytes(job), group);
    return launch_run(&run, divide_up(fold->count, group * span_on(job, run.on)), group);
}

/* A launch takes MAX_TERMS terms. When there are more, those so far are folded into the device's
 * buffer for partial results, which becomes the first term of the next launch. */
static skl_status add_term(term_list *fold, arrival term)
{
    if (fold->term_count == MAX_TERMS) {
        buffer partial = fold->job->partial[fold->local];
        assert(partial.bytes >= fold->count * fold->job->size);
        RETURN_IF_ERROR(launch_fold(fold, (place){partial, 0}));
        fold->terms[0] = (arrival){.in = partial};
        fold->term_count = 1;
    }
    fold->terms[fold->term_count++] = term;
    return SKL_OK;
}

static arrival term_in(const storage *of, int local, uint64_t index)
{
    place start = storage_place(of, local, index);
    return (arrival){of->context->first_device + local, start.in, start.offset * of->type->size};
}

static skl_status fold_arrivals(const void *subject, int local, range elements,
                                const arrival *arrivals, size_t count)
{
    const merge *job = subject;
    term_list fold = {.job = job, .local = local, .count = range_count(elements)};
    arrival own = term_in(job->copies, local, elements.first);
    if (job->folds_old)
        RETURN_IF_ERROR(add_term(&fold, term_in(job->into, local, elements.first)));
    size_t next = 0;
    for (; next < count && arrivals[next].sender < own.sender; next++)
        RETURN_IF_ERROR(add_term(&fold, arrivals[next]));
    RETURN_IF_ERROR(add_term(&fold, own));
    for (; next < count; next++)
        RETURN_IF_ERROR(add_term(&fold, arrivals[next]));
    return launch_fold(&fold, storage_place(job->copies, local, elements.first));
}

static place start_of_copy(const void *subject, int local)
{
    return storage_place(((const merge *)subject)->copies, local, 0);
}

/* Builds the kernel, if one will run, and brings the terms to the device. */
static skl_status prepare_device(const merge *job, int local)
{
    if (job->has_old || job->context->device_count > 1) {
        launch unused;
        RETURN_IF_ERROR(stack_check(&job->context->devices[local], private_bytes(job), 1));
        RETURN_IF_ERROR(start_fold(job, local, &unused));
    }
    RETURN_IF_ERROR(storage_to_device(job->copies, local, storage_part(job->copies, local)));
    return job->has_old ? storage_to_device(job->into, local, storage_part(job->into, local))
                        : SKL_OK;
}

static skl_status make_swap(const void *length, plan *made)
{
    return plan_swap(*(const uint64_t *)length, made);
}

static exchange exchange_at(api_call *call, const merge *job, level which)
{
    const uint64_t *length = &job->into->length;
    return (exchange){.call = call,
                      .kept = job->swaps
                                  ? kept_plan_find(call, make_swap, length, (digest){*length, 0})
                                  : level_plan(call, which, &job->into->cuts, NULL),
                      .size = job->size,
                      .subject = job,
                      .source = start_of_copy,
                      .fold = fold_arrivals,
                      .scratch = job->scratch};
}

static skl_status grow(device *on, uint64_t bytes, buffer *grown)
{
    if (bytes <= grown->bytes)
        return SKL_OK;
    buffer_release(on, grown);
    return buffer_create(on, bytes, grown);
}

static skl_status grow_buffers(const merge *job, const exchange *sized)
{
    /* The old contents and the device's own copy are terms too. */
    bool needs_partial = sized->kept->plan.max_streams + 2 > MAX_TERMS;
    uint64_t partial_bytes = min_of(sized->round_length, job->into->length) * job->size;
    for (int d = 0; d < job->context->local_count; d++) {
        device *on = &job->context->devices[d];
        RETURN_IF_ERROR(grow(on, exchange_scratch_bytes(sized, d), &job->scratch[d]));
        if (needs_partial)
            RETURN_IF_ERROR(grow(on, partial_bytes, &job->partial[d]));
    }
    return SKL_OK;
}

/* Makes the level's plan, and the job's buffers large enough for it. */
static void reserve_buffers(api_call *call, const merge *job, level which)
{
    exchange sized = exchange_at(call, job, which);
    if (!call->stopped)
        call_record_shared(call, exchange_choose_rounds(&sized));
    if (call->status == SKL_OK)
        call_record_local(call, grow_buffers(job, &sized));
}

/* Folding overwrites the copies. So all memory is taken, and under errors=return the ranks agree
 * that they have it, before the first level runs: a shortage then loses nothing. */
static void merge_across_devices(api_call *call, merge *job)
{
    skl_context *context = job->context;
    level last = job->swaps || context->transport.nodes.parts == 1 ? WITHIN_NODES : BETWEEN_NODES;
    if (call->status == SKL_OK)
        call_record_local(call, ALLOCATE(job->scratch, (size_t)context->local_count));
    if (call->status == SKL_OK)
        call_record_local(call, ALLOCATE(job->partial, (size_t)context->local_count));
    for (level which = WITHIN_NODES; which <= last; which++)
        reserve_buffers(call, job, which);
    call_agree_if_return_mode(call);
    for (level which = WITHIN_NODES; which <= last; which++) {
        exchange moving = exchange_at(call, job, which);
        job->folds_old = job->has_old && which == last;
        exchange_run(&moving);
    }
    call_agree_if_return_mode(call);
    for (int d = 0; job->scratch && job->partial && d < context->local_count; d++) {
        buffer_release(&context->devices[d], &job->scratch[d]);
        buffer_release(&context->devices[d], &job->partial[d]);
    }
    free(job->scratch);
    free(job->partial);
}

void merge_copies(api_call *call, const skl_function *op, storage *copies, storage *into,
                  bool wants_copy)
{
    if (into->distribution != SKL_BLOCK)
        storage_redistribute(call, into, SKL_BLOCK);
    if (call->stopped || copies->is_uniform || into->length == 0)
        return;
    skl_context *context = call->context;
    size_t size = into->type->size;
    merge job = {.context = context, .op = op, .copies = copies, .into = into, .size = size};
    job.has_old = !into->is_uniform || memcmp(into->pattern, op->identity, size) != 0;
    job.swaps = wants_copy && context->device_count == 2 && !job.has_old;
    for (int d = 0; d < context->local_count && call->status == SKL_OK; d++)
        call_record_local(call, prepare_device(&job, d));
    if (context->device_count > 1) {
        merge_across_devices(call, &job);
    } else if (job.has_old) {
        job.folds_old = true;
        if (call->status == SKL_OK)
            call_record_local(call, fold_arrivals(&job, 0, storage_part(into, 0), NULL, 0));
    }
    if (call->stopped)
        return;

    /* The vector takes over the copies' buffers, where the results are. Each has room for the whole
     * vector, so a later change to SKL_COPY needs no new memory. */
    if (job.swaps)
        storage_relabel(into, SKL_COPY, NULL);
    for (int d = 0; d < context->local_count; d++)
        storage_adopt_buffer(into, d, 0, &copies->sides[d].memory);
}
