#include "vector/exchange.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "device/host_memory.h"

enum { SLOTS = 2, SENT = 0, RECEIVED = 1, DIRECTIONS = 2, SMALLEST_AREA = 4096 };

struct exchange_memory {
    owned link;
    skl_context *context;
    host_memory areas[DIRECTIONS]; /* each holds all slots */
    int *tables;                   /* counts and offsets, for each slot and direction */
    cl_event *marks;               /* for each slot and device */
};

static void destroy(owned *link)
{
    struct exchange_memory *memory = (struct exchange_memory *)link;
    (void)context_finish(memory->context); /* skl_finalize has reported any failure */
    for (int direction = 0; direction < DIRECTIONS; direction++)
        host_memory_destroy(&memory->areas[direction]);
    free(memory->tables);
    free(memory->marks);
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
    size_t total = SLOTS * power_of_two_floor(2 * most(bytes, SMALLEST_AREA) - 1);
    return context->devices[0].gpu_shapes
               ? host_memory_create_pinned(&context->devices[0], total, area)
               : host_memory_create(total, area);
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
    TRY(grow(context, &memory->areas[SENT], sent));
    return grow(context, &memory->areas[RECEIVED], received);
}

uint64_t exchange_quota(const skl_context *context, size_t size, uint64_t shares)
{
    return most(context->chunk / size / most(shares, 1), 1);
}

static parcels parcels_of(const skl_context *context, uint64_t round, size_t direction)
{
    const struct exchange_memory *memory = context->exchange;
    const host_memory *area = &memory->areas[direction];
    size_t slot = round % SLOTS, ranks = (size_t)context->comm.size;
    int *table = memory->tables + (slot * DIRECTIONS + direction) * 2 * ranks;
    return (parcels){area->data + slot * (area->bytes / SLOTS), table, table + ranks};
}

static cl_event *marks_of(const skl_context *context, uint64_t round)
{
    return context->exchange->marks + round % SLOTS * (size_t)context->local_count;
}

/* The mark also follows the uploads from this slot's last round, so passing it frees the slot. */
static void start_round(entry *call, const exchange *steps, uint64_t round)
{
    skl_context *context = call->context;
    parcels sent = parcels_of(context, round, SENT),
            received = parcels_of(context, round, RECEIVED);
    size_t ranks = (size_t)context->comm.size;
    memset(sent.counts, 0, 2 * ranks * sizeof(int));
    memset(received.counts, 0, 2 * ranks * sizeof(int));
    steps->count(steps->job, round, sent.counts, received.counts);
    for (size_t rank = 1; rank < ranks; rank++) {
        sent.offsets[rank] = sent.offsets[rank - 1] + sent.counts[rank - 1];
        received.offsets[rank] = received.offsets[rank - 1] + received.counts[rank - 1];
    }
    LOCAL(call, steps->pack(steps->job, round, &sent));
    for (int d = 0; d < context->local_count; d++)
        LOCAL(call, device_mark(&context->devices[d], &marks_of(context, round)[d]));
}

static void finish_round(entry *call, const exchange *steps, uint64_t round)
{
    skl_context *context = call->context;
    comm *group = &context->comm;
    parcels sent = parcels_of(context, round, SENT),
            received = parcels_of(context, round, RECEIVED);
    for (int d = 0; d < context->local_count; d++) {
        skl_status waited = device_await(&context->devices[d], &marks_of(context, round)[d]);
        LOCAL(call, waited);
    }
    if (steps->pattern == WITHIN_RANK || group->size == 1)
        memcpy(received.data, sent.data, (size_t)received.counts[group->rank]);
    else if (steps->pattern == GATHER)
        comm_gather_parcels(group, sent.data, &received);
    else
        comm_all_to_all(group, &sent, &received);
    LOCAL(call, steps->unpack(steps->job, round, &received));
    for (int d = 0; d < context->local_count; d++)
        LOCAL(call, device_flush(&context->devices[d]));
}

void exchange_run(entry *call, const exchange *steps)
{
    if (steps->rounds > 0)
        start_round(call, steps, 0);
    if (steps->meanwhile)
        LOCAL(call, steps->meanwhile(steps->job));
    for (uint64_t round = 0; round < steps->rounds; round++) {
        if (round + 1 < steps->rounds)
            start_round(call, steps, round + 1);
        finish_round(call, steps, round);
    }
    /* After a failure, transfers may be queued that no mark follows. */
    if (call->status != SKL_OK)
        for (int d = 0; d < call->context->local_count; d++)
            (void)clFinish(call->context->devices[d].queue);
}
