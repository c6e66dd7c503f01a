/* What the CUDA peers share. */
#ifndef BENCH_CUDA_DEVICE_CUH
#define BENCH_CUDA_DEVICE_CUH

#include "peers.h"

#include <cstring>
#include <cub/version.cuh>
#include <cuda_runtime.h>
#include <thrust/version.h>

/* Clears the error, or the next case's first launch would be blamed for it. */
inline bool cuda_ok(cudaError_t code, const char *call)
{
    if (code == cudaSuccess)
        return true;
    cudaGetLastError();
    return bench_fail("%s from %s", cudaGetErrorString(code), call);
}

#define BENCH_CUDA_OK(...) cuda_ok((__VA_ARGS__), #__VA_ARGS__)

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
    if (!BENCH_CUDA_OK(cudaGetDeviceCount(&count)))
        return false;
    for (int device = 0; device < count; device++) {
        cudaDeviceProp properties;
        if (!BENCH_CUDA_OK(cudaGetDeviceProperties(&properties, device)))
            return false;
        if (std::strstr(properties.name, name))
            return cuda_ok(cudaSetDevice(device), "cudaSetDevice");
    }
    return bench_fail("CUDA has no device named \"%s\"", name);
}

inline bool cuda_allocate(size_t bytes, void **memory)
{
    return BENCH_CUDA_OK(cudaMalloc(memory, bytes)) &&
           bench_defer([](void *resource) { cuda_ok(cudaFree(resource), "cudaFree"); }, *memory);
}

#endif
