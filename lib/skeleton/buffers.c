#include "skeleton/buffers.h"

#include <stdlib.h>

#include "device/staging.h"
#include "exchange/gather.h"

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

void *gather_from_devices(const skeleton_call *call, const buffer *buffers, size_t bytes,
                          bool reports)
{
    gather values = {.call = call->entry, .size = bytes, .reports = reports};
    char *own = gather_begin(&values);
    FOR_EACH_DEVICE (d, call)
        if (!range_is_empty(call_part(call, d)))
            LOCAL(call->entry, staging_read_small(&call->context->devices[d], buffers[d], 0, bytes,
                                                  own + (size_t)d * bytes));
    return gather_end(&values);
}
