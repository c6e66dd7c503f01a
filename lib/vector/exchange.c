#include "vector/exchange.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "comm/node_memory.h"
#include "device/host_memory.h"

/* A round's mark follows the uploads of the round two before it, so two private slots will do. A
 * shared slot is free only once its readers have passed that mark and then met, and the next round
 * is packed before the meeting: that takes four. */
enum { SLOTS = 2, SHARED_SLOTS = 4, SENT = 0, RECEIVED = 1, DIRECTIONS = 2 };

enum {
    PAGE = 4096,
    SMALLEST_SHARED = 128 << 10, /* below this, one more copy costs less than a meeting */
    LARGEST_SHARED = 64 << 20
};

struct exchange_memory {
    owned link;
    skl_context *context;
    host_memory areas[DIRECTIONS]; /* each holds all slots */
    int *tables;                   /* counts and offsets, for each slot and direction */
    cl_event *marks;               /* for each slot and device */
    const char **arrived;          /* for each rank */

    /* A shared slot has a table of where each member's parcel starts, and then the sent data. */
    size_t asked_of_node; /* bytes for a slot's data; alike on all ranks, with or without success */
    node_memory node;
    host_memory node_pin;
    uint64_t shared_rounds; /* so far, alike on all members */
};

typedef struct {
    entry *call;
    const exchange *steps;
    struct exchange_memory *memory;
    bool shares; /* ranks on this node read each other's parcels where they were downloaded */
} pipeline;

static void close_node(struct exchange_memory *memory)
{
    host_memory_unpin(&memory->node_pin);
    node_memory_close(&memory->node);
}

static void destroy(owned *link)
{
    struct exchange_memory *memory = (struct exchange_memory *)link;
    context_drain(memory->context);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        host_memory_destroy(&memory->areas[direction]);
    close_node(memory);
    free(memory->tables);
    free(memory->marks);
    free(memory->arrived);
    free(memory);
}

static skl_status grow(skl_context *context, host_memory *area, size_t bytes)
{
    if (bytes > INT_MAX)
        return FAIL(SKL_ERR_MEMORY, "a round of %zu bytes is too large for MPI; lower `chunk`",
                    bytes);
    if (SLOTS * bytes <= area->bytes && area->data)
        return SKL_OK;
    TRY(context_finish(context));
    host_memory_destroy(area);
    return host_memory_create(SLOTS * power_of_two_floor(2 * most(bytes, PAGE) - 1), area);
}

skl_status exchange_reserve(skl_context *context, size_t sent, size_t received)
{
    if (!context->exchange) {
        TRY(ALLOCATE(context->exchange, 1));
        context->exchange->context = context;
        context_own(context, &context->exchange->link, destroy);
    }
    struct exchange_memory *memory = context->exchange;
    if (!memory->tables)
        TRY(ALLOCATE(memory->tables, (size_t)context->comm.size * SLOTS * DIRECTIONS * 2));
    if (!memory->marks)
        TRY(ALLOCATE(memory->marks, (size_t)context->local_count * SLOTS));
    if (!memory->arrived)
        TRY(ALLOCATE(memory->arrived, (size_t)context->comm.size));
    TRY(grow(context, &memory->areas[SENT], sent));
    return grow(context, &memory->areas[RECEIVED], received);
}

exchange_pace exchange_pace_for(const skl_context *context, size_t size, uint64_t streams,
                                uint64_t longest)
{
    uint64_t fitting = context->chunk / size / most(streams, 1);
    uint64_t rounds = divide_up(longest, most(fitting, 1));
    uint64_t quota = most(divide_up(longest, most(rounds, 1)), 1);
    bool is_bulk = fitting > 0 && longest * size * streams >= SMALLEST_SHARED;
    return (exchange_pace){quota, rounds, is_bulk ? quota * size * streams : 0};
}

static size_t table_bytes(const skl_context *context)
{
    return round_up((size_t)context->comm.size * sizeof(int), PAGE);
}

static void open_node(skl_context *context, size_t bytes)
{
    struct exchange_memory *memory = context->exchange;
    context_drain(context);
    close_node(memory);
    memory->asked_of_node = most(power_of_two_floor(2 * bytes - 1), PAGE);
    if (!node_memory_open(&context->comm,
                          SHARED_SLOTS * (table_bytes(context) + memory->asked_of_node),
                          &memory->node))
        return;
    memory->node_pin = (host_memory){.data = memory->node.data,
                                     .bytes = memory->node.share * (size_t)memory->node.size};
    host_memory_pin(&context->devices[0], &memory->node_pin);
}

static bool can_share(skl_context *context, const exchange *steps)
{
    struct exchange_memory *memory = context->exchange;
    size_t bytes = steps->pace.shared_bytes;
    if (bytes == 0 || bytes > LARGEST_SHARED || context->comm.size == 1 || !context->shares_memory)
        return false;
    if (bytes > memory->asked_of_node)
        open_node(context, bytes);
    /* Between nodes, MPI's own gather passes parcels on, which sends less. */
    return steps->pattern == GATHER ? memory->node.size == context->comm.size
                                    : memory->node.size > 0;
}

static char *shared_slot(const pipeline *line, int member, uint64_t round)
{
    const node_memory *node = &line->memory->node;
    return node->data + (size_t)member * node->share +
           (line->memory->shared_rounds + round) % SHARED_SLOTS * (node->share / SHARED_SLOTS);
}

