#include "exchange/parcel.h"

#include <assert.h>
#include <string.h>

static const stream_list *streams_of(const exchange *moving, direction way)
{
    return way == OUTGOING ? &moving->kept->plan.sent : &moving->kept->plan.received;
}

parcel_list parcels_of(const exchange *moving, uint64_t round, direction way)
{
    return (parcel_list){moving->kept->parcels[slot_of_round(moving, round)][way],
                         streams_of(moving, way)->stream_count};
}

rank_segments parcels_for_mpi(const exchange *moving, uint64_t round, direction way)
{
    const transport *transports = exchange_transports(moving);
    int slot = slot_of_round(moving, round), *table = moving->kept->tables[slot][way];
    return (rank_segments){
        transport_mpi_address(transports, transport_mpi_offset(transports, way, slot)), table,
        table + transports->group->size};
}

bool parcels_involve(parcel_list list, int local)
{
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].local == local && list.items[i].bytes > 0)
            return true;
    return false;
}

static parcel describe(const exchange *moving, const stream *of, uint64_t round, direction way)
{
    transport *transports = exchange_transports(moving);
    int own = way == OUTGOING ? of->sender : of->receiver;
    int other = way == OUTGOING ? of->receiver : of->sender;
    parcel made = {.stream = of,
                   .positions = range_step((range){0, of->length}, moving->round_length, round),
                   .local = own - transports->first_device,
                   .rank = cuts_owner(&transports->ranks, (uint64_t)other)};
    made.bytes = range_count(made.positions) * moving->size;
    made.kind = transport_between(transports, made.local, other);
    made.box = made.kind == TRANSPORT_MPI
                   ? &transports->mpi_boxes
                   : transport_outbox(transports, made.kind, made.local, of->sender);
    return made;
}

/* The first stream of a list never repeats another, so next[-1] is read only where it exists. */
static bool can_reuse_previous(const parcel *next)
{
    return next->stream->repeats_previous && next[-1].kind == next->kind;
}

/* Each device fills its own outboxes. Its parcels follow each other in the list. */
static void place_in_outboxes(const transport *transports, int slot, parcel_list sent)
{
    size_t used[TRANSPORT_KINDS] = {0};
    for (parcel *next = sent.items; next != sent.items + sent.count; next++) {
        if (next != sent.items && next[-1].local != next->local)
            memset(used, 0, sizeof used);
        if (next->kind == TRANSPORT_MPI)
            continue;
        size_t capacity = transports->slot_bytes[next->kind];
        next->reuses_previous = can_reuse_previous(next);
        if (next->reuses_previous) {
            next->offset = next[-1].offset;
            continue;
        }
        next->offset = (size_t)slot * capacity + used[next->kind];
        used[next->kind] += round_up(next->bytes, PARCEL_ALIGNMENT);
        assert(used[next->kind] <= capacity);
    }
}

/* For a plan that is not collective. Each mpi parcel is a message, and they follow each other. */
static void place_as_messages(size_t start, parcel_list list)
{
    for (parcel *next = list.items; next != list.items + list.count; next++)
        if (next->kind == TRANSPORT_MPI) {
            next->reuses_previous = can_reuse_previous(next);
            next->offset = next->reuses_previous ? next[-1].offset : start;
            start += next->reuses_previous ? 0 : next->bytes;
        }
}

/* For a collective plan. MPI wants all the bytes for one rank in one stretch of the box, so the mpi
 * parcels are grouped by rank, and the table gets each stretch's length and offset. Two ranks share
 * a stretch if each gets just one parcel, and that has the same elements. */
static void place_by_rank(size_t start, parcel_list list, int ranks, int *table)
{
    int *counts = table, *offsets = counts + ranks, *filled = offsets + ranks, used = 0;
    memset(table, 0, TABLE_COLUMNS * (size_t)ranks * sizeof *table);
    for (parcel *next = list.items; next != list.items + list.count; next++)
        counts[next->rank] += next->kind == TRANSPORT_MPI ? (int)next->bytes : 0;
    for (parcel *next = list.items; next != list.items + list.count; next++) {
        int rank = next->rank, bytes = (int)next->bytes;
        if (next->kind != TRANSPORT_MPI || bytes == 0)
            continue;
        next->reuses_previous =
            can_reuse_previous(next) && counts[rank] == bytes && counts[next[-1].rank] == bytes;
        if (filled[rank] == 0) {
            offsets[rank] = next->reuses_previous ? offsets[next[-1].rank] : used;
            used += next->reuses_previous ? 0 : counts[rank];
        }
        next->offset = start + (size_t)offsets[rank] + (size_t)filled[rank];
        filled[rank] += bytes;
    }
}

static inline bool mpi_parcels_end_by(parcel_list list, size_t end)
{
    for (const parcel *next = list.items; next != list.items + list.count; next++)
        if (next->kind == TRANSPORT_MPI && next->offset + next->bytes > end)
            return false;
    return true;
}

parcel_list parcels_lay_out(const exchange *moving, uint64_t round, direction way)
{
    const transport *transports = exchange_transports(moving);
    parcel_list list = parcels_of(moving, round, way);
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = describe(moving, &streams_of(moving, way)->streams[i], round, way);

    int slot = slot_of_round(moving, round);
    size_t start = transport_mpi_offset(transports, way, slot);
    if (way == OUTGOING)
        place_in_outboxes(transports, slot, list);
    if (moving->kept->plan.is_collective)
        place_by_rank(start, list, transports->group->size, moving->kept->tables[slot][way]);
    else
        place_as_messages(start, list);
    assert(mpi_parcels_end_by(list, transport_mpi_offset(transports, way, slot + 1)));
    return list;
}
