/* A change of layout takes the cheapest of four ways:
 *
 *     the source is uniform             only its pattern is copied
 *     each device has its new part      the device copies it, or just keeps it
 *     from blocks to SKL_COPY           the parts are spread (exchange/spread.h)
 *     from blocks to other blocks       each device fetches its new part (layout/fetch.h)
 *
 * SKL_SINGLE counts as blocks of which only the first has elements. The choice depends only on what
 * all ranks know alike, so they all run the same exchanges. */
#include "vector/redistribute.h"

#include <assert.h>

#include "exchange/spread.h"
#include "layout/fetch.h"

typedef struct {
    storage *from, *to;
} assignment;

static void reserve_all(api_call *call, storage *of)
{
    for (int d = 0; d < of->context->local_count && call->status == SKL_OK; d++)
        call_record_local(call, storage_reserve(of, d, false));
}

static void bring_all_to_devices(api_call *call, storage *of)
{
    for (int d = 0; d < of->context->local_count && call->status == SKL_OK; d++)
        call_record_local(call, storage_to_device(of, d, storage_part(of, d)));
}

static void mark_all_written(storage *of)
{
    for (int d = 0; d < of->context->local_count; d++)
        storage_mark_device_written(of, d);
}

static skl_status copy_on_device(storage *from, storage *to, int local)
{
    range shared = range_overlap(storage_part(from, local), storage_part(to, local));
    if (range_is_empty(shared))
        return SKL_OK;
    RETURN_IF_ERROR(storage_to_device(from, local, shared));
    size_t size = from->type->size;
    place source = storage_place(from, local, shared.first);
    place target = storage_place(to, local, shared.first);
    return buffer_copy(&from->context->devices[local], source.in, source.offset * size, target.in,
                       target.offset * size, range_count(shared) * size);
}

static bool needs_no_message(const storage *from, skl_distribution distribution,
                             const struct cuts *cuts)
{
    if (from->is_uniform || from->distribution == SKL_COPY || from->context->device_count == 1 ||
        from->length == 0)
        return true;
    return distribution != SKL_COPY && cuts_equal(&from->cuts, cuts);
}

/* ---- From blocks to a copy ---- */

static place start_of_copy(const void *copy, int local)
{
    return storage_place(copy, local, 0);
}

void storage_complete_copy(api_call *call, storage *of, const struct cuts *cuts)
{
    assert(of->distribution == SKL_COPY);
    mark_all_written(of);
    if (of->context->device_count == 1)
        return;
    spread_parts(call, cuts, of->type->size, start_of_copy, of);
    call_agree_if_return_mode(call);
}

/* A device keeps its buffer if that has room for the whole vector. Spreading never writes a
 * device's own part, so after a failure the old layout can be put back with its contents. */
static void spread_in_place(api_call *call, storage *of)
{
    skl_distribution before = of->distribution;
    struct cuts held = {0};
    cuts_assign(&held, &of->cuts);
    bring_all_to_devices(call, of);
    storage_relabel(of, SKL_COPY, NULL);
    reserve_all(call, of);
    spread_parts(call, &held, of->type->size, start_of_copy, of);
    if (call_agree_if_return_mode(call))
        mark_all_written(of);
    else
        storage_relabel(of, before, &held);
    cuts_release(&held);
}

/* ---- From blocks to other blocks ---- */

static skl_status make_redistribution(const void *subject, plan *made)
{
    const assignment *job = subject;
    return plan_redistribution(&job->from->cuts, &job->to->cuts, made);
}

static place start_of_source(const void *subject, int local)
{
    const storage *from = ((const assignment *)subject)->from;
    return storage_place(from, local, storage_part(from, local).first);
}

static place start_of_target(const void *subject, int local)
{
    const storage *to = ((const assignment *)subject)->to;
    return storage_place(to, local, storage_part(to, local).first);
}

static void move_blocks(api_call *call, storage *from, storage *to)
{
    assignment job = {from, to};
    digest key = digest_join(cuts_digest(&from->cuts), cuts_digest(&to->cuts));
    bring_all_to_devices(call, from);
    exchange_run(&(exchange){.call = call,
                             .kept = kept_plan_find(call, make_redistribution, &job, key),
                             .size = from->type->size,
                             .subject = &job,
                             .source = start_of_source,
                             .target = start_of_target});
    if (call_agree_if_return_mode(call))
        mark_all_written(to);
}

/* ---- Any layout ---- */

void storage_assign(api_call *call, storage *from, storage *to)
{
    if (call->stopped || from == to)
        return;
    assert(from->length == to->length && from->type->size == to->type->size);
    if (from->is_uniform) {
        storage_fill(to, from->pattern);
        return;
    }
    bool is_local = needs_no_message(from, to->distribution, &to->cuts);
    reserve_all(call, to);
    if (!is_local && to->distribution != SKL_COPY) {
        move_blocks(call, from, to);
        return;
    }
    for (int d = 0; d < from->context->local_count && call->status == SKL_OK; d++)
        call_record_local(call, copy_on_device(from, to, d));
    if (!is_local)
        storage_complete_copy(call, to, &from->cuts);
    else if (call->status == SKL_OK)
        mark_all_written(to);
    else if (!call->stopped)
        to->is_uniform = false; /* as on the ranks that have not failed */
}

void storage_create_like(api_call *call, const storage *model, skl_distribution distribution,
                         const struct cuts *cuts, storage *created)
{
    *created = (storage){0};
    if (!call->stopped)
        call_record_shared(
            call, storage_check_fit(call->context, model->type, model->length, distribution, cuts));
    if (!call->stopped)
        RETRY_WITH_RESERVE(call, storage_create(call->context, model->type, model->length,
                                                distribution, cuts, created));
}

void storage_clone(api_call *call, storage *from, skl_distribution distribution,
                   const struct cuts *cuts, storage *clone)
{
    storage_create_like(call, from, distribution, cuts, clone);
    storage_assign(call, from, clone);
}

void storage_redistribute(api_call *call, storage *of, skl_distribution distribution)
{
    if (!call->stopped)
        call_record_shared(
            call, storage_check_fit(of->context, of->type, of->length, distribution, NULL));
    if (call->stopped)
        return;
    struct cuts wanted = storage_usual_cuts(of->context, of->length, distribution);
    if (needs_no_message(of, distribution, &wanted)) {
        storage_relabel(of, distribution, NULL);
    } else if (distribution == SKL_COPY) {
        spread_in_place(call, of);
    } else {
        storage moved;
        storage_clone(call, of, distribution, NULL, &moved);
        storage_free(call->stopped ? &moved : of);
        if (!call->stopped)
            *of = moved;
    }
}
