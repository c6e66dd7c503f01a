#include "vector/transfer.h"

#include "vector/exchange.h"

/* ---- Pieces, from any device to any other ---- */

typedef struct {
    transfer *job;
    uint64_t quota; /* the elements of each stream that travel in a round */
} streaming;

/* The elements of a piece that travel in a round, and where in its parcel they go. */
static range in_round(const streaming *streams, const piece *of, uint64_t round, size_t *offset)
{
    range window = {round * streams->quota, (round + 1) * streams->quota};
    range moving = range_overlap((range){of->order, of->order + range_count(of->elements)}, window);
    if (range_is_empty(moving))
        return (range){of->elements.first, of->elements.first};
    *offset = (moving.first - window.first) * streams->job->from->type->size;
    uint64_t first = of->elements.first + (moving.first - of->order);
    return (range){first, first + range_count(moving)};
}

static void count_list(const streaming *streams, const piece_list *list, uint64_t round,
                       int *counts)
{
    size_t unused;
    for (size_t i = 0; i < list->count; i++)
        counts[list->items[i].peer] +=
            (int)(range_count(in_round(streams, &list->items[i], round, &unused)) *
                  streams->job->from->type->size);
}

static void count_pieces(void *argument, uint64_t round, int *sent, int *received)
{
    const streaming *streams = argument;
    count_list(streams, &streams->job->plan.sent, round, sent);
    count_list(streams, &streams->job->plan.received, round, received);
}

static skl_status pack_pieces(void *argument, uint64_t round, const parcels *sent)
{
    const streaming *streams = argument;
    const piece_list *list = &streams->job->plan.sent;
    for (size_t i = 0; i < list->count; i++) {
        size_t offset = 0;
        range moving = in_round(streams, &list->items[i], round, &offset);
        TRY(storage_fetch(streams->job->from, list->items[i].device, moving,
                          sent->data + sent->offsets[list->items[i].peer] + offset));
    }
    return SKL_OK;
}

static skl_status unpack_pieces(void *argument, uint64_t round, const char *const *arrived)
{
    const streaming *streams = argument;
    const transfer *job = streams->job;
    size_t size = job->from->type->size;
    for (size_t i = 0; i < job->plan.received.count; i++) {
        const piece *next = &job->plan.received.items[i];
        size_t offset = 0;
        range moving = in_round(streams, next, round, &offset);
        place to = job->target(job->subject, next->device);
        TRY(buffer_upload(&job->from->context->devices[next->device], to.in,
                          (to.offset + next->target + moving.first - next->elements.first) * size,
                          range_count(moving) * size, arrived[next->peer] + offset));
    }
    return SKL_OK;
}

static skl_status copy_kept_pieces(void *argument)
{
    const transfer *job = ((const streaming *)argument)->job;
    size_t size = job->from->type->size;
    for (size_t i = 0; i < job->plan.kept.count; i++) {
        const piece *next = &job->plan.kept.items[i];
        TRY(storage_to_device(job->from, next->device, next->elements));
        place from = storage_place(job->from, next->device, next->elements.first);
        place to = job->target(job->subject, next->device);
        TRY(buffer_copy(&job->from->context->devices[next->device], from.in, from.offset * size,
                        to.in, (to.offset + next->target) * size,
                        range_count(next->elements) * size));
    }
    return job->meanwhile ? job->meanwhile(job->subject) : SKL_OK;
}

skl_status transfer_plan_for(transfer *job, void (*wants)(const void *, int, range *),
                             const void *subject)
{
    const skl_context *context = job->from->context;
    return plan_transfer(&(transfer_request){job->from->cuts, context->rank_cuts,
                                             context->device_count, context->comm.size,
                                             context->comm.rank, wants, subject},
                         &job->plan);
}

static skl_status reserve_for(const transfer *job)
{
    size_t size = job->from->type->size;
    size_t bytes =
        least(job->plan.total * size, most(job->from->context->chunk, job->plan.peers * size));
    return job->from->context->device_count > 1 ? exchange_reserve(job->from->context, bytes, bytes)
                                                : SKL_OK;
}

void transfer_run(entry *call, transfer *job)
{
    LOCAL(call, reserve_for(job));
    uint64_t largest[] = {job->plan.peers, job->plan.longest};
    if (entry_agree_most(call, largest, COUNT_OF(largest))) {
        exchange_pace pace =
            exchange_pace_for(call->context, job->from->type->size, largest[0], largest[1]);
        streaming streams = {job, pace.quota};
        exchange_run(call, &(exchange){ALL_TO_ALL, pace, &streams, count_pieces, pack_pieces,
                                       unpack_pieces, copy_kept_pieces});
    }
    plan_free(&job->plan);
}

/* ---- Each rank's range, to all ---- */

