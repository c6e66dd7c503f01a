#include "device/device.h"

#include <stdio.h>

#include "device/buffer.h"
#include "device/program.h"
#include "device/staging.h"
#include "device/timing.h"

enum { QUERY_NVIDIA_MAJOR = 0x4000, FIRST_WITH_WARP_SYNC = 7, FIRST_WITH_LARGE_CACHE = 9 };

/* NVIDIA's launches are so cheap that frequent marks might show beside them. */
enum { COMMANDS_PER_MARK = 2048, NVIDIA_COMMANDS_PER_MARK = 16384 };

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
    /* NVIDIA's driver states a quarter of the memory, and grants all that is free. */
    if (on->identity.platform_kind == PLATFORM_NVIDIA)
        on->limits[LIMIT_ALLOCATION] = on->limits[LIMIT_GLOBAL_MEMORY];
    /* AMD's hardware counts work-items in 32 bits, and nothing is known of the others'. */
    on->splits_launches =
        on->identity.kind != DEVICE_CPU && on->identity.platform_kind != PLATFORM_NVIDIA;
    return SKL_OK;
}

static skl_status choose_tuning(device *on, const options *settings)
{
    bool automatic = options_is(settings, OPTION_TUNING, "auto");
    on->gpu_shapes =
        automatic ? on->identity.kind != DEVICE_CPU : !options_is(settings, OPTION_TUNING, "cpu");
    if (!on->gpu_shapes || options_is(settings, OPTION_TUNING, "portable"))
        return SKL_OK;

    /* The platform decides: PoCL offers NVIDIA's GPUs and their queries, with another compiler. */
    platform_kind platform = on->identity.platform_kind;
    cl_uint major = 0;
    if (platform == PLATFORM_NVIDIA &&
        discovery_has_extension(on->identity.id, "cl_nv_device_attribute_query"))
        OPENCL(on, clGetDeviceInfo, on->identity.id, QUERY_NVIDIA_MAJOR, sizeof major, &major,
               NULL);
    on->ptx = major >= FIRST_WITH_WARP_SYNC;
    on->has_large_cache = major >= FIRST_WITH_LARGE_CACHE;
    /* OpenCL promises no progress between work-groups. These two keep a started one running. */
    on->look_back = on->ptx || (on->identity.kind == DEVICE_CPU && platform == PLATFORM_POCL);
    return SKL_OK;
}

const char *device_tuning(const device *on)
{
    return !on->gpu_shapes ? "cpu" : on->look_back ? "gpu" : "portable";
}

static skl_status open_queue(device *opened, const options *settings)
{
    const device_candidate *identity = &opened->identity;
    const monitor *watched = opened->monitor;
    RETURN_IF_ERROR(read_limits(opened));
    RETURN_IF_ERROR(choose_tuning(opened, settings));

    cl_int code;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)identity->platform_id, 0};
    opened->context = clCreateContext(properties, 1, &identity->id, NULL, NULL, &code);
    /* A loader may refuse a platform that it did not find itself, yet serve its devices. */
    if (code == CL_INVALID_PLATFORM)
        opened->context = clCreateContext(NULL, 1, &identity->id, NULL, NULL, &code);
    RETURN_IF_ERROR(opencl_check(opened, code, "clCreateContext"));
    opened->queue = clCreateCommandQueue(opened->context, identity->id,
                                         watched->tracing ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    RETURN_IF_ERROR(opencl_check(opened, code, "clCreateCommandQueue"));

    RETURN_IF_ERROR(buffer_pool_create(opened));
    RETURN_IF_ERROR(program_table_create(opened, options_get(settings, OPTION_CACHE_DIR)));
    RETURN_IF_ERROR(timing_start(opened));
    monitor_log(watched, "%s of %s, tuning %s", opened->label, identity->platform,
                device_tuning(opened));
    return SKL_OK;
}

skl_status device_open(const device_candidate *identity, int index, const options *settings,
                       monitor *watched, device *opened)
{
    *opened = (device){.identity = *identity, .index = index, .monitor = watched};
    (void)snprintf(opened->label, sizeof opened->label, "device %d (%s)", index, identity->name);
    guest_state program;
    guest_enter(&program);
    skl_status status = open_queue(opened, settings);
    guest_leave(&program);
    return status;
}

/* Whoever wants to hear of failed work has called device_finish; nothing here can be put right. */
void device_close(device *on)
{
    guest_state program;
    guest_enter(&program);
    if (on->queue)
        device_drain(on);
    if (on->backlog_mark)
        (void)clReleaseEvent(on->backlog_mark);
    timing_stop(on);
    staging_destroy(on);
    program_table_destroy(on);
    buffer_pool_destroy(on);
    if (on->queue)
        (void)clReleaseCommandQueue(on->queue);
    if (on->context)
        (void)clReleaseContext(on->context);
    guest_leave(&program);
    *on = (device){0};
}

skl_status device_flush(device *on)
{
    return opencl_check(on, DRIVER_CALL(clFlush(on->queue)), "clFlush");
}

/* After a fixed number of commands it waits for the last mark and sets the next. The queue
 * thus holds twice that many at most, and the device still has that many to do when the wait ends.
 */
skl_status device_count_command(device *on)
{
    if (++on->commands_since_mark < (on->ptx ? NVIDIA_COMMANDS_PER_MARK : COMMANDS_PER_MARK))
        return SKL_OK;
    on->commands_since_mark = 0;
    RETURN_IF_ERROR(device_await(on, &on->backlog_mark));
    return device_mark(on, &on->backlog_mark);
}

skl_status device_finish(device *on)
{
    uint64_t start = span_start(on->monitor);
    OPENCL(on, clFinish, on->queue);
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
    skl_status status = opencl_check(on, DRIVER_CALL(clWaitForEvents(1, mark)), "clWaitForEvents");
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
