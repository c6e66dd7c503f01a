#include "device/launch.h"

#include "device/timing.h"

skl_status launch_run_range(launch *ready, int dims, const size_t *global, const size_t *group)
{
    device *on = ready->on;
    skl_status status = opencl_check(on, ready->code, "clSetKernelArg");
    THEN(status, opencl_check(on,
                              clEnqueueNDRangeKernel(on->queue, ready->kernel, (cl_uint)dims, NULL,
                                                     global, group, 0, NULL,
                                                     timing_event(on, "kernel", ready->label, 0)),
                              "clEnqueueNDRangeKernel"));
    if (status != SKL_OK)
        return FAIL(status, "cannot run \"%s\": %s", ready->label, message_buffer());
    on->monitor->counters[KERNEL_LAUNCHES]++;
    /* NVIDIA's driver has sent it already. */
    return on->ptx ? SKL_OK : device_flush(on);
}

skl_status launch_run(launch *ready, uint64_t groups, size_t group_size)
{
    size_t global = groups * group_size;
    return groups == 0 ? SKL_OK : launch_run_range(ready, 1, &global, &group_size);
}
