/* Keeps the host's and the devices' copies of a storage coherent, copying as late and as little as
 * possible.
 *
 * The host and each device have a set of the ranges that are valid there. These rules hold between
 * calls:
 *
 *   - An element that is valid on several sides has the same value on all of them.
 *   - An element that is valid on no side equals the storage's pattern.
 *   - A side's memory covers all that is valid there. A side with nothing valid needs no memory.
 *
 * Before a side reads a range, storage_to_device or storage_to_host copies the runs that are stale
 * there from the other side, or fills them with the pattern, and adds the range to the side's set.
 * When a side writes a range, a storage_mark_ function adds it to that side's set and removes it
 * from the other's. Data never moves between two devices here.
 *
 * Uploads are only queued, so the host's memory must not change or be freed until
 * storage_wait_for_uploads has waited for them. Downloads have finished when their call returns. */
#include <assert.h>
#include <string.h>

#include "device/staging.h"
#include "vector/storage.h"

enum { SMALLEST_PINNED = 256 << 10 };

/* Splits a range into runs that lie wholly inside a set or wholly outside it:
 *
 *     for (run_walk walk = {.set = &valid, .rest = elements}; next_run(&walk);)
 *         ... walk.run, walk.is_inside ...
 */
typedef struct {
    const range_set *set;
    range rest, run;
    bool is_inside;
} run_walk;

static bool next_run(run_walk *walk)
{
    if (range_is_empty(walk->rest))
        return false;
    walk->is_inside = range_set_leading(walk->set, walk->rest, &walk->run);
    walk->rest.first = walk->run.end;
    return true;
}

/* The elements that fit in memory of this size, if it starts with the element `origin`. */
static range capacity_of(const storage *of, uint64_t origin, size_t bytes)
{
    return (range){origin, origin + bytes / of->type->size};
}

static size_t bytes_of(const storage *of, range elements)
{
    return range_count(elements) * of->type->size;
}

static bool device_has_room(const storage *of, int local, range elements)
{
    const device_side *side = &of->sides[local];
    return range_covers(capacity_of(of, side->origin, side->memory.bytes), elements);
}

static size_t device_offset(const storage *of, int local, range elements)
{
    assert(device_has_room(of, local, elements));
    return (elements.first - of->sides[local].origin) * of->type->size;
}

void storage_repeat_pattern(const storage *of, range elements, char *to)
{
    size_t bytes = bytes_of(of, elements);
    if (bytes > 0)
        memcpy(to, of->pattern, of->type->size);
    /* Each copy doubles the part that is filled. */
    for (size_t done = of->type->size; done < bytes; done *= 2)
        memcpy(to + done, to, min_of(done, bytes - done));
}

/* Gives the host memory for this rank's whole range, keeping what is valid. */
static skl_status reserve_host(storage *of)
{
    host_side *host = &of->host;
    range needed = storage_rank_range(of);
    if (host->is_wrapped || range_covers(capacity_of(of, host->origin, host->memory.bytes), needed))
        return SKL_OK;
    RETURN_IF_ERROR(storage_wait_for_uploads(of));
    host_memory larger;
    RETURN_IF_ERROR(host_memory_create(bytes_of(of, needed), &larger));
    for (run_walk walk = {.set = &host->valid, .rest = needed}; next_run(&walk);)
        if (walk.is_inside)
            memcpy(larger.data + bytes_of(of, (range){needed.first, walk.run.first}),
                   storage_host_address(of, walk.run.first), bytes_of(of, walk.run));
    host_memory_destroy(&host->memory);
    host->memory = larger;
    host->origin = needed.first;
    return SKL_OK;
}

/* Copies what is valid on a device to a new buffer, which starts with the element `origin`. */
static skl_status copy_valid_runs(const storage *of, int local, buffer to, uint64_t origin)
{
    const device_side *side = &of->sides[local];
    for (run_walk walk = {.set = &side->valid, .rest = storage_part(of, local)}; next_run(&walk);)
        if (walk.is_inside)
            RETURN_IF_ERROR(buffer_copy(
                &of->context->devices[local], side->memory, device_offset(of, local, walk.run), to,
                bytes_of(of, (range){origin, walk.run.first}), bytes_of(of, walk.run)));
    return SKL_OK;
}

