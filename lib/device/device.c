#include "device/device.h"

#include "device/timing.h"

/* NVIDIA's launches are so cheap that frequent marks might show beside them. */
enum { COMMANDS_PER_MARK = 2048, NVIDIA_COMMANDS_PER_MARK = 16384 };

skl_status device_flush(device *on)
{
    return OPENCL_CALL(on, clFlush, on->queue);
}

/* Every N commands, this waits for the mark that it set N commands ago, and sets a new one. So the
 * queue never holds more than 2 N commands. The wait does not make the device idle either, since
 * the last N are queued behind the mark. */
skl_status device_count_command(device *on)
{
    unsigned interval = on->ptx ? NVIDIA_COMMANDS_PER_MARK : COMMANDS_PER_MARK;
    if (++on->commands_since_mark < interval)
        return SKL_OK;
    on->commands_since_mark = 0;
    RETURN_IF_ERROR(device_await(on, &on->backlog_mark));
    return device_mark(on, &on->backlog_mark);
}

skl_status device_finish(device *on)
{
    uint64_t start = span_start(on->monitor);
    RETURN_IF_ERROR(OPENCL_CALL(on, clFinish, on->queue));
    on->commands_since_mark = 0;
    span_end(on->monitor, "wait", "wait for device", start);
    return timing_collect(on);
}

void device_drain(device *on)
{
    (void)DRIVER_CALL(clFinish(on->queue));
}

skl_status device_mark(device *on, cl_event *mark)
{
    cl_event earlier = *mark, made;
    RETURN_IF_ERROR(OPENCL_CALL(on, clEnqueueMarkerWithWaitList, on->queue, 0, NULL, &made));
    *mark = made;
    if (earlier)
        RETURN_IF_ERROR(OPENCL_CALL(on, clReleaseEvent, earlier));
    return device_flush(on);
}

skl_status device_await(device *on, cl_event *mark)
{
    if (!*mark)
        return SKL_OK;
    uint64_t start = span_start(on->monitor);
    skl_status status = OPENCL_CALL(on, clWaitForEvents, 1, mark);
    span_end(on->monitor, "wait", "wait for device", start);
    /* Callers go on to free memory that the queue may be using. */
    if (status != SKL_OK)
        device_drain(on);
    cl_int released = clReleaseEvent(*mark);
    *mark = NULL;
    if (status == SKL_OK)
        status = opencl_check(on, released, "clReleaseEvent");
    return status;
}