typedef struct {
    const storage *from;
    const uint64_t *cuts;
    uint64_t quota;
    bool in_order; /* a round takes the next chunk of the vector, not the next of every rank */
    skl_status (*take)(void *subject, const char *data, uint64_t count);
    void *subject;
} gathering;

static range rank_range(const gathering *job, int rank)
{
    const uint64_t *devices = job->from->context->rank_cuts;
    return (range){job->cuts[devices[rank]], job->cuts[devices[rank + 1]]};
}

static range given_by(const gathering *job, int rank, uint64_t round)
{
    return job->in_order
               ? range_overlap(range_step((range){0, job->from->length}, job->quota, round),
                               rank_range(job, rank))
               : range_step(rank_range(job, rank), job->quota, round);
}

static range own_part(const gathering *job, int local)
{
    return cuts_part(job->cuts, job->from->context->first_device + local);
}

static void count_ranges(void *argument, uint64_t round, int *sent, int *received)
{
    const gathering *job = argument;
    (void)sent;
    for (int rank = 0; rank < job->from->context->comm.size; rank++)
        received[rank] = (int)(range_count(given_by(job, rank, round)) * job->from->type->size);
}

static skl_status pack_range(void *argument, uint64_t round, const parcels *sent)
{
    const gathering *job = argument;
    const skl_context *context = job->from->context;
    range given = given_by(job, context->comm.rank, round);
    for (int d = 0; d < context->local_count; d++) {
        range held = range_overlap(given, own_part(job, d));
        if (!range_is_empty(held))
            TRY(storage_fetch(job->from, d, held,
                              sent->data + (held.first - given.first) * job->from->type->size));
    }
    return SKL_OK;
}

static skl_status unpack_into_copies(void *argument, uint64_t round, const char *const *arrived)
{
    const gathering *job = argument;
    skl_context *context = job->from->context;
    size_t size = job->from->type->size;
    for (int d = 0; d < context->local_count; d++)
        for (int rank = 0; rank < context->comm.size; rank++) {
            range given = given_by(job, rank, round), own = own_part(job, d);
            const range around[] = {range_overlap(given, (range){0, own.first}),
                                    range_overlap(given, (range){own.end, job->from->length})};
            for (size_t i = 0; i < COUNT_OF(around); i++)
                if (!range_is_empty(around[i]))
                    TRY(buffer_upload(&context->devices[d], job->from->sides[d].memory,
                                      around[i].first * size, range_count(around[i]) * size,
                                      arrived[rank] + (around[i].first - given.first) * size));
        }
    return SKL_OK;
}

void transfer_spread(entry *call, storage *to, const uint64_t *cuts)
{
    skl_context *context = call->context;
    gathering job = {.from = to, .cuts = cuts};
    uint64_t givers = 0, longest = 0;
    for (int rank = 0; rank < context->comm.size; rank++) {
        givers += !range_is_empty(rank_range(&job, rank));
        longest = most(longest, range_count(rank_range(&job, rank)));
    }
    size_t size = to->type->size;
    exchange_pace pace = exchange_pace_for(context, size, givers, longest);
    job.quota = pace.quota;
    pace.shared_bytes /= most(givers, 1); /* a rank sends the same parcel to all */
    LOCAL(call, exchange_reserve(context, job.quota * size, givers * job.quota * size));
    if (entry_agree(call))
        exchange_run(call, &(exchange){GATHER, pace, &job, count_ranges, pack_range,
                                       unpack_into_copies, NULL});
}

static skl_status unpack_by_taking(void *argument, uint64_t round, const char *const *arrived)
{
    const gathering *job = argument;
    for (int rank = 0; rank < job->from->context->comm.size; rank++) {
        range given = given_by(job, rank, round);
        if (!range_is_empty(given))
            TRY(job->take(job->subject, arrived[rank], range_count(given)));
    }
    return SKL_OK;
}

/* No more than an even part at a time, so that nobody holds a copy of the whole. */
static exchange_pace pace_of_passing(const skl_context *context, size_t size, uint64_t length)
{
    exchange_pace pace =
        exchange_pace_for(context, size, 1, divide_up(length, (uint64_t)context->device_count));
    pace.rounds = divide_up(length, pace.quota);
    return pace;
}

uint64_t transfer_round_count(const skl_context *context, size_t size, uint64_t length)
{
    return pace_of_passing(context, size, length).quota;
}

void transfer_pass_round(entry *call, const storage *from,
                         skl_status (*take)(void *subject, const char *data, uint64_t count),
                         void *subject)
{
    size_t size = from->type->size;
    exchange_pace pace = pace_of_passing(call->context, size, from->length);
    gathering job = {from, from->cuts, pace.quota, true, take, subject};
    LOCAL(call, exchange_reserve(call->context, job.quota * size, job.quota * size));
    if (entry_agree(call))
        exchange_run(call, &(exchange){GATHER, pace, &job, count_ranges, pack_range,
                                       unpack_by_taking, NULL});
}