typedef skl_status buffer_creator(device *on, uint64_t bytes, buffer *created);

/* Gives a device a new buffer for `room`, which covers its part, and keeps what is valid. */
static skl_status replace_buffer(storage *of, int local, range room, buffer_creator *create)
{
    device *on = &of->context->devices[local];
    device_side *side = &of->sides[local];
    /* With nothing to keep, the old buffer goes first, so that the two never exist together. */
    if (side->valid.count == 0)
        buffer_release(on, &side->memory);
    buffer moved;
    RETURN_IF_ERROR(create(on, bytes_of(of, room), &moved));
    skl_status status = copy_valid_runs(of, local, moved, room.first);
    if (status != SKL_OK) {
        buffer_release(on, &moved);
        return status;
    }
    buffer_release(on, &side->memory);
    side->memory = moved;
    side->origin = room.first;
    return SKL_OK;
}

skl_status storage_reserve(storage *of, int local, bool at_start)
{
    range part = storage_part(of, local);
    if (range_is_empty(part) ||
        (device_has_room(of, local, part) && (!at_start || of->sides[local].origin == part.first)))
        return SKL_OK;
    return replace_buffer(of, local, part, buffer_create);
}

skl_status storage_reserve_for_cuda(storage *of, int local)
{
    const device_side *side = &of->sides[local];
    range part = storage_part(of, local);
    bool has_room = device_has_room(of, local, part);
    if (range_is_empty(part) || (has_room && side->memory.for_cuda))
        return SKL_OK;

    /* The new buffer keeps any spare room of the old one. A vector that goes back and forth between
     * SKL_BLOCK and SKL_COPY would otherwise outgrow it, and move again at every loan. */
    range room = has_room ? capacity_of(of, side->origin, side->memory.bytes) : part;
    return replace_buffer(of, local, room, buffer_create_for_cuda);
}

/* Counts a transfer that is about to be made. Pinning the host's memory takes longer than one
 * transfer saves, so it is pinned only once as many bytes have moved as it holds. */
static void pin_host_if_reused(storage *of, device *on, size_t bytes)
{
    host_side *host = &of->host;
    if (!host->is_wrapped && host->memory.bytes >= SMALLEST_PINNED &&
        host->bytes_moved >= host->memory.bytes) {
        host_memory_pin(on, &host->memory);
        host->bytes_moved = 0;
    }
    host->bytes_moved += bytes;
}

/* Whether a transfer should go through the device's pinned staging buffers. */
static bool needs_staging(const storage *of, device *on, size_t bytes)
{
    return !host_memory_is_pinned(&of->host.memory, on) && staging_pays(on, bytes);
}

static skl_status upload(storage *of, int local, range run)
{
    device *on = &of->context->devices[local];
    device_side *side = &of->sides[local];
    size_t bytes = bytes_of(of, run), offset = device_offset(of, local, run);
    const char *from = storage_host_address(of, run.first);

    pin_host_if_reused(of, on, bytes);
    if (needs_staging(of, on, bytes))
        return staging_upload(on, side->memory, offset, bytes, from);
    RETURN_IF_ERROR(buffer_upload(on, side->memory, offset, bytes, from));
    skl_status status = device_mark(on, &side->reading_host);
    if (status != SKL_OK)
        device_drain(on); /* without the marker, nothing later could wait for the upload */
    return status;
}

static skl_status refresh_device(storage *of, int local, range stale)
{
    for (run_walk walk = {.set = &of->host.valid, .rest = stale}; next_run(&walk);) {
        if (walk.is_inside)
            RETURN_IF_ERROR(upload(of, local, walk.run));
        else
            RETURN_IF_ERROR(buffer_fill(&of->context->devices[local], of->sides[local].memory,
                                        device_offset(of, local, walk.run), bytes_of(of, walk.run),
                                        of->pattern, of->type->size));
    }
    return SKL_OK;
}

