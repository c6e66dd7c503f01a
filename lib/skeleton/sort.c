/* Sort. On one device it is a radix sort (radix.h) of the elements or of tagged ones
 * (sort_items.h).
 *
 * Across devices, each sorts its part, and splits it where the output's cuts fall (splitters.c). So
 * no key that a device gets is above one that a later device gets, and each gets exactly its share.
 * The pieces travel once, and each device sorts what it has got. Equal keys stay in their order:
 * the splitters deal them out in it, pieces arrive in the order of their senders, and both sorts
 * are stable. */
#include <stdlib.h>

#include "exchange/exchange.h"
#include "skeleton/buffers.h"
#include "skeleton/splitters.h"
#include "skeleton/view.h"

typedef struct {
    const skeleton_call *call;
    radix_sort plan;
    buffer *sorted;   /* each device's own items */
    buffer *tagged;   /* where tagged items end up before they are stripped */
    uint64_t *starts; /* of the pieces, as splitters_find gives them */
    uint64_t *told;   /* from each rank: its vote, and the lengths of its pieces for this rank */
} global_sort;

static place start_of_sorted(const void *subject, int local)
{
    return (place){((const global_sort *)subject)->sorted[local], 0};
}

static place final_place(const void *subject, int local)
{
    const global_sort *job = subject;
    return job->plan.is_tagged ? (place){job->tagged[local], 0}
                               : call_place(job->call, job->call->output->store, local);
}

static buffer *create_item_buffers(const global_sort *job)
{
    const skeleton_call *call = job->call;
    buffer *items = buffers_create(call, 0);
    FOR_EACH_DEVICE (d, call)
        LOCAL(call->entry,
              buffer_create(&call->context->devices[d],
                            range_count(call_part(call, d)) * radix_item_size(&job->plan),
                            &items[d]));
    return items;
}

static range piece_for(const global_sort *job, int local, int receiver)
{
    const uint64_t *row =
        job->starts + (size_t)local * ((size_t)job->call->context->device_count + 1);
    return (range){row[receiver], row[receiver + 1]};
}

/* The message between this rank and another has a vote, and then a length for each pair of their
 * devices, the sender's changing slowest. This is where the one for a rank starts, in words. */
static size_t message_start(const skl_context *context, int rank)
{
    return (size_t)rank + cuts_start(&context->ranks, rank) * (size_t)context->local_count;
}

/* Tells every device how long its pieces are. False if a rank has failed. */
static bool exchange_lengths(global_sort *job)
{
    entry *opened = job->call->entry;
    skl_context *context = job->call->context;
    int ranks = context->comm.size;
    size_t words = message_start(context, ranks);
    job->told = entry_allocate(opened, (2 * words + (size_t)ranks) * sizeof *job->told,
                               2 * context->ranks.length * cuts_longest(&context->ranks) *
                                   sizeof *job->told);
    if (!job->told)
        return false;
    uint64_t *telling = job->told + words, *next = telling, vote = entry_vote(opened, false);
    int *counts = (int *)(void *)(telling + words), *offsets = counts + ranks;
    for (int rank = 0; rank < ranks; rank++) {
        range receivers = cuts_part(&context->ranks, rank);
        offsets[rank] = (int)(message_start(context, rank) * sizeof *next);
        counts[rank] = (int)(message_start(context, rank + 1) * sizeof *next) - offsets[rank];
        *next++ = vote;
        for (int d = 0; d < context->local_count; d++)
            for (uint64_t receiver = receivers.first; receiver < receivers.end; receiver++)
                *next++ = range_count(piece_for(job, d, (int)receiver));
    }
    comm_all_to_all(&context->comm, &(parcels){(char *)telling, counts, offsets},
                    &(parcels){(char *)job->told, counts, offsets});
    for (int rank = 0; rank < ranks; rank++)
        vote = most(vote, job->told[message_start(context, rank)]);
    return entry_conclude(opened, vote, false);
}

static uint64_t arriving_length(const global_sort *job, int sender, int local)
{
    const skl_context *context = job->call->context;
    size_t votes = (size_t)context_rank_of(context, sender) + 1;
    return job->told[votes + (size_t)sender * (size_t)context->local_count + (size_t)local];
}