static parcels parcels_of(const pipeline *line, uint64_t round, size_t direction)
{
    const struct exchange_memory *memory = line->memory;
    const host_memory *area = &memory->areas[direction];
    size_t slot = round % SLOTS, ranks = (size_t)memory->context->comm.size;
    int *table = memory->tables + (slot * DIRECTIONS + direction) * 2 * ranks;
    char *data = line->shares && direction == SENT
                     ? shared_slot(line, memory->node.own, round) + table_bytes(memory->context)
                     : area->data + slot * (area->bytes / SLOTS);
    return (parcels){data, table, table + ranks};
}

static cl_event *marks_of(const pipeline *line, uint64_t round)
{
    return line->memory->marks + round % SLOTS * (size_t)line->call->context->local_count;
}

static void start_round(const pipeline *line, uint64_t round)
{
    skl_context *context = line->call->context;
    parcels sent = parcels_of(line, round, SENT), received = parcels_of(line, round, RECEIVED);
    size_t ranks = (size_t)context->comm.size;
    memset(sent.counts, 0, 2 * ranks * sizeof(int));
    memset(received.counts, 0, 2 * ranks * sizeof(int));
    line->steps->count(line->steps->job, round, sent.counts, received.counts);
    for (size_t rank = 1; rank < ranks; rank++) {
        sent.offsets[rank] = sent.offsets[rank - 1] + sent.counts[rank - 1];
        received.offsets[rank] = received.offsets[rank - 1] + received.counts[rank - 1];
    }
    LOCAL(line->call, line->steps->pack(line->steps->job, round, &sent));
    for (int d = 0; d < context->local_count; d++)
        LOCAL(line->call, device_mark(&context->devices[d], &marks_of(line, round)[d]));
}

/* Points at the parcels from this node, and takes them out of what MPI is to move. */
static void exchange_on_node(const pipeline *line, uint64_t round, const parcels *sent,
                             const parcels *received)
{
    skl_context *context = line->call->context;
    const node_memory *node = &line->memory->node;
    int *own_table = (int *)(void *)shared_slot(line, node->own, round);
    for (int member = 0; member < node->size; member++) {
        int rank = node->members[member];
        int bytes = line->steps->pattern == GATHER ? received->counts[context->comm.rank]
                                                   : sent->counts[rank];
        context->monitor.counters[BYTES_SENT] += member == node->own ? 0 : (uint64_t)bytes;
        own_table[member] = sent->offsets[rank];
    }
    node_memory_meet(&context->comm, node);
    for (int member = 0; member < node->size; member++) {
        int rank = node->members[member];
        const char *slot = shared_slot(line, member, round);
        line->memory->arrived[rank] =
            slot + table_bytes(context) + ((const int *)(const void *)slot)[node->own];
        sent->counts[rank] = received->counts[rank] = 0;
    }
}

static void exchange_by_mpi(const pipeline *line, const parcels *sent, const parcels *received)
{
    comm *group = &line->call->context->comm;
    if (line->steps->pattern == WITHIN_RANK || group->size == 1)
        memcpy(received->data, sent->data, (size_t)received->counts[group->rank]);
    else if (line->steps->pattern == GATHER)
        comm_gather_parcels(group, sent->data, received);
    else
        comm_all_to_all(group, sent, received);
}

static void finish_round(const pipeline *line, uint64_t round)
{
    entry *call = line->call;
    skl_context *context = call->context;
    parcels sent = parcels_of(line, round, SENT), received = parcels_of(line, round, RECEIVED);
    /* A rank that has failed sets no marks, but its slots must be as free as the others'. */
    if (call->status != SKL_OK)
        context_drain(context);
    for (int d = 0; d < context->local_count; d++) {
        skl_status waited = device_await(&context->devices[d], &marks_of(line, round)[d]);
        LOCAL(call, waited);
    }
    for (int rank = 0; rank < context->comm.size; rank++)
        line->memory->arrived[rank] = received.data + received.offsets[rank];
    if (line->shares)
        exchange_on_node(line, round, &sent, &received);
    if (!line->shares || line->memory->node.size < context->comm.size)
        exchange_by_mpi(line, &sent, &received);
    LOCAL(call, line->steps->unpack(line->steps->job, round, line->memory->arrived));
    for (int d = 0; d < context->local_count; d++)
        LOCAL(call, device_flush(&context->devices[d]));
}

void exchange_run(entry *call, const exchange *steps)
{
    uint64_t rounds = steps->pace.rounds;
    pipeline line = {call, steps, call->context->exchange, can_share(call->context, steps)};
    /* The private areas take no memory until they are used. */
    for (int direction = 0; rounds > 0 && direction < DIRECTIONS; direction++)
        if (!line.shares ||
            (direction == RECEIVED && line.memory->node.size < call->context->comm.size))
            host_memory_pin(&call->context->devices[0], &line.memory->areas[direction]);
    if (rounds > 0)
        start_round(&line, 0);
    if (steps->meanwhile)
        LOCAL(call, steps->meanwhile(steps->job));
    for (uint64_t round = 0; round < rounds; round++) {
        if (round + 1 < rounds)
            start_round(&line, round + 1);
        finish_round(&line, round);
    }
    if (line.shares)
        line.memory->shared_rounds += rounds;
}
