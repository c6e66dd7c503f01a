/* Sort. Across devices: each sorts its part, the exact keys at the output's cuts are found by
 * bisection, the pieces between them travel once, and each device sorts what it gets. Equal keys
 * are shared out in device order, so every device ends with exactly its part, and the sort is
 * stable. */
#include <stdlib.h>
#include <string.h>

#include "skeleton/buffers.h"
#include "skeleton/radix.h"
#include "skeleton/view.h"
#include "vector/redistribute.h"
#include "vector/transfer.h"

typedef struct {
    const skeleton_call *call;
    radix_sort plan;
    storage sorted;         /* each device's own items */
    buffer *tagged;         /* where tagged items end up before they are stripped */
    size_t count;           /* of cuts: one more than there are devices */
    uint64_t *keys;         /* the key at each cut */
    uint64_t *sums, *asked; /* scratch, with an entry a cut */
    uint64_t
        *splits;     /* for each of this rank's devices, where each cut falls in its sorted items */
    uint64_t *equal; /* likewise, how many items have each cut's key */
} global_sort;

static place final_place(void *argument, int local)
{
    const global_sort *job = argument;
    return job->plan.is_tagged ? (place){job->tagged[local], 0}
                               : call_place(job->call, job->call->output->store, local);
}

/* Fills in each device's counts before the asked keys, and their sums over this rank. */
static void count_before(global_sort *job, bool with_equal, uint64_t *counts)
{
    const skeleton_call *call = job->call;
    memset(job->sums, 0, job->count * sizeof *job->sums);
    FOR_EACH_DEVICE (d, call) {
        uint64_t *own =
            memcpy(counts + (size_t)d * job->count, job->asked, job->count * sizeof *own);
        LOCAL(call->entry,
              radix_count_before(&job->plan, d, call_place(call, &job->sorted, d),
                                 range_count(call_part(call, d)), with_equal, own, job->count));
        for (size_t cut = 0; cut < job->count; cut++)
            job->sums[cut] += own[cut];
    }
}

/* The key at a cut is the largest one that has no more items below it than the cut has. */
static void find_keys(global_sort *job)
{
    for (uint64_t bit = (uint64_t)1 << (8 * job->plan.key_size - 1); bit > 0; bit >>= 1) {
        for (size_t cut = 0; cut < job->count; cut++)
            job->asked[cut] = job->keys[cut] | bit;
        count_before(job, false, job->splits);
        comm_sum(&job->call->context->comm, job->sums, (int)job->count);
        for (size_t cut = 0; cut < job->count; cut++)
            if (job->sums[cut] <= job->call->cuts[cut])
                job->keys[cut] = job->asked[cut];
    }
}

static void find_splits(global_sort *job)
{
    skl_context *context = job->call->context;
    size_t count = job->count, all = count * (size_t)context->local_count;
    find_keys(job);
    memcpy(job->asked, job->keys, count * sizeof *job->keys);
    count_before(job, true, job->equal);
    count_before(job, false, job->splits);
    comm_sum(&context->comm, job->sums, (int)count);

    uint64_t *equal_before = memset(job->asked, 0, count * sizeof *job->asked);
    for (size_t i = 0; i < all; i++)
        equal_before[i % count] += job->equal[i] -= job->splits[i];
    comm_sum_before(&context->comm, equal_before, (int)count);
    for (size_t i = 0; i < all; i++) {
        size_t cut = i % count;
        uint64_t wanted = job->call->cuts[cut] - job->sums[cut];
        job->splits[i] += least(job->equal[i], wanted - least(wanted, equal_before[cut]));
        equal_before[cut] += job->equal[i];
    }
}

static range piece_for(const global_sort *job, int local, int taker)
{
    uint64_t first = call_part(job->call, local).first;
    range within = cuts_part(job->splits + (size_t)local * job->count, taker);
    return (range){first + within.first, first + within.end};
}

/* `arriving` gets, for each rank and then each of this rank's devices, how many items come. */
static void exchange_counts(const global_sort *job, int *tables, uint64_t *arriving)
{
    skl_context *context = job->call->context;
    size_t ranks = (size_t)context->comm.size;
    uint64_t *leaving = memset(job->sums, 0, job->count * sizeof *job->sums);
    for (int taker = 0; taker < context->device_count; taker++)
        for (int d = 0; d < context->local_count; d++)
            leaving[taker] += range_count(piece_for(job, d, taker));
    parcels sent = {(char *)leaving, tables, tables + ranks};
    parcels received = {(char *)arriving, tables + 2 * ranks, tables + 3 * ranks};
    for (int rank = 0; rank < context->comm.size; rank++) {
        sent.offsets[rank] = (int)(context->rank_cuts[rank] * sizeof *leaving);
        sent.counts[rank] =
            (int)(range_count(cuts_part(context->rank_cuts, rank)) * sizeof *leaving);
        received.counts[rank] = context->local_count * (int)sizeof *arriving;
        received.offsets[rank] = rank * received.counts[rank];
    }
    comm_all_to_all(&context->comm, &sent, &received);
}

