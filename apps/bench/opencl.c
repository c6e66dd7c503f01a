#include "opencl.h"

#include <string.h>

bool bench_cl_ok(cl_int code, const char *call)
{
    return code == CL_SUCCESS || bench_fail("OpenCL error %d from %s", code, call);
}

static bool property_holds(const skl_context *context, const char *name, const char *word)
{
    const char *value = NULL;
    return skl_device_property(context, 0, name, &value) == SKL_OK && strstr(value, word);
}

bool bench_on_gpu(const skl_context *context)
{
    return property_holds(context, "type", "gpu");
}

bool bench_on_nvidia(const skl_context *context)
{
    return property_holds(context, "platform", "NVIDIA");
}

static void release_program(void *program)
{
    (void)bench_cl_ok(clReleaseProgram(program), "clReleaseProgram");
}

static void release_kernel(void *kernel)
{
    (void)bench_cl_ok(clReleaseKernel(kernel), "clReleaseKernel");
}

static void release_buffer(void *buffer)
{
    (void)bench_cl_ok(clReleaseMemObject(buffer), "clReleaseMemObject");
}

bool bench_cl_program(const skl_cl_device *device, const char **sources, cl_program *program)
{
    cl_uint count = 0;
    while (sources[count])
        count++;
    cl_int code = CL_SUCCESS;
    *program = clCreateProgramWithSource(device->context, count, sources, NULL, &code);
    if (!bench_cl_ok(code, "clCreateProgramWithSource") || !bench_defer(release_program, *program))
        return false;
    code = clBuildProgram(*program, 1, &device->id, "", NULL, NULL);
    if (code == CL_SUCCESS)
        return true;

    size_t size = 0;
    if (!BENCH_CL_OK(
            clGetProgramBuildInfo(*program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size)))
        return false;
    char *log = bench_allocate(size + 1);
    if (!log || !BENCH_CL_OK(clGetProgramBuildInfo(*program, device->id, CL_PROGRAM_BUILD_LOG, size,
                                                   log, NULL)))
        return false;
    return bench_fail("OpenCL error %d from clBuildProgram: %s", code, log);
}

bool bench_cl_kernel(cl_program program, const char *name, cl_kernel *kernel)
{
    cl_int code = CL_SUCCESS;
    *kernel = clCreateKernel(program, name, &code);
    return bench_cl_ok(code, "clCreateKernel") && bench_defer(release_kernel, *kernel);
}

bool bench_cl_arguments(cl_kernel kernel, cl_uint count, const bench_cl_argument *arguments)
{
    for (cl_uint place = 0; place < count; place++)
        if (!BENCH_CL_OK(
                clSetKernelArg(kernel, place, arguments[place].size, arguments[place].value)))
            return false;
    return true;
}

bool bench_cl_launch(const skl_cl_device *device, cl_kernel kernel, uint64_t items, size_t group)
{
    size_t global = (items + group - 1) / group * group;
    return BENCH_CL_OK(
        clEnqueueNDRangeKernel(device->queue, kernel, 1, NULL, &global, &group, 0, NULL, NULL));
}

static bool create_buffer(const skl_cl_device *device, cl_mem_flags flags, size_t bytes,
                          cl_mem *buffer)
{
    cl_int code = CL_SUCCESS;
    *buffer = clCreateBuffer(device->context, flags, bytes, NULL, &code);
    return bench_cl_ok(code, "clCreateBuffer") && bench_defer(release_buffer, *buffer);
}

bool bench_cl_buffer(const skl_cl_device *device, size_t bytes, cl_mem *buffer)
{
    return create_buffer(device, CL_MEM_READ_WRITE, bytes, buffer);
}

typedef struct {
    cl_command_queue queue;
    cl_mem buffer;
    void *memory;
} mapping;

static void unmap(void *resource)
{
    const mapping *map = resource;
    cl_int code = clEnqueueUnmapMemObject(map->queue, map->buffer, map->memory, 0, NULL, NULL);
    if (bench_cl_ok(code, "clEnqueueUnmapMemObject"))
        (void)bench_cl_ok(clFinish(map->queue), "clFinish");
}

bool bench_cl_pinned(const skl_cl_device *device, size_t bytes, void **memory)
{
    mapping *map = bench_allocate(sizeof *map);
    if (!map)
        return false;
    map->queue = device->queue;
    if (!create_buffer(device, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, &map->buffer))
        return false;
    cl_int code = CL_SUCCESS;
    map->memory = clEnqueueMapBuffer(map->queue, map->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                     0, bytes, 0, NULL, NULL, &code);
    *memory = map->memory;
    return bench_cl_ok(code, "clEnqueueMapBuffer") && bench_defer(unmap, map);
}
