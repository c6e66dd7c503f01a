/* The Mandelbrot set in plain CUDA, on one device. */
#include "mandelbrot.h"

#include "cuda_device.cuh"
#include "mandelbrot/opencl_subset.h"

#include <math.h>

typedef float real;
#include "mandelbrot/shade.cl"

static __global__ void draw(uint width, uint height, real left, real top, real step,
                            uint iterations, uint *image)
{
    uint x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        image[(ulong)y * width + x] =
            shade(fma((real)x, step, left), fma((real)y, -step, top), iterations);
}

struct twin {
    scene view;
    uint32_t *image;
};

static bool open_twin(void *state, const char *device_name, const scene *view)
{
    twin *job = static_cast<twin *>(state);
    job->view = *view;
    BENCH_TRY(cuda_select(device_name));
    BENCH_CUDA(cudaMalloc(&job->image, sizeof(uint32_t) * view->width * view->height));
    return true;
}

static bool run_twin(void *state, const size_t *group)
{
    const twin *job = static_cast<twin *>(state);
    const scene &view = job->view;
    dim3 block((uint)group[0], (uint)group[1]);
    dim3 grid((view.width + block.x - 1) / block.x, (view.height + block.y - 1) / block.y);
    draw<<<grid, block>>>(view.width, view.height, (real)view.left, (real)view.top, (real)view.step,
                          view.iterations, job->image);
    BENCH_CUDA(cudaGetLastError());
    BENCH_CUDA(cudaStreamSynchronize(nullptr));
    return true;
}

static bool fetch_twin(void *state, uint32_t *image)
{
    const twin *job = static_cast<twin *>(state);
    BENCH_CUDA(cudaMemcpy(image, job->image, sizeof *image * job->view.width * job->view.height,
                          cudaMemcpyDeviceToHost));
    return true;
}

static void close_twin(void *state)
{
    cuda_succeeded(cudaFree(static_cast<twin *>(state)->image), "cudaFree");
}

const mandelbrot_twin cuda_mandelbrot = {"cuda",   sizeof(twin), open_twin,
                                         run_twin, fetch_twin,   close_twin};
