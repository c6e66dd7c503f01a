#include "exchange/route.h"

#include <assert.h>
#include <stdlib.h>

#include "exchange/all_gather.h"

/* A route takes one allocation, `lengths`, so that only one step can run out of memory. It holds:
 *
 *     the lengths that leave    a table with a row for each of this rank's devices, and a column
 *                               for each device of the job
 *     the lengths that arrive   another such table
 *     the messages to send      one for each rank
 *     the messages received     likewise
 *     MPI's counts and offsets  two ints, or one word, for each rank */
static size_t table_words(const skl_context *context)
{
    return (size_t)context->local_count * (size_t)context->device_count;
}

/* The message between this rank and another has a vote, and then a length for each pair of their
 * devices, the sender's changing slowest. This is where the one for a rank starts, in words. */
static size_t message_start(const skl_context *context, int rank)
{
    return (size_t)rank + cuts_start(&context->ranks, rank) * (size_t)context->local_count;
}

void route_begin(route *of)
{
    if (of->call->stopped)
        return;
    const skl_context *context = of->call->context;
    int ranks = context->comm.size;
    size_t words = 2 * table_words(context) + 2 * message_start(context, ranks) + (size_t)ranks;
    /* The tables and the messages of the rank with the most devices: a size that all ranks know. */
    size_t max_bytes = 4 * context->ranks.length * cuts_longest(&context->ranks) * sizeof(uint64_t);
    of->lengths = call_allocate(of->call, words * sizeof *of->lengths, max_bytes);
    of->max_streams = (uint64_t)context->device_count - 1;
}

void route_free(route *of)
{
    free(of->lengths);
    of->lengths = NULL;
}

uint64_t *route_leaving(const route *of, int local)
{
    assert(local >= 0 && local < of->call->context->local_count);
    return of->lengths + (size_t)local * (size_t)of->call->context->device_count;
}

static uint64_t *arriving_row(const route *of, int local)
{
    return route_leaving(of, local) + table_words(of->call->context);
}

const uint64_t *route_arriving(const route *of, int local)
{
    return arriving_row(of, local);
}

uint64_t route_sum(const uint64_t *lengths, int end)
{
    uint64_t sum = 0;
    for (int number = 0; number < end; number++)
        sum += lengths[number];
    return sum;
}

static void write_messages(const route *of, uint64_t vote, uint64_t *next)
{
    const skl_context *context = of->call->context;
    for (int rank = 0; rank < context->comm.size; rank++) {
        range receivers = cuts_part(&context->ranks, rank);
        *next++ = vote;
        for (int d = 0; d < context->local_count; d++)
            for (uint64_t receiver = receivers.first; receiver < receivers.end; receiver++)
                *next++ = route_leaving(of, d)[receiver];
    }
}

/* Returns the largest vote. */
static uint64_t read_messages(route *of, const uint64_t *next)
{
    const skl_context *context = of->call->context;
    uint64_t largest_vote = 0;
    for (int rank = 0; rank < context->comm.size; rank++) {
        range senders = cuts_part(&context->ranks, rank);
        largest_vote = max_of(largest_vote, *next++);
        for (uint64_t sender = senders.first; sender < senders.end; sender++)
            for (int d = 0; d < context->local_count; d++)
                arriving_row(of, d)[sender] = *next++;
    }
    return largest_vote;
}

bool route_exchange_lengths(route *of)
{
    if (of->call->stopped)
        return false;
    skl_context *context = of->call->context;
    int ranks = context->comm.size;
    size_t words = message_start(context, ranks);
    uint64_t *sent = of->lengths + 2 * table_words(context), *received = sent + words;
    int *counts = (int *)(void *)(received + words), *offsets = counts + ranks;
    for (int rank = 0; rank < ranks; rank++) {
        offsets[rank] = (int)(message_start(context, rank) * sizeof *sent);
        counts[rank] = (int)(message_start(context, rank + 1) * sizeof *sent) - offsets[rank];
    }
    write_messages(of, call_vote(of->call, false), sent);
    comm_all_to_all(&context->comm, &(rank_segments){(char *)sent, counts, offsets},
                    &(rank_segments){(char *)received, counts, offsets});
    return call_conclude(of->call, read_messages(of, received), false);
}