static skl_status make_plan(const void *subject, plan *made)
{
    const global_sort *job = subject;
    const skl_context *context = job->call->context;
    made->max_streams = (uint64_t)context->device_count - 1;
    for (int d = 0; d < context->local_count; d++) {
        int own = context->first_device + d;
        uint64_t at = 0;
        for (int other = 0; other < context->device_count; other++) {
            int local = other - context->first_device;
            bool is_here = local >= 0 && local < context->local_count;
            uint64_t length = arriving_length(job, other, d);
            TRY(plan_add(made, other, is_here ? piece_for(job, local, own).first : 0, own, at,
                         length));
            at += length;
            range leaving = piece_for(job, d, other);
            if (!is_here)
                TRY(plan_add(made, own, leaving.first, other, 0, range_count(leaving)));
        }
    }
    return SKL_OK;
}

/* The pieces fit unless the key gave different answers for one element. */
static skl_status check_arrivals(const global_sort *job, int local)
{
    uint64_t total = 0;
    for (int sender = 0; sender < job->call->context->device_count; sender++)
        total += arriving_length(job, sender, local);
    if (total != range_count(call_part(job->call, local)))
        return FAIL(SKL_ERR_ARGUMENT, "\"%s\" must always give the same key for an element",
                    function_name(job->call->f.function));
    return SKL_OK;
}

static void exchange_items(global_sort *job)
{
    const skeleton_call *call = job->call;
    FOR_EACH_DEVICE (d, call)
        LOCAL(call->entry, check_arrivals(job, d));
    exchange items = {.call = call->entry,
                      .kept = kept_plan_create(call->entry, make_plan, job),
                      .size = radix_item_size(&job->plan),
                      .subject = job,
                      .source = start_of_sorted,
                      .target = final_place};
    exchange_run(&items);
    kept_plan_destroy(items.kept);
}

/* False if the items have not been exchanged, because a rank has failed. */
static bool sort_across(global_sort *job)
{
    const skeleton_call *call = job->call;
    entry *opened = call->entry;
    key_bits *seen = NULL;
    LOCAL(opened, ALLOCATE(seen, (size_t)call->context->local_count));
    job->sorted = create_item_buffers(job);
    FOR_EACH_DEVICE (d, call)
        LOCAL(opened, sort_items_from_input(&job->plan, d, start_of_sorted(job, d), &seen[d]));
    job->starts = splitters_find(&job->plan, job->sorted, seen);
    bool exchanges = job->starts && exchange_lengths(job);
    if (exchanges)
        exchange_items(job);
    buffers_release(call, job->sorted);
    free(job->told);
    free(job->starts);
    free(seen);
    FOR_EACH_DEVICE (d, call)
        if (exchanges)
            LOCAL(opened, radix_sort_items(&job->plan, d, range_count(call_part(call, d)),
                                           radix_items_at(final_place(job, d)),
                                           radix_items_at(final_place(job, d)), NULL));
    return exchanges;
}

static skl_status sort(const char *name, skl_function *key, skl_vector *x, const skl_arg *args,
                       skl_vector *out, bool is_global)
{
    entry opened = skeleton_entry(name, key, NULL, x, NULL, args, out, "");
    skl_vector *stored = view_store(&opened, x, "the input");
    const element_type *type = stored ? stored->store.type : NULL;
    bool travels = is_global && skl_device_count(opened.context) > 1;
    skeleton_call call;
    global_sort job = {.call = &call};
    call_begin(&call, &opened);
    call_set_input(&call, stored);
    call_set_function(&call, key, &(recipe_head){.open = 1, .types = {type}}, args);
    call_set_output(&call, out, type);
    SHARED(&opened, sort_items_plan(&call, travels, &job.plan));
    call_prepare(&call);

    job.tagged = job.plan.is_tagged ? create_item_buffers(&job) : NULL;
    FOR_EACH_DEVICE (d, &call)
        if (!travels)
            LOCAL(&opened, sort_items_from_input(&job.plan, d, final_place(&job, d), NULL));
    bool is_sorted = !travels || (!opened.stopped && sort_across(&job));
    FOR_EACH_DEVICE (d, &call)
        if (job.tagged && is_sorted)
            LOCAL(&opened, sort_items_untag(&job.plan, d, final_place(&job, d)));
    buffers_release(&call, job.tagged);
    if (is_global)
        entry_confirm(&opened);
    call_finish(&call);
    vector_release(stored);
    return entry_end(&opened);
}

skl_status skl_sort(skl_function *key, skl_vector *x, const skl_arg *args, skl_vector *out)
{
    return sort("skl_sort", key, x, args, out, true);
}

skl_status skl_sort_own(skl_function *key, skl_vector *x, const skl_arg *args, skl_vector *out)
{
    return sort("skl_sort_own", key, x, args, out, false);
}
