/* NVIDIA's CUDA driver, for the one thing that its OpenCL lacks: device memory that another process
 * can open. The driver is loaded when first needed, so the library builds and runs without it. */
#ifndef DEVICE_CUDA_DRIVER_H
#define DEVICE_CUDA_DRIVER_H

#include "device/device.h"

/* Allocates a multiple of 2 MiB on the device. The memory lives as long as the descriptor, or an
 * import of it, does. */
skl_status cuda_export(const device *on, size_t bytes, int *descriptor);

/* Fails if the driver knows that the device's kernels cannot reach the other's memory. */
skl_status cuda_check_access(const device *on, const unsigned char other_uuid[UUID_BYTES]);

/* Exported memory under a CUDA pointer, which is what a CUDA-aware MPI takes. */
typedef struct {
    char *pointer; /* NULL if it is not mapped */
    size_t bytes;
    void *context; /* CUDA's primary context of the device */
    int ordinal;
} cuda_mapping;

/* Call cuda_unmap after a failure too. The caller keeps the descriptor. */
skl_status cuda_map(const device *on, int descriptor, size_t bytes, cuda_mapping *mapped);
void cuda_unmap(cuda_mapping *mapped);

/* Makes the mapping's context the calling thread's, as MPI needs, and gives the program's back.
 * Both do nothing for a zeroed mapping. */
skl_status cuda_enter(const cuda_mapping *mapped);
void cuda_leave(const cuda_mapping *mapped);

#endif
