#include "vector/redistribute.h"

#include <stdlib.h>

#include "vector/transfer.h"

static void reserve_all(entry *call, storage *of)
{
    for (int d = 0; d < of->context->local_count; d++)
        LOCAL(call, storage_reserve(of, d, false));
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
    TRY(storage_to_device(from, local, shared));
    size_t size = from->type->size;
    place source = storage_place(from, local, shared.first);
    place target = storage_place(to, local, shared.first);
    return buffer_copy(&from->context->devices[local], source.in, source.offset * size, target.in,
                       target.offset * size, range_count(shared) * size);
}

static place start_of_part(void *of, int local)
{
    return storage_place(of, local, storage_part(of, local).first);
}

static bool needs_no_message(const storage *from, skl_distribution distribution,
                             const uint64_t *cuts)
{
    const skl_context *context = from->context;
    if (from->is_uniform || from->distribution == SKL_COPY || context->device_count == 1 ||
        from->length == 0)
        return true;
    if (distribution != SKL_BLOCK)
        return distribution == SKL_SINGLE && from->cuts[1] == from->length;
    for (int number = 0; number < context->device_count; number++)
        if (from->cuts[number] !=
            (cuts ? cuts[number]
                  : even_part((range){0, from->length}, context->device_count, number).first))
            return false;
    return true;
}

void storage_complete_copy(entry *call, storage *of, const uint64_t *cuts)
{
    mark_all_written(of);
    if (of->context->device_count == 1)
        return;
    transfer_spread(call, of, cuts);
    entry_agree(call);
}

void storage_assign(entry *call, storage *from, storage *to)
{
    if (call->stopped || from == to)
        return;
    if (from->is_uniform) {
        storage_fill(to, from->pattern);
        return;
    }
    bool is_local = needs_no_message(from, to->distribution, to->cuts);
    reserve_all(call, to);
    if (!is_local && to->distribution != SKL_COPY) {
        transfer job = {.from = from, .target = start_of_part, .subject = to};
        LOCAL(call, transfer_plan_for(&job, wants_own_part, to->cuts));
        transfer_run(call, &job);
        if (entry_agree(call))
            mark_all_written(to);
        return;
    }
    for (int d = 0; d < from->context->local_count; d++)
        LOCAL(call, copy_on_device(from, to, d));
    if (!is_local)
        storage_complete_copy(call, to, from->cuts);
    else if (call->status == SKL_OK)
        mark_all_written(to);
    else if (!call->stopped)
        to->is_uniform = false;
}

void storage_create_agreed(entry *call, const element_type *type, uint64_t length,
                           skl_distribution distribution, const uint64_t *cuts, storage *created)
{
    *created = (storage){0};
    SHARED(call, storage_check_fit(call->context, type, length, distribution, cuts));
    LOCAL(call, storage_create(call->context, type, length, distribution, cuts, created));
    entry_agree(call);
}

void storage_clone(entry *call, storage *from, skl_distribution distribution, const uint64_t *cuts,
                   storage *clone)
{
    storage_create_agreed(call, from->type, from->length, distribution, cuts, clone);
    storage_assign(call, from, clone);
}

/* Each device's part stays where it is, if its buffer has room for the whole. */
static void spread_in_place(entry *call, storage *of)
{
    skl_context *context = of->context;
    skl_distribution before = of->distribution;
    uint64_t *cuts = NULL;
    LOCAL(call, ALLOCATE(cuts, (size_t)context->device_count + 1));
    for (int d = 0; d < context->local_count; d++)
        LOCAL(call, storage_to_device(of, d, storage_part(of, d)));
    if (entry_agree(call) && cuts) {
        cuts_copy(cuts, of->cuts, context->device_count);
        storage_relabel(of, SKL_COPY, NULL);
        reserve_all(call, of);
        transfer_spread(call, of, cuts);
        if (entry_agree(call))
            mark_all_written(of);
        else
            storage_relabel(of, before, cuts);
    }
    free(cuts);
}

void storage_redistribute(entry *call, storage *of, skl_distribution distribution,
                          const uint64_t *cuts)
{
    SHARED(call, storage_check_fit(of->context, of->type, of->length, distribution, cuts));
    if (call->stopped)
        return;
    if (needs_no_message(of, distribution, cuts)) {
        storage_relabel(of, distribution, cuts);
    } else if (distribution == SKL_COPY) {
        spread_in_place(call, of);
    } else {
        storage moved;
        storage_clone(call, of, distribution, cuts, &moved);
        storage_free(call->stopped ? &moved : of);
        if (!call->stopped)
            *of = moved;
    }
}
