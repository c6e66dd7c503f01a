/* Lazy copies: brings a range to the side that needs it, and no more than is stale. */
#include <string.h>

#include "device/staging.h"
#include "vector/storage.h"

enum { SMALLEST_PINNED = 256 << 10 };

/* Visits the runs of a range that lie inside a set or outside it, and says which. */
#define FOR_EACH_RUN(run, inside, set, within)                       \
    for (range rest_##run = (within), (run) = {0};                   \
         !range_is_empty(rest_##run) &&                              \
         ((inside) = range_set_leading(set, rest_##run, &(run)), 1); \
         rest_##run.first = (run).end)

static range capacity_of(const storage *of, uint64_t origin, size_t bytes)
{
    return (range){origin, origin + bytes / of->type->size};
}

static size_t bytes_of(const storage *of, range elements)
{
    return range_count(elements) * of->type->size;
}

static size_t device_offset(const storage *of, int local, range elements)
{
    return (elements.first - of->sides[local].origin) * of->type->size;
}

void storage_repeat_pattern(const storage *of, range elements, char *to)
{
    size_t bytes = bytes_of(of, elements);
    if (bytes > 0)
        memcpy(to, of->pattern, of->type->size);
    for (size_t done = of->type->size; done < bytes; done *= 2)
        memcpy(to + done, to, min_of(done, bytes - done));
}

skl_status storage_settle_host(storage *of)
{
    skl_status status = SKL_OK;
    for (int d = 0; d < of->context->local_count; d++) {
        skl_status waited = device_await(&of->context->devices[d], &of->sides[d].reading_host);
        if (status == SKL_OK)
            status = waited;
    }
    return status;
}

static skl_status reserve_host(storage *of)
{
    host_side *host = &of->host;
    range needed = storage_rank_range(of);
    if (host->is_wrapped || range_covers(capacity_of(of, host->origin, host->memory.bytes), needed))
        return SKL_OK;
    RETURN_IF_ERROR(storage_settle_host(of));
    host_memory larger;
    RETURN_IF_ERROR(host_memory_create(bytes_of(of, needed), &larger));
    bool valid;
    FOR_EACH_RUN (run, valid, &host->valid, needed)
        if (valid)
            memcpy(larger.data + bytes_of(of, (range){needed.first, run.first}),
                   storage_host_address(of, run.first), bytes_of(of, run));
    host_memory_destroy(&host->memory);
    host->memory = larger;
    host->origin = needed.first;
    return SKL_OK;
}

skl_status storage_reserve(storage *of, int local, bool at_start)
{
    device *on = &of->context->devices[local];
    device_side *side = &of->sides[local];
    range part = storage_part(of, local);
    if (range_is_empty(part) ||
        (range_covers(capacity_of(of, side->origin, side->memory.bytes), part) &&
         (!at_start || side->origin == part.first)))
        return SKL_OK;

    if (side->valid.count == 0)
        buffer_release(on, &side->memory);
    buffer moved;
    RETURN_IF_ERROR(buffer_create(on, bytes_of(of, part), &moved));
    skl_status status = SKL_OK;
    bool valid;
    FOR_EACH_RUN (run, valid, &side->valid, part)
        if (valid)
            if (status == SKL_OK)
                status =
                    buffer_copy(on, side->memory, device_offset(of, local, run), moved,
                                bytes_of(of, (range){part.first, run.first}), bytes_of(of, run));
    buffer_release(on, status == SKL_OK ? &side->memory : &moved);
    RETURN_IF_ERROR(status);
    side->memory = moved;
    side->origin = part.first;
    return SKL_OK;
}

/* Accounts for a transfer, and says whether it should go through pinned slots. Pinning the memory
 * itself takes longer than that, so it waits until the memory proves to be reused. */
static bool is_staged(storage *of, device *on, size_t bytes)
{
    host_side *host = &of->host;
    if (!host->is_wrapped && host->memory.bytes >= SMALLEST_PINNED &&
        host->bytes_moved >= host->memory.bytes) {
        host_memory_pin(on, &host->memory);
        host->bytes_moved = 0;
    }
    host->bytes_moved += bytes;
    return !host_memory_is_pinned(&host->memory, on) && staging_pays(on, bytes);
}

static skl_status upload(storage *of, int local, range run)
{
    device *on = &of->context->devices[local];
    device_side *side = &of->sides[local];
    size_t bytes = bytes_of(of, run), offset = device_offset(of, local, run);
    const char *from = storage_host_address(of, run.first);

    if (is_staged(of, on, bytes))
        return staging_upload(on, side->memory, offset, bytes, from);
    RETURN_IF_ERROR(buffer_upload(on, side->memory, offset, bytes, from));
    skl_status status = device_mark(on, &side->reading_host);
    if (status != SKL_OK)
        device_drain(on); /* without a mark, nothing later could wait for the upload */
    return status;
}

skl_status storage_to_device(storage *of, int local, range elements)
{
    device_side *side = &of->sides[local];
    if (range_set_covers(&side->valid, elements))
        return SKL_OK;
    RETURN_IF_ERROR(storage_reserve(of, local, false));
    bool on_device, on_host;
    FOR_EACH_RUN (stale, on_device, &side->valid, elements) {
        if (on_device)
            continue;
        FOR_EACH_RUN (run, on_host, &of->host.valid, stale)
            RETURN_IF_ERROR(on_host ? upload(of, local, run)
                                    : buffer_fill(&of->context->devices[local], side->memory,
                                                  device_offset(of, local, run), bytes_of(of, run),
                                                  of->pattern, of->type->size));
    }
    return range_set_add(&side->valid, elements);
}

void storage_mark_device_written(storage *of, int local)
{
    range part = storage_part(of, local);
    device_side *side = &of->sides[local];
    of->is_uniform = false;
    /* After a failure there may be no buffer; the part then reads as the pattern. */
    bool has_room = range_covers(capacity_of(of, side->origin, side->memory.bytes), part);
    range_set_assign(&side->valid, has_room ? part : (range){0});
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
    RETURN_IF_ERROR(storage_settle_host(of));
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

    return is_staged(of, on, bytes) ? staging_download(on, from, offset, bytes, to)
                                    : staging_read_small(on, from, offset, bytes, to);
}

static skl_status refresh_host(storage *of, int local, range stale)
{
    bool on_device;
    FOR_EACH_RUN (run, on_device, &of->sides[local].valid, stale) {
        if (on_device)
            RETURN_IF_ERROR(download(of, local, run));
        else
            storage_repeat_pattern(of, run, storage_host_address(of, run.first));
    }
    return SKL_OK;
}

skl_status storage_to_host(storage *of, range elements)
{
    if (range_set_covers(&of->host.valid, elements))
        return SKL_OK;
    RETURN_IF_ERROR(reserve_host(of));
    RETURN_IF_ERROR(storage_settle_host(of));
    int holders = of->distribution == SKL_COPY ? 1 : of->context->local_count;
    bool on_host;
    for (int d = 0; d < holders; d++)
        FOR_EACH_RUN (run, on_host, &of->host.valid, range_overlap(elements, storage_part(of, d)))
            if (!on_host)
                RETURN_IF_ERROR(refresh_host(of, d, run));
    return range_set_add(&of->host.valid, elements);
}
