#include "skeleton/buffers.h"

#include <stdlib.h>

#include "device/staging.h"

buffer *buffers_create(const skeleton_call *call, size_t bytes)
{
    buffer *buffers = NULL;
    LOCAL(call->entry, ALLOCATE(buffers, (size_t)call->context->local_count));
    FOR_EACH_DEVICE (d, call)
        LOCAL(call->entry, buffer_create(&call->context->devices[d], bytes, &buffers[d]));
    return buffers;
}

void buffers_release(const skeleton_call *call, buffer *buffers)
{
    for (int d = 0; buffers && d < call->context->local_count; d++)
        buffer_release(&call->context->devices[d], &buffers[d]);
    free(buffers);
}

char *gather_from_devices(const skeleton_call *call, const buffer *buffers, size_t bytes)
{
    skl_context *context = call->context;
    size_t ranks = (size_t)context->comm.size;
    char *all = NULL;
    int *tables = NULL;
    if ((size_t)context->device_count * bytes > LARGEST_MESSAGE)
        SHARED(call->entry, FAIL(SKL_ERR_MEMORY, "%d devices cannot each share %zu bytes",
                                 context->device_count, bytes));
    LOCAL(call->entry, ALLOCATE(all, (size_t)context->device_count * bytes));
    LOCAL(call->entry, ALLOCATE(tables, 2 * ranks));
    FOR_EACH_DEVICE (d, call)
        if (!range_is_empty(call_part(call, d)))
            LOCAL(call->entry,
                  staging_read_small(&context->devices[d], buffers[d], bytes,
                                     all + (size_t)(context->first_device + d) * bytes));
    if (entry_agree(call->entry) && all && tables) {
        parcels each = {all, tables, tables + ranks};
        for (size_t rank = 0; rank < ranks; rank++) {
            each.offsets[rank] = (int)(context->rank_cuts[rank] * bytes);
            each.counts[rank] =
                (int)(range_count(cuts_part(context->rank_cuts, (int)rank)) * bytes);
        }
        comm_gather_parcels(&context->comm, all + each.offsets[context->comm.rank], &each);
    } else {
        free(all);
        all = NULL;
    }
    free(tables);
    return all;
}
