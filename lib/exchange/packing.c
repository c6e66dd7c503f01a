#include "exchange/packing.h"

#include <assert.h>

#include "device/program.h"
#include "kernels/pack.cl.h"

enum { INDEXED_GROUP = 256 };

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

/* ---- Pieces that are listed by index ---- */

static skl_status upload_indices(const exchange *moving, int local)
{
    const plan *planned = &moving->kept->plan;
    buffer *indices = &moving->kept->indices[local];
    if (indices->memory)
        return SKL_OK;
    device *on = device_of(moving, local);
    size_t bytes = planned->index_count * sizeof *planned->indices;
    TRY(buffer_create(on, bytes, indices));
    skl_status status = buffer_write(on, *indices, 0, bytes, planned->indices);
    if (status != SKL_OK)
        buffer_release(on, indices);
    return status;
}

/* Elements move as words, the widest that divide their size. */
static skl_status start_moving_words(device *on, size_t size, size_t *word, launch *started)
{
    static const char *const types[] = {"uchar", "ushort", "uint", "uint2", "uint4"};
    size_t choice = least((size_t)__builtin_ctzll(size), COUNT_OF(types) - 1);
    *word = (size_t)1 << choice;
    digest key = digest_join_string(digest_bytes(pack_cl, sizeof pack_cl), types[choice]);
    *started = (launch){.on = on, .kernel = program_find(on, key), .label = "pack"};
    if (started->kernel)
        return SKL_OK;
    text source = {0};
    text_format(&source, "typedef %s skl_word;\n%s", types[choice], pack_cl);
    skl_status status = text_status(&source);
    THEN(status, program_build(on, key, text_string(&source), "", "skl_move_indexed",
                               started->label, &started->kernel));
    text_free(&source);
    return status;
}

static skl_status launch_indexed(const exchange *moving, int local, const piece *listed,
                                 place elements, buffer packed, size_t offset, direction way)
{
    device *on = device_of(moving, local);
    size_t word;
    launch run;
    TRY(upload_indices(moving, local));
    TRY(start_moving_words(on, moving->size, &word, &run));
    uint64_t width = moving->size / word;
    launch_place(&run, (place){elements.in, elements.offset * width});
    launch_place(&run, (place){moving->kept->indices[local], listed->offset});
    launch_place(&run, (place){packed, offset / word});
    launch_ulong(&run, listed->count * width);
    launch_uint(&run, width);
    launch_uint(&run, way == INCOMING);
    size_t group = least(INDEXED_GROUP, on->limits[LIMIT_WORK_GROUP]);
    return launch_run(&run, divide_up(listed->count * width, group), group);
}

/* Kernels use a peer's outbox in place. Any other box is reached through a scratch buffer. */
static skl_status move_indexed(const exchange *moving, const parcel *of, const piece *listed,
                               place elements, size_t offset, direction way)
{
    if (of->kind == TRANSPORT_PEER)
        return launch_indexed(moving, of->local, listed, elements, of->box->on_device, offset, way);
    device *on = device_of(moving, of->local);
    size_t bytes = listed->count * moving->size;
    buffer scratch;
    TRY(buffer_create(on, bytes, &scratch));
    skl_status status =
        way == INCOMING ? arena_get(on, of->box, offset, scratch, 0, bytes) : SKL_OK;
    THEN(status, launch_indexed(moving, of->local, listed, elements, scratch, 0, way));
    if (way == OUTGOING)
        THEN(status, arena_put(on, scratch, 0, of->box, offset, bytes));
    buffer_release(on, &scratch);
    return status;
}

/* ---- Whole parcels ---- */

/* An exchange without fields is its own only one. */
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
        assert(!next.is_indexed || !moving->fields);
        size_t in_box = start + (next.position - of->positions.first) * size;
        size_t in_buffer = (elements.offset + next.offset) * size, bytes = next.count * size;
        if (next.is_indexed)
            TRY(move_indexed(moving, of, &next, elements, in_box, way));
        else if (way == OUTGOING)
            TRY(arena_put(on, elements.in, in_buffer, of->box, in_box, bytes));
        else
            TRY(arena_get(on, of->box, in_box, elements.in, in_buffer, bytes));
    }
    return SKL_OK;
}

static skl_status move_parcel(const exchange *moving, const parcel *of, direction way)
{
    pin(device_of(moving, of->local), of->box);
    size_t start = of->offset;
    for (size_t i = 0; i < count_fields(moving); i++) {
        TRY(move_field(moving, of, field_of(moving, i), start, way));
        start += range_count(of->positions) * field_of(moving, i).size;
    }
    return SKL_OK;
}

skl_status pack_parcel(const exchange *moving, const parcel *going)
{
    if (going->bytes == 0 || going->is_shared)
        return SKL_OK;
    return move_parcel(moving, going, OUTGOING);
}

static bool is_for(const parcel *coming, int local)
{
    return coming->local == local && coming->bytes > 0;
}

/* Lists a device's parcels as arrivals. Those that its kernels cannot read are copied to scratch.
 */
static skl_status collect_arrivals(const exchange *moving, parcel_list received, int local,
                                   size_t *count)
{
    device *on = device_of(moving, local);
    buffer scratch = moving->scratch[local];
    size_t used = 0;
    for (const parcel *next = received.items; next != received.items + received.count; next++) {
        if (!is_for(next, local))
            continue;
        arrival found = {next->stream->sender, next->box->on_device, next->offset};
        if (next->kind != TRANSPORT_PEER) {
            assert(used + next->bytes <= scratch.bytes);
            pin(on, next->box);
            TRY(arena_get(on, next->box, next->offset, scratch, used, next->bytes));
            found = (arrival){found.sender, scratch, used};
            used += round_up(next->bytes, PARCEL_ALIGNMENT);
        }
        moving->kept->arrivals[(*count)++] = found;
    }
    return SKL_OK;
}

static skl_status fold_parcels(const exchange *moving, parcel_list received, int local)
{
    const parcel *model = received.items;
    while (!is_for(model, local))
        model++;
    arrival *arrivals = moving->kept->arrivals;
    size_t count = 0;
    TRY(collect_arrivals(moving, received, local, &count));
    range rest = model->positions;
    piece next;
    while (stream_next_piece(model->stream, &rest, &next)) {
        assert(!next.is_indexed);
        TRY(moving->fold(moving->subject, local, (range){next.offset, next.offset + next.count},
                         arrivals, count));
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
            TRY(move_parcel(moving, next, INCOMING));
    return SKL_OK;
}

skl_status copy_kept_pieces(const exchange *moving)
{
    const plan *planned = &moving->kept->plan;
    size_t size = moving->size;
    assert(planned->kept_count == 0 || !moving->fields);
    for (size_t i = 0; i < planned->kept_count; i++) {
        const kept_piece *next = &planned->kept[i];
        int local = next->device - (int)planned->own.first;
        place from = moving->source(moving->subject, local);
        place to = moving->target(moving->subject, local);
        TRY(buffer_copy(device_of(moving, local), from.in, (from.offset + next->from) * size, to.in,
                        (to.offset + next->to) * size, next->count * size));
    }
    return SKL_OK;
}