typedef struct {
    uint64_t arriving, max_streams, max_length;
} device_traffic;

static device_traffic traffic_of(const route *of, int local)
{
    const skl_context *context = of->call->context;
    const uint64_t *leaving = route_leaving(of, local), *arriving = route_arriving(of, local);
    uint64_t receivers = 0, senders = 0, longest = 0;
    for (int other = 0; other < context->device_count; other++)
        if (other != context->first_device + local) {
            receivers += leaving[other] > 0;
            senders += arriving[other] > 0;
            longest = max_of(longest, leaving[other]);
        }
    return (device_traffic){route_sum(arriving, context->device_count), max_of(receivers, senders),
                            longest};
}

bool route_gather_cuts(route *of, struct cuts *arrived)
{
    const skl_context *context = of->call->context;
    all_gather traffic = {.call = of->call, .size = sizeof(device_traffic)};
    device_traffic *own = all_gather_begin(&traffic);
    for (int d = 0; own && d < context->local_count; d++)
        own[d] = traffic_of(of, d);
    device_traffic *all = all_gather_end(&traffic);
    if (!all)
        return false;
    /* The counts overwrite entries that have been read, to avoid an allocation. */
    uint64_t *counts = (uint64_t *)all;
    of->max_streams = 0;
    for (int number = 0; number < context->device_count; number++) {
        of->max_streams = max_of(of->max_streams, all[number].max_streams);
        of->max_length = max_of(of->max_length, all[number].max_length);
        counts[number] = all[number].arriving;
    }
    RETRY_WITH_RESERVE(of->call, cuts_from_counts(context->device_count, counts, arrived));
    free(all);
    return !of->call->stopped;
}

typedef struct {
    const route *of;
    route_direction way;
} plan_request;

static const uint64_t *lengths_sent(const plan_request *request, int local)
{
    return request->way == FORWARDS ? route_leaving(request->of, local)
                                    : route_arriving(request->of, local);
}

static const uint64_t *lengths_received(const plan_request *request, int local)
{
    return request->way == FORWARDS ? route_arriving(request->of, local)
                                    : route_leaving(request->of, local);
}

/* A piece between two devices of this rank is added once, by its receiver. */
static skl_status add_pieces(const plan_request *request, int local, plan *made)
{
    const skl_context *context = request->of->call->context;
    const uint64_t *sent = lengths_sent(request, local),
                   *received = lengths_received(request, local);
    int own = context->first_device + local;
    uint64_t from = 0, at = 0;
    for (int other = 0; other < context->device_count; other++) {
        int other_local = other - context->first_device;
        bool is_here = other_local >= 0 && other_local < context->local_count;
        /* A sender's offset matters, and is known, only if it is on this rank. */
        uint64_t at_sender = is_here ? route_sum(lengths_sent(request, other_local), own) : 0;
        RETURN_IF_ERROR(plan_add(made, other, at_sender, own, at, received[other]));
        if (!is_here)
            RETURN_IF_ERROR(plan_add(made, own, from, other, 0, sent[other]));
        at += received[other];
        from += sent[other];
    }
    return SKL_OK;
}

static skl_status make_plan(const void *subject, plan *made)
{
    const plan_request *request = subject;
    made->max_streams = request->of->max_streams;
    made->max_length = request->of->max_length;
    for (int d = 0; d < request->of->call->context->local_count; d++)
        RETURN_IF_ERROR(add_pieces(request, d, made));
    return SKL_OK;
}

kept_plan *route_plan(const route *of, route_direction way)
{
    return kept_plan_create(of->call, make_plan, &(plan_request){of, way});
}