/* On a rank of one device, its own piece need not leave it. */
static skl_status plan_pieces(const global_sort *job, const uint64_t *arriving, transfer_plan *plan)
{
    const skl_context *context = job->call->context;
    int keeper = context->local_count == 1 ? context->comm.rank : -1;
    for (int taker = 0; taker < context->device_count; taker++)
        for (int d = 0, rank = context_rank_of(context, taker);
             d < context->local_count && rank != keeper; d++)
            TRY(plan_add(&plan->sent, (piece){rank, d, piece_for(job, d, taker), 0, 0}));
    for (int d = 0; d < context->local_count; d++) {
        uint64_t target = 0;
        for (int rank = 0; rank < context->comm.size; rank++) {
            uint64_t count = arriving[rank * context->local_count + d];
            TRY(rank == keeper
                    ? plan_add(
                          &plan->kept,
                          (piece){rank, d, piece_for(job, d, context->first_device), target, 0})
                    : plan_add(&plan->received, (piece){rank, d, {0, count}, target, 0}));
            target += count;
        }
    }
    plan_finish(plan);
    return SKL_OK;
}

static void exchange_items(global_sort *job)
{
    entry *opened = job->call->entry;
    const skl_context *context = job->call->context;
    size_t count = job->count, own = count * (size_t)context->local_count;
    size_t ranks = (size_t)context->comm.size;
    uint64_t *words = NULL;
    int *tables = NULL;
    LOCAL(opened, ALLOCATE(words, 3 * count + 2 * own + ranks * (size_t)context->local_count));
    LOCAL(opened, ALLOCATE(tables, 4 * ranks));
    if (entry_agree(opened) && words && tables) {
        job->keys = words;
        job->sums = job->keys + count;
        job->asked = job->sums + count;
        job->splits = job->asked + count;
        job->equal = job->splits + own;
        find_splits(job);
    }
    if (entry_agree(opened) && words && tables) {
        uint64_t *arriving = job->equal + own;
        exchange_counts(job, tables, arriving);
        transfer items = {.from = &job->sorted, .target = final_place, .subject = job};
        LOCAL(opened, plan_pieces(job, arriving, &items.plan));
        transfer_run(opened, &items);
    }
    free(tables);
    free(words);
}

static void sort_across(global_sort *job)
{
    const skeleton_call *call = job->call;
    entry *opened = call->entry;
    job->count = (size_t)call->context->device_count + 1;
    storage_create_agreed(opened, &job->plan.item, call->x->store.length, SKL_BLOCK, call->cuts,
                          &job->sorted);
    FOR_EACH_DEVICE (d, call) {
        LOCAL(opened, storage_reserve(&job->sorted, d, false));
        LOCAL(opened, radix_sort_input(&job->plan, d, call_place(call, &job->sorted, d)));
        storage_mark_device_written(&job->sorted, d);
    }
    exchange_items(job);
    storage_free(&job->sorted);
    FOR_EACH_DEVICE (d, call)
        LOCAL(opened, radix_sort_items(&job->plan, d, final_place(job, d),
                                       range_count(call_part(call, d)), final_place(job, d)));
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
    SHARED(&opened, radix_plan(&call, travels, &job.plan));
    call_prepare(&call);

    job.tagged = job.plan.is_tagged ? buffers_create(&call, 0) : NULL;
    FOR_EACH_DEVICE (d, &call) {
        if (job.tagged)
            LOCAL(&opened, buffer_create(&call.context->devices[d],
                                         range_count(call_part(&call, d)) * job.plan.item.size,
                                         &job.tagged[d]));
        if (!travels)
            LOCAL(&opened, radix_sort_input(&job.plan, d, final_place(&job, d)));
    }
    if (travels && !opened.stopped)
        sort_across(&job);
    FOR_EACH_DEVICE (d, &call)
        if (job.tagged)
            LOCAL(&opened, radix_untag(&job.plan, d, final_place(&job, d)));
    buffers_release(&call, job.tagged);
    if (is_global)
        entry_agree(&opened);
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
