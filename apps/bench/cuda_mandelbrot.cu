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

struct peer_state {
    scene view;
    uint32_t *image;
};

static bool open_peer(void *state, const mandelbrot_device *device, const scene *view)
{
    peer_state *job = static_cast<peer_state *>(state);
    job->view = *view;
    return cuda_select(device->name) &&
           BENCH_CUDA_OK(cudaMalloc(&job->image, sizeof(uint32_t) * view->width * view->height));
}

static bool run_peer(void *state, const size_t *group)
{
    const peer_state *job = static_cast<peer_state *>(state);
    const scene &view = job->view;
    dim3 block((uint)group[0], (uint)group[1]);
    dim3 grid((view.width + block.x - 1) / block.x, (view.height + block.y - 1) / block.y);
    draw<<<grid, block>>>(view.width, view.height, (real)view.left, (real)view.top, (real)view.step,
                          view.iterations, job->image);
    return BENCH_CUDA_OK(cudaGetLastError()) && BENCH_CUDA_OK(cudaStreamSynchronize(nullptr));
}

static bool fetch_peer(void *state, uint32_t *image)
{
    const peer_state *job = static_cast<peer_state *>(state);
    return BENCH_CUDA_OK(cudaMemcpy(image, job->image,
                                    sizeof *image * job->view.width * job->view.height,
                                    cudaMemcpyDeviceToHost));
}

static void close_peer(void *state)
{
    cuda_ok(cudaFree(static_cast<peer_state *>(state)->image), "cudaFree");
}

const mandelbrot_peer cuda_mandelbrot = {"cuda",   sizeof(peer_state), open_peer,
                                         run_peer, fetch_peer,         close_peer};
