#include "exchange/kept_plan.h"

#include <stdlib.h>
#include <string.h>

/* Enough for a multigrid cycle with several stencils on each level. */
enum { KEPT_PLANS = 64 };

typedef struct {
    plan_maker *make;
    digest key;
    kept_plan *kept;
} cached_plan;

struct plan_cache {
    owned link;
    size_t count;
    cached_plan plans[KEPT_PLANS]; /* the latest to be used first */
};

void kept_plan_destroy(kept_plan *destroyed)
{
    if (!destroyed)
        return;
    for (int slot = 0; slot < SLOTS; slot++)
        for (direction way = OUTGOING; way < DIRECTIONS; way++) {
            free(destroyed->parcels[slot][way]);
            free(destroyed->tables[slot][way]);
        }
    free(destroyed->votes);
    free(destroyed->arrivals);
    free(destroyed->in_flight.requests);
    plan_free(&destroyed->plan);
    free(destroyed);
}

static skl_status allocate_workspace(const skl_context *context, kept_plan *kept)
{
    const size_t streams[DIRECTIONS] = {kept->plan.sent.stream_count,
                                        kept->plan.received.stream_count};
    for (int slot = 0; slot < SLOTS; slot++)
        for (direction way = OUTGOING; way < DIRECTIONS; way++) {
            RETURN_IF_ERROR(ALLOCATE(kept->parcels[slot][way], streams[way]));
            if (kept->plan.is_collective)
                RETURN_IF_ERROR(
                    ALLOCATE(kept->tables[slot][way], TABLE_COLUMNS * (size_t)context->comm.size));
        }
    RETURN_IF_ERROR(ALLOCATE(kept->arrivals, streams[INCOMING]));
    RETURN_IF_ERROR(ALLOCATE(kept->votes, streams[INCOMING]));
    /* A request for each stream, and one for a collective. */
    return ALLOCATE(kept->in_flight.requests, streams[OUTGOING] + streams[INCOMING] + 1);
}

static skl_status build(skl_context *context, plan_maker *make, const void *subject,
                        kept_plan **built)
{
    kept_plan *kept;
    RETURN_IF_ERROR(ALLOCATE(kept, 1));
    kept->plan.own = cuts_part(&context->ranks, context->comm.rank);
    skl_status status = make(subject, &kept->plan);
    /* If no pair uses MPI, a collective would carry nothing, and only make the ranks wait. */
    kept->plan.is_collective &= context->transport.uses_mpi;
    if (status == SKL_OK)
        status = plan_finish(&kept->plan);
    if (status == SKL_OK)
        status = allocate_workspace(context, kept);
    if (status == SKL_OK)
        *built = kept;
    else
        kept_plan_destroy(kept);
    return status;
}

kept_plan *kept_plan_create(api_call *call, plan_maker *make, const void *subject)
{
    kept_plan *kept = NULL;
    if (!call->stopped)
        RETRY_WITH_RESERVE(call, build(call->context, make, subject, &kept));
    return kept;
}

static void destroy_cache(owned *link)
{
    struct plan_cache *cache = (struct plan_cache *)link;
    for (size_t i = 0; i < cache->count; i++)
        kept_plan_destroy(cache->plans[i].kept);
    free(cache);
}

static skl_status create_cache(skl_context *context)
{
    RETURN_IF_ERROR(ALLOCATE(context->plans, 1));
    context_own(context, &context->plans->link, destroy_cache);
    return SKL_OK;
}

kept_plan *kept_plan_find(api_call *call, plan_maker *make, const void *subject, digest key)
{
    if (!call->stopped && !call->context->plans)
        RETRY_WITH_RESERVE(call, create_cache(call->context));
    if (call->stopped)
        return NULL;
    struct plan_cache *cache = call->context->plans;
    size_t at = 0;
    while (at < cache->count &&
           !(cache->plans[at].make == make && digest_equal(cache->plans[at].key, key)))
        at++;
    if (at == cache->count) {
        kept_plan *made = kept_plan_create(call, make, subject);
        if (!made)
            return NULL;
        if (cache->count == KEPT_PLANS)
            kept_plan_destroy(cache->plans[--cache->count].kept);
        at = cache->count++;
        cache->plans[at] = (cached_plan){make, key, made};
    }
    cached_plan found = cache->plans[at];
    memmove(&cache->plans[1], &cache->plans[0], at * sizeof found);
    cache->plans[0] = found;
    return found.kept;
}
