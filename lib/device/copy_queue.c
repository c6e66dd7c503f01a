#include "device/copy_queue.h"

skl_status copy_queue_open(device *on, copy_queue *opened)
{
    cl_int code;
    opened->inactive = DRIVER_CALL(clCreateCommandQueue(
        on->context, on->identity.id, on->monitor->tracing ? CL_QUEUE_PROFILING_ENABLE : 0, &code));
    return opencl_check(on, code, "clCreateCommandQueue");
}

void copy_queue_close(copy_queue *closed)
{
    if (closed->inactive) /* it fails only for a handle that is not one */
        (void)DRIVER_CALL(clReleaseCommandQueue(closed->inactive));
    closed->inactive = NULL;
}

void copy_queue_swap(device *on, copy_queue *second)
{
    cl_command_queue in_use = on->queue;
    on->queue = second->inactive;
    second->inactive = in_use;
}
