#include "skeleton/buffers.h"

#include <stdlib.h>

#include "device/staging.h"
#include "exchange/all_gather.h"

buffer *buffers_create(const skeleton_task *task, size_t bytes)
{
    buffer *buffers = NULL;
    if (task->call->status == SKL_OK)
        call_record_local(task->call, ALLOCATE(buffers, (size_t)task->context->local_count));
    FOR_EACH_DEVICE (d, task)
        call_record_local(task->call,
                          buffer_create(&task->context->devices[d], bytes, &buffers[d]));
    return buffers;
}

void buffers_release(const skeleton_task *task, buffer *buffers)
{
    for (int d = 0; buffers && d < task->context->local_count; d++)
        buffer_release(&task->context->devices[d], &buffers[d]);
    free(buffers);
}

void *gather_from_devices(const skeleton_task *task, const buffer *buffers, size_t bytes,
                          bool reports)
{
    all_gather values = {.call = task->call, .size = bytes, .reports = reports};
    char *own = all_gather_begin(&values);
    FOR_EACH_DEVICE (d, task)
        if (!range_is_empty(task_part(task, d)))
            call_record_local(task->call, staging_read_small(&task->context->devices[d], buffers[d],
                                                             0, bytes, own + (size_t)d * bytes));
    return all_gather_end(&values);
}
