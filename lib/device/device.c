#include "device/device.h"

#include <stdio.h>
#include <string.h>

#include "device/buffer.h"
#include "device/program.h"
#include "device/staging.h"
#include "device/timing.h"

enum { QUERY_NVIDIA_MAJOR = 0x4000, FIRST_WITH_WARP_SYNC = 7 };

static skl_status read_limits(device *on)
{
    cl_device_id id = on->identity.id;
    size_t group;
    cl_uint units;
    OPENCL(on, clGetDeviceInfo, id, CL_DEVICE_LOCAL_MEM_SIZE, sizeof(cl_ulong),
           &on->limits[LIMIT_LOCAL_MEMORY], NULL);
    OPENCL(on, clGetDeviceInfo, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof(cl_ulong),
           &on->limits[LIMIT_ALLOCATION], NULL);
    OPENCL(on, clGetDeviceInfo, id, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof(cl_ulong),
           &on->limits[LIMIT_GLOBAL_MEMORY], NULL);
    OPENCL(on, clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof group, &group, NULL);
    OPENCL(on, clGetDeviceInfo, id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    on->limits[LIMIT_WORK_GROUP] = group;
    on->limits[LIMIT_COMPUTE_UNITS] = units;
    return SKL_OK;
}

static skl_status choose_tuning(device *on, const options *settings)
{
    bool automatic = options_is(settings, OPTION_TUNING, "auto");
    on->gpu_shapes =
        automatic ? on->identity.kind != DEVICE_CPU : !options_is(settings, OPTION_TUNING, "cpu");
    if (!on->gpu_shapes || options_is(settings, OPTION_TUNING, "portable"))
        return SKL_OK;

    cl_uint major = 0;
    if (discovery_has_extension(on->identity.id, "cl_nv_device_attribute_query"))
        OPENCL(on, clGetDeviceInfo, on->identity.id, QUERY_NVIDIA_MAJOR, sizeof major, &major,
               NULL);
    on->ptx = major >= FIRST_WITH_WARP_SYNC;
    /* OpenCL promises no progress between work-groups. These two keep a started one running. */
    on->look_back = on->ptx || (on->identity.kind == DEVICE_CPU &&
                                strcmp(on->identity.platform, "Portable Computing Language") == 0);
    return SKL_OK;
}

const char *device_tuning(const device *on)
{
    return !on->gpu_shapes ? "cpu" : on->look_back ? "gpu" : "portable";
}

skl_status device_open(const device_candidate *identity, int index, const options *settings,
                       monitor *watched, device *opened)
{
    *opened = (device){.identity = *identity, .index = index, .monitor = watched};
    (void)snprintf(opened->label, sizeof opened->label, "device %d (%s)", index, identity->name);
    TRY(read_limits(opened));
    TRY(choose_tuning(opened, settings));

    cl_int code;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)identity->platform_id, 0};
    opened->context = clCreateContext(properties, 1, &identity->id, NULL, NULL, &code);
    TRY(opencl_check(opened, code, "clCreateContext"));
    opened->queue = clCreateCommandQueue(opened->context, identity->id,
                                         watched->tracing ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    TRY(opencl_check(opened, code, "clCreateCommandQueue"));

    TRY(buffer_pool_create(opened));
    TRY(program_table_create(opened, options_get(settings, OPTION_CACHE_DIR)));
    TRY(timing_start(opened));
    monitor_log(watched, "%s of %s, tuning %s", opened->label, identity->platform,
                device_tuning(opened));
    return SKL_OK;
}

/* Whoever wants to hear of failed work has called device_finish; nothing here can be put right. */
void device_close(device *on)
{
    if (on->queue)
        device_drain(on);
    timing_stop(on);
    staging_destroy(on);
    program_table_destroy(on);
    buffer_pool_destroy(on);
    if (on->queue)
        (void)clReleaseCommandQueue(on->queue);
    if (on->context)
        (void)clReleaseContext(on->context);
    *on = (device){0};
}

skl_status device_flush(device *on)
{
    return opencl_check(on, clFlush(on->queue), "clFlush");
}

skl_status device_finish(device *on)
{
    uint64_t start = span_start(on->monitor);
    OPENCL(on, clFinish, on->queue);
    span_end(on->monitor, "wait", "wait for device", start);
    return timing_collect(on);
}

void device_drain(device *on)
{
    (void)clFinish(on->queue);
}

skl_status device_mark(device *on, cl_event *mark)
{
    cl_event earlier = *mark, made;
    OPENCL(on, clEnqueueMarkerWithWaitList, on->queue, 0, NULL, &made);
    *mark = made;
    if (earlier)
        OPENCL(on, clReleaseEvent, earlier);
    return device_flush(on);
}

skl_status device_await(device *on, cl_event *mark)
{
    if (!*mark)
        return SKL_OK;
    uint64_t start = span_start(on->monitor);
    skl_status status = opencl_check(on, clWaitForEvents(1, mark), "clWaitForEvents");
    span_end(on->monitor, "wait", "wait for device", start);
    /* Callers go on to free memory that the queue may be using. */
    if (status != SKL_OK)
        device_drain(on);
    cl_int released = clReleaseEvent(*mark);
    *mark = NULL;
    THEN(status, opencl_check(on, released, "clReleaseEvent"));
    return status;
}