skl_status storage_to_device(storage *of, int local, range elements)
{
    device_side *side = &of->sides[local];
    if (range_set_covers(&side->valid, elements))
        return SKL_OK;
    assert(range_covers(storage_part(of, local), elements));
    RETURN_IF_ERROR(storage_reserve(of, local, false));
    for (run_walk walk = {.set = &side->valid, .rest = elements}; next_run(&walk);)
        if (!walk.is_inside)
            RETURN_IF_ERROR(refresh_device(of, local, walk.run));
    return range_set_add(&side->valid, elements);
}

void storage_mark_device_written(storage *of, int local)
{
    range part = storage_part(of, local);
    device_side *side = &of->sides[local];
    of->is_uniform = false;
    /* After a failure there may be no buffer; the part then reads as the pattern. */
    range_set_assign(&side->valid, device_has_room(of, local, part) ? part : (range){0});
    /* All of a rank's devices are written in the same call, so the host keeps nothing. */
    range_set_assign(&of->host.valid, (range){0});
}

skl_status storage_mark_device_range_written(storage *of, int local, range elements)
{
    if (range_is_empty(elements))
        return SKL_OK;
    RETURN_IF_ERROR(range_set_add(&of->sides[local].valid, elements));
    return range_set_remove(&of->host.valid, elements);
}

void storage_adopt_buffer(storage *of, int local, uint64_t origin, buffer *contents)
{
    buffer earlier = of->sides[local].memory;
    of->sides[local].memory = *contents;
    of->sides[local].origin = origin;
    *contents = earlier;
    storage_mark_device_written(of, local);
}

skl_status storage_mark_host_written(storage *of, range elements)
{
    if (range_is_empty(elements))
        return SKL_OK;
    RETURN_IF_ERROR(reserve_host(of));
    RETURN_IF_ERROR(storage_wait_for_uploads(of));
    RETURN_IF_ERROR(range_set_add(&of->host.valid, elements));
    for (int d = 0; d < of->context->local_count; d++)
        RETURN_IF_ERROR(range_set_remove(&of->sides[d].valid, elements));
    return SKL_OK;
}

void storage_adopt_host(storage *of, host_memory *contents)
{
    host_side *host = &of->host;
    range own = storage_rank_range(of);
    storage_fill(of, of->pattern);
    of->is_uniform = false;
    range_set_assign(&host->valid, own);
    if (!host->is_wrapped) {
        host_memory earlier = host->memory;
        host->memory = *contents;
        host->origin = own.first;
        *contents = earlier;
    } else if (!range_is_empty(own)) {
        memcpy(host->memory.data, contents->data, bytes_of(of, own));
    }
}

static skl_status download(storage *of, int local, range run)
{
    device *on = &of->context->devices[local];
    buffer from = of->sides[local].memory;
    size_t bytes = bytes_of(of, run), offset = device_offset(of, local, run);
    char *to = storage_host_address(of, run.first);

    pin_host_if_reused(of, on, bytes);
    return needs_staging(of, on, bytes) ? staging_download(on, from, offset, bytes, to)
                                        : staging_read_small(on, from, offset, bytes, to);
}

static skl_status refresh_host(storage *of, int local, range stale)
{
    for (run_walk walk = {.set = &of->sides[local].valid, .rest = stale}; next_run(&walk);) {
        if (walk.is_inside)
            RETURN_IF_ERROR(download(of, local, walk.run));
        else
            storage_repeat_pattern(of, walk.run, storage_host_address(of, walk.run.first));
    }
    return SKL_OK;
}

skl_status storage_to_host(storage *of, range elements)
{
    if (range_set_covers(&of->host.valid, elements))
        return SKL_OK;
    assert(range_covers(storage_rank_range(of), elements));
    RETURN_IF_ERROR(reserve_host(of));
    RETURN_IF_ERROR(storage_wait_for_uploads(of));
    /* The devices of an SKL_COPY vector all have the same contents, so the first is enough. */
    int holders = of->distribution == SKL_COPY ? 1 : of->context->local_count;
    for (int d = 0; d < holders; d++) {
        range held = range_overlap(elements, storage_part(of, d));
        for (run_walk walk = {.set = &of->host.valid, .rest = held}; next_run(&walk);)
            if (!walk.is_inside)
                RETURN_IF_ERROR(refresh_host(of, d, walk.run));
    }
    return range_set_add(&of->host.valid, elements);
}
