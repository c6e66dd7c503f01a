#include "exchange/parcel.h"

#include <assert.h>
#include <string.h>

static const stream_list *streams_of(const exchange *moving, direction way)
{
    return way == OUTGOING ? &moving->kept->plan.sent : &moving->kept->plan.received;
}

parcel_list parcels_of(const exchange *moving, uint64_t round, direction way)
{
    return (parcel_list){moving->kept->parcels[slot_of(moving, round)][way],
                         streams_of(moving, way)->stream_count};
}

parcels parcels_for_mpi(const exchange *moving, uint64_t round, direction way)
{
    const transport *links = &moving->call->context->transport;
    int slot = slot_of(moving, round), *table = moving->kept->tables[slot][way];
    return (parcels){transport_mpi_address(links, transport_mpi_offset(links, way, slot)), table,
                     table + links->group->size};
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
    transport *links = &moving->call->context->transport;
    int own = way == OUTGOING ? of->sender : of->receiver;
    int other = way == OUTGOING ? of->receiver : of->sender;
    parcel made = {.stream = of,
                   .positions = range_step((range){0, of->length}, moving->quota, round),
                   .local = own - links->first_device,
                   .rank = cuts_owner(&links->ranks, (uint64_t)other)};
    made.bytes = range_count(made.positions) * moving->size;
    made.kind = transport_between(links, made.local, other);
    made.box = made.kind == TRANSPORT_MPI
                   ? &links->mpi_boxes
                   : transport_outbox(links, made.kind, made.local, of->sender);
    return made;
}

/* A stream repeats the one before it, so the first of a list never does. */
static bool can_share(const parcel *next)
{
    return next->stream->repeats && next[-1].kind == next->kind;
}

/* Each device fills its own outboxes. Its parcels follow each other in the list. */
static void place_in_outboxes(const transport *links, int slot, parcel_list sent)
{
    size_t used[TRANSPORT_KINDS] = {0};
    for (parcel *next = sent.items; next != sent.items + sent.count; next++) {
        if (next != sent.items && next[-1].local != next->local)
            memset(used, 0, sizeof used);
        if (next->kind == TRANSPORT_MPI)
            continue;
        size_t capacity = links->slot_bytes[next->kind];
        next->is_shared = can_share(next);
        next->offset =
            next->is_shared ? next[-1].offset : (size_t)slot * capacity + used[next->kind];
        used[next->kind] += next->is_shared ? 0 : round_up(next->bytes, PARCEL_ALIGNMENT);
        assert(used[next->kind] <= capacity);
    }
}

/* Each parcel is a message of its own. */
static void place_as_messages(size_t start, parcel_list list)
{
    for (parcel *next = list.items; next != list.items + list.count; next++)
        if (next->kind == TRANSPORT_MPI) {
            next->is_shared = can_share(next);
            next->offset = next->is_shared ? next[-1].offset : start;
            start += next->is_shared ? 0 : next->bytes;
        }
}

/* A collective takes all that is for one rank in one stretch. Two ranks can be given the same
 * stretch if it is a single parcel for both. */
static void place_by_rank(size_t start, parcel_list list, int ranks, int *table)
{
    int *counts = table, *offsets = counts + ranks, *filled = offsets + ranks, used = 0;
    memset(table, 0, 3 * (size_t)ranks * sizeof *table);
    for (parcel *next = list.items; next != list.items + list.count; next++)
        counts[next->rank] += next->kind == TRANSPORT_MPI ? (int)next->bytes : 0;
    for (parcel *next = list.items; next != list.items + list.count; next++) {
        int rank = next->rank, bytes = (int)next->bytes;
        if (next->kind != TRANSPORT_MPI || bytes == 0)
            continue;
        next->is_shared =
            can_share(next) && counts[rank] == bytes && counts[next[-1].rank] == bytes;
        if (filled[rank] == 0) {
            offsets[rank] = next->is_shared ? offsets[next[-1].rank] : used;
            used += next->is_shared ? 0 : counts[rank];
        }
        next->offset = start + (size_t)offsets[rank] + (size_t)filled[rank];
        filled[rank] += bytes;
    }
}

parcel_list parcels_lay_out(const exchange *moving, uint64_t round, direction way)
{
    const transport *links = &moving->call->context->transport;
    parcel_list list = parcels_of(moving, round, way);
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = describe(moving, &streams_of(moving, way)->streams[i], round, way);

    int slot = slot_of(moving, round);
    size_t start = transport_mpi_offset(links, way, slot);
    if (way == OUTGOING)
        place_in_outboxes(links, slot, list);
    if (moving->kept->plan.is_collective)
        place_by_rank(start, list, links->group->size, moving->kept->tables[slot][way]);
    else
        place_as_messages(start, list);
    return list;
}
