/* Memory of an NVIDIA GPU that both OpenCL and CUDA can address.
 *
 * OpenCL's own buffers have no CUDA pointer. So CUDA's driver allocates the memory and exports it
 * as a file descriptor, which OpenCL imports as a buffer and CUDA maps to a pointer. The buffer and
 * the mapping each keep the memory alive, and can be given up in either order. */
#ifndef DEVICE_CUDA_MEMORY_H
#define DEVICE_CUDA_MEMORY_H

#include <stdatomic.h>

#include "device/cuda_driver.h"
#include "skelter_cuda.h"

/* CUDA's side. It refers to no device or context of Skelter's, since it may outlive them. */
struct skl_cuda_memory {
    atomic_size_t references; /* one for the buffer pool, and one for each retain by the program */
    cuda_mapping mapping;
};

/* Whether the device is under NVIDIA's OpenCL driver, in a version that imports memory. */
bool cuda_memory_is_supported(const device *on);

/* Makes an OpenCL buffer of exported memory. The caller keeps the descriptor. */
skl_status cuda_memory_import(const device *on, int descriptor, size_t bytes, cl_mem *imported);

/* Allocates a multiple of CUDA_PAGE. The caller releases the two sides, with clReleaseMemObject and
 * skl_cuda_memory_release. A failure leaves nothing to release. */
skl_status cuda_memory_create(const device *on, size_t bytes, cl_mem *for_opencl,
                              skl_cuda_memory **for_cuda);

/* Whether the program holds a reference, besides the one that cuda_memory_create gave. */
bool cuda_memory_is_retained(const skl_cuda_memory *memory);

#endif
