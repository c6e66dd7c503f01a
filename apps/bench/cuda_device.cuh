/* What the CUDA peers share. */
#ifndef BENCH_CUDA_DEVICE_CUH
#define BENCH_CUDA_DEVICE_CUH

#include "peers.h"

#include <cstring>
#include <cub/version.cuh>
#include <cuda_runtime.h>
#include <thrust/version.h>

/* Clears the error, or the next case's first launch would be blamed for it. */
inline bool cuda_succeeded(cudaError_t code, const char *call)
{
    if (code == cudaSuccess)
        return true;
    cudaGetLastError();
    return bench_fail("%s from %s", cudaGetErrorString(code), call);
}

#define BENCH_CUDA(...) BENCH_TRY(cuda_succeeded((__VA_ARGS__), #__VA_ARGS__))

inline void cuda_note_versions()
{
    bench_note_version("cuda", "CUDA %d.%d", CUDART_VERSION / 1000, CUDART_VERSION / 10 % 100);
    bench_note_version("cub", "CUB %d.%d.%d", CUB_MAJOR_VERSION, CUB_MINOR_VERSION,
                       CUB_SUBMINOR_VERSION);
    bench_note_version("thrust", "Thrust %d.%d.%d", THRUST_MAJOR_VERSION, THRUST_MINOR_VERSION,
                       THRUST_SUBMINOR_VERSION);
}

/* Every CUDA peer starts here. Devices of one name are equally fast, so any of them will do. */
inline bool cuda_select(const char *name)
{
    cuda_note_versions();
    int count = 0;
    BENCH_CUDA(cudaGetDeviceCount(&count));
    for (int device = 0; device < count; device++) {
        cudaDeviceProp properties;
        BENCH_CUDA(cudaGetDeviceProperties(&properties, device));
        if (std::strstr(properties.name, name))
            return cuda_succeeded(cudaSetDevice(device), "cudaSetDevice");
    }
    return bench_fail("CUDA has no device named \"%s\"", name);
}

inline bool cuda_allocate(size_t bytes, void **memory)
{
    BENCH_CUDA(cudaMalloc(memory, bytes));
    return bench_defer([](void *resource) { cuda_succeeded(cudaFree(resource), "cudaFree"); },
                       *memory);
}

#endif
