#include "exchange/packing.h"

#include <assert.h>

static device *device_of(const exchange *moving, int local)
{
    return &moving->call->context->devices[local];
}

/* Pinning takes as long as a large transfer, so it waits until a box is used. */
static void pin(device *on, arena *box)
{
    if (!box->on_device.memory)
        host_memory_pin(on, &box->on_host);
}

/* An exchange without `fields` is treated as one with a single field. */
static size_t count_fields(const exchange *moving)
{
    return moving->fields ? moving->field_count : 1;
}

static exchange_field field_of(const exchange *moving, size_t index)
{
    return moving->fields ? moving->fields[index] : (exchange_field){moving->size, moving->subject};
}

/* `start` is where the field's elements lie in the parcel's box. */
static skl_status move_field(const exchange *moving, const parcel *of, exchange_field field,
                             size_t start, direction way)
{
    device *on = device_of(moving, of->local);
    place elements = (way == OUTGOING ? moving->source : moving->target)(field.subject, of->local);
    size_t size = field.size;
    range rest = of->positions;
    piece next;
    while (stream_next_piece(of->stream, &rest, &next)) {
        size_t in_box = start + (next.position - of->positions.first) * size;
        size_t in_buffer = (elements.offset + next.offset) * size, bytes = next.count * size;
        if (way == OUTGOING)
            RETURN_IF_ERROR(arena_put(on, elements.in, in_buffer, of->box, in_box, bytes));
        else
            RETURN_IF_ERROR(arena_get(on, of->box, in_box, elements.in, in_buffer, bytes));
    }
    return SKL_OK;
}

static skl_status move_parcel(const exchange *moving, const parcel *of, direction way)
{
    pin(device_of(moving, of->local), of->box);
    size_t start = of->offset;
    for (size_t i = 0; i < count_fields(moving); i++) {
        RETURN_IF_ERROR(move_field(moving, of, field_of(moving, i), start, way));
        start += range_count(of->positions) * field_of(moving, i).size;
    }
    return SKL_OK;
}

skl_status pack_parcel(const exchange *moving, const parcel *going)
{
    if (going->bytes == 0 || going->reuses_previous)
        return SKL_OK;
    return move_parcel(moving, going, OUTGOING);
}

static bool is_for(const parcel *coming, int local)
{
    return coming->local == local && coming->bytes > 0;
}

/* Lists a device's parcels as arrivals. Kernels read peer parcels where they lie, in the sender's
 * outbox. The others are first copied to the device's scratch buffer. */
static skl_status collect_arrivals(const exchange *moving, parcel_list received, int local,
                                   range positions, size_t *count)
{
    device *on = device_of(moving, local);
    buffer scratch = moving->scratch[local];
    size_t used = 0;
    for (const parcel *next = received.items; next != received.items + received.count; next++) {
        if (!is_for(next, local))
            continue;
        assert(next->positions.first == positions.first && next->positions.end == positions.end);
        arrival found = {next->stream->sender, next->box->on_device, next->offset};
        if (next->kind != TRANSPORT_PEER) {
            assert(used + next->bytes <= scratch.bytes);
            pin(on, next->box);
            RETURN_IF_ERROR(arena_get(on, next->box, next->offset, scratch, used, next->bytes));
            found = (arrival){found.sender, scratch, used};
            used += round_up(next->bytes, PARCEL_ALIGNMENT);
        }
        moving->kept->arrivals[(*count)++] = found;
    }
    return SKL_OK;
}

/* All streams to the device have the same pieces, so the first parcel's stand for all. */
static skl_status fold_parcels(const exchange *moving, parcel_list received, int local)
{
    const parcel *first = received.items;
    while (!is_for(first, local))
        first++;
    arrival *arrivals = moving->kept->arrivals;
    size_t count = 0;
    RETURN_IF_ERROR(collect_arrivals(moving, received, local, first->positions, &count));
    range rest = first->positions;
    piece next;
    while (stream_next_piece(first->stream, &rest, &next)) {
        RETURN_IF_ERROR(moving->fold(moving->subject, local,
                                     (range){next.offset, next.offset + next.count}, arrivals,
                                     count));
        for (size_t i = 0; i < count; i++)
            arrivals[i].offset += next.count * moving->size;
    }
    return SKL_OK;
}

skl_status unpack_parcels(const exchange *moving, parcel_list received, int local)
{
    assert(parcels_involve(received, local));
    if (moving->fold)
        return fold_parcels(moving, received, local);
    for (const parcel *next = received.items; next != received.items + received.count; next++)
        if (is_for(next, local))
            RETURN_IF_ERROR(move_parcel(moving, next, INCOMING));
    return SKL_OK;
}

skl_status make_self_copies(const exchange *moving)
{
    const plan *planned = &moving->kept->plan;
    size_t size = moving->size;
    assert(planned->self_copy_count == 0 || !moving->fields);
    for (size_t i = 0; i < planned->self_copy_count; i++) {
        const self_copy *next = &planned->self_copies[i];
        int local = next->device - (int)planned->own.first;
        place from = moving->source(moving->subject, local);
        place to = moving->target(moving->subject, local);
        RETURN_IF_ERROR(buffer_copy(device_of(moving, local), from.in,
                                    (from.offset + next->from) * size, to.in,
                                    (to.offset + next->to) * size, next->count * size));
    }
    return SKL_OK;
}
