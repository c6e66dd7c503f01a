/* Copies a range of one storage to a range of another. Seen from their own starts, the two ranges
 * are vectors of one length with different cuts, so this is a redistribution between those. */
#include "vector/copy_range.h"

#include "exchange/spread.h"
#include "layout/fetch.h"

typedef struct {
    storage *store;
    range elements;
    struct cuts cuts; /* of the range, counted from its start */
} copy_side;

typedef struct {
    copy_side from, to;
} range_copy;

static range held_by_device(const copy_side *side, int local)
{
    return range_overlap(side->elements, storage_part(side->store, local));
}

static place start_of_source(const void *subject, int local)
{
    const copy_side *from = &((const range_copy *)subject)->from;
    return storage_place(from->store, local, held_by_device(from, local).first);
}

static place start_of_target(const void *subject, int local)
{
    const copy_side *to = &((const range_copy *)subject)->to;
    return storage_place(to->store, local, held_by_device(to, local).first);
}

static skl_status make_plan(const void *subject, plan *made)
{
    const range_copy *job = subject;
    return plan_redistribution(&job->from.cuts, &job->to.cuts, made);
}

/* Copies the elements that a device has both in the source and in the target. */
static skl_status copy_on_device(const range_copy *job, int local)
{
    range source = held_by_device(&job->from, local), target = held_by_device(&job->to, local);
    uint64_t from = job->from.elements.first, to = job->to.elements.first;
    if (range_is_empty(source) || range_is_empty(target))
        return SKL_OK;
    range both = range_overlap((range){source.first - from, source.end - from},
                               (range){target.first - to, target.end - to});
    if (range_is_empty(both))
        return SKL_OK;
    size_t size = job->to.store->type->size;
    place read = storage_place(job->from.store, local, from + both.first);
    place written = storage_place(job->to.store, local, to + both.first);
    return buffer_copy(&job->to.store->context->devices[local], read.in, read.offset * size,
                       written.in, written.offset * size, range_count(both) * size);
}

static void move_elements(api_call *call, range_copy *job)
{
    skl_context *context = call->context;
    size_t size = job->to.store->type->size;
    bool to_copy = job->to.store->distribution == SKL_COPY;
    bool is_local = context->device_count == 1 || job->from.store->distribution == SKL_COPY ||
                    (!to_copy && cuts_equal(&job->from.cuts, &job->to.cuts));
    /* For an SKL_COPY target, each device first puts in what it has, and that is then spread. */
    if (is_local || to_copy)
        for (int d = 0; d < context->local_count && call->status == SKL_OK; d++)
            call_record_local(call, copy_on_device(job, d));
    if (is_local)
        return;
    digest key = digest_join(cuts_digest(&job->from.cuts), cuts_digest(&job->to.cuts));
    if (to_copy)
        spread_parts(call, &job->from.cuts, size, start_of_target, job);
    else
        exchange_run(&(exchange){.call = call,
                                 .kept = kept_plan_find(call, make_plan, job, key),
                                 .size = size,
                                 .subject = job,
                                 .source = start_of_source,
                                 .target = start_of_target});
    call_agree_if_return_mode(call);
}

/* Brings the source's elements to their devices, and gives the target's devices their buffers. */
static skl_status prepare_devices(const range_copy *job)
{
    for (int d = 0; d < job->to.store->context->local_count; d++) {
        RETURN_IF_ERROR(storage_to_device(job->from.store, d, held_by_device(&job->from, d)));
        if (!range_is_empty(held_by_device(&job->to, d)))
            RETURN_IF_ERROR(storage_reserve(job->to.store, d, false));
    }
    return SKL_OK;
}

void storage_copy_range(api_call *call, storage *from, range elements, storage *to,
                        uint64_t to_first)
{
    if (call->stopped || range_is_empty(elements))
        return;
    range_copy job = {{from, elements, {0}},
                      {to, {to_first, to_first + range_count(elements)}, {0}}};
    RETRY_WITH_RESERVE(call, cuts_of_range(&from->cuts, job.from.elements, &job.from.cuts));
    if (!call->stopped)
        RETRY_WITH_RESERVE(call, cuts_of_range(&to->cuts, job.to.elements, &job.to.cuts));
    if (call->status == SKL_OK)
        call_record_local(call, prepare_devices(&job));
    if (!call->stopped)
        move_elements(call, &job);
    /* All ranks must agree on this flag, so a rank that has failed alone clears it too. */
    if (!call->stopped)
        to->is_uniform = false;
    for (int d = 0; d < call->context->local_count && call->status == SKL_OK; d++)
        call_record_local(call,
                          storage_mark_device_range_written(to, d, held_by_device(&job.to, d)));
    cuts_release(&job.from.cuts);
    cuts_release(&job.to.cuts);
}
