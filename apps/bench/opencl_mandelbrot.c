/* The Mandelbrot set in plain OpenCL, on one device. */
#include "mandelbrot.h"

#include "opencl.h"

#include "bench/opencl_mandelbrot.cl.h"
#include "mandelbrot/shade.cl.h"

typedef struct {
    size_t width, height;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernel;
    cl_mem image;
} peer_state;

static bool open_peer(void *state, const mandelbrot_device *device, const scene *view)
{
    peer_state *job = state;
    *job = (peer_state){.width = view->width, .height = view->height};
    const char *sources[] = {"typedef float real;\n", shade_cl, opencl_mandelbrot_cl};
    float left = (float)view->left, top = (float)view->top, step = (float)view->step;
    cl_int code = CL_SUCCESS;
    job->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &code);
    if (!bench_cl_ok(code, "clCreateContext"))
        return false;
    job->queue = clCreateCommandQueue(job->context, device->id, 0, &code);
    if (!bench_cl_ok(code, "clCreateCommandQueue"))
        return false;
    job->program = clCreateProgramWithSource(job->context, 3, sources, NULL, &code);
    if (!bench_cl_ok(code, "clCreateProgramWithSource") ||
        !BENCH_CL_OK(clBuildProgram(job->program, 1, &device->id, "", NULL, NULL)))
        return false;
    job->kernel = clCreateKernel(job->program, "draw", &code);
    if (!bench_cl_ok(code, "clCreateKernel"))
        return false;
    job->image = clCreateBuffer(job->context, CL_MEM_WRITE_ONLY,
                                job->width * job->height * sizeof(uint32_t), NULL, &code);
    return bench_cl_ok(code, "clCreateBuffer") &&
           BENCH_CL_OK(clSetKernelArg(job->kernel, 0, sizeof view->width, &view->width)) &&
           BENCH_CL_OK(clSetKernelArg(job->kernel, 1, sizeof view->height, &view->height)) &&
           BENCH_CL_OK(clSetKernelArg(job->kernel, 2, sizeof left, &left)) &&
           BENCH_CL_OK(clSetKernelArg(job->kernel, 3, sizeof top, &top)) &&
           BENCH_CL_OK(clSetKernelArg(job->kernel, 4, sizeof step, &step)) &&
           BENCH_CL_OK(
               clSetKernelArg(job->kernel, 5, sizeof view->iterations, &view->iterations)) &&
           BENCH_CL_OK(clSetKernelArg(job->kernel, 6, sizeof(cl_mem), &job->image));
}

static bool run_peer(void *state, const size_t *group)
{
    const peer_state *job = state;
    size_t global[] = {(job->width + group[0] - 1) / group[0] * group[0],
                       (job->height + group[1] - 1) / group[1] * group[1]};
    return BENCH_CL_OK(clEnqueueNDRangeKernel(job->queue, job->kernel, 2, NULL, global, group, 0,
                                              NULL, NULL)) &&
           BENCH_CL_OK(clFinish(job->queue));
}

static bool fetch_peer(void *state, uint32_t *image)
{
    const peer_state *job = state;
    return BENCH_CL_OK(clEnqueueReadBuffer(job->queue, job->image, CL_TRUE, 0,
                                           job->width * job->height * sizeof *image, image, 0, NULL,
                                           NULL));
}

static void close_peer(void *state)
{
    const peer_state *job = state;
    if (job->image)
        bench_cl_ok(clReleaseMemObject(job->image), "clReleaseMemObject");
    if (job->kernel)
        bench_cl_ok(clReleaseKernel(job->kernel), "clReleaseKernel");
    if (job->program)
        bench_cl_ok(clReleaseProgram(job->program), "clReleaseProgram");
    if (job->queue)
        bench_cl_ok(clReleaseCommandQueue(job->queue), "clReleaseCommandQueue");
    if (job->context)
        bench_cl_ok(clReleaseContext(job->context), "clReleaseContext");
}

const mandelbrot_peer opencl_mandelbrot = {"opencl", sizeof(peer_state), open_peer,
                                           run_peer, fetch_peer,         close_peer};
