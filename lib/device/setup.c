#include "device/setup.h"

#include <stdio.h>

#include "device/buffer.h"
#include "device/program.h"
#include "device/staging.h"
#include "device/timing.h"

/* The query for the major number of NVIDIA's compute capability, and the numbers that matter. */
enum { QUERY_NVIDIA_MAJOR = 0x4000, FIRST_WITH_WARP_SYNC = 7, FIRST_WITH_LARGE_CACHE = 9 };

static skl_status read_limits(device *on)
{
    cl_device_id id = on->identity.id;
    size_t group;
    cl_uint units;
    RETURN_IF_ERROR(OPENCL_CALL(on, clGetDeviceInfo, id, CL_DEVICE_LOCAL_MEM_SIZE, sizeof(cl_ulong),
                                &on->limits[LIMIT_LOCAL_MEMORY], NULL));
    RETURN_IF_ERROR(OPENCL_CALL(on, clGetDeviceInfo, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE,
                                sizeof(cl_ulong), &on->limits[LIMIT_ALLOCATION], NULL));
    RETURN_IF_ERROR(OPENCL_CALL(on, clGetDeviceInfo, id, CL_DEVICE_GLOBAL_MEM_SIZE,
                                sizeof(cl_ulong), &on->limits[LIMIT_GLOBAL_MEMORY], NULL));
    RETURN_IF_ERROR(OPENCL_CALL(on, clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_GROUP_SIZE,
                                sizeof group, &group, NULL));
    RETURN_IF_ERROR(OPENCL_CALL(on, clGetDeviceInfo, id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units,
                                &units, NULL));
    on->limits[LIMIT_WORK_GROUP] = group;
    on->limits[LIMIT_COMPUTE_UNITS] = units;
    /* NVIDIA's driver says that a buffer may take a quarter of the memory, but grants all. */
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

    /* The platform is tested, not the vendor: PoCL can offer NVIDIA's GPUs and answer this query,
     * but compiles for them with another compiler. */
    platform_kind platform = on->identity.platform_kind;
    cl_uint major = 0;
    if (platform == PLATFORM_NVIDIA &&
        discovery_has_extension(on->identity.id, "cl_nv_device_attribute_query"))
        RETURN_IF_ERROR(OPENCL_CALL(on, clGetDeviceInfo, on->identity.id, QUERY_NVIDIA_MAJOR,
                                    sizeof major, &major, NULL));
    on->ptx = major >= FIRST_WITH_WARP_SYNC;
    on->has_large_cache = major >= FIRST_WITH_LARGE_CACHE;
    /* OpenCL does not promise that a started work-group keeps running while another waits for it.
     * NVIDIA's GPUs and PoCL's CPU devices do keep it running. */
    on->look_back = on->ptx || (on->identity.kind == DEVICE_CPU && platform == PLATFORM_POCL);
    return SKL_OK;
}

const char *device_tuning(const device *on)
{
    if (!on->gpu_shapes)
        return "cpu";
    return on->look_back ? "gpu" : "portable";
}

static skl_status set_up(device *opened, const options *settings)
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
    process_state saved;
    process_state_save(&saved);
    skl_status status = set_up(opened, settings);
    process_state_restore(&saved);
    return status;
}

void device_close(device *on)
{
    process_state saved;
    process_state_save(&saved);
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
    process_state_restore(&saved);
    *on = (device){0};
}
