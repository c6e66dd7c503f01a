/* NVIDIA's CUDA driver, for the one thing that its OpenCL lacks: device memory that can be exported
 * as a file descriptor. Another process can import such memory, and CUDA can map it to a pointer.
 * The driver is loaded when first needed, so the library builds and runs without it. */
#ifndef DEVICE_CUDA_DRIVER_H
#define DEVICE_CUDA_DRIVER_H

#include "device/device.h"

/* The size of exported memory is a multiple of this. */
enum { CUDA_PAGE = 2 << 20 };

/* CUDA's number for the device, which need not be OpenCL's. */
skl_status cuda_find_ordinal(const device *on, int *ordinal);

/* Allocates memory on the device. It lives as long as the descriptor, or an import of it, does. */
skl_status cuda_export(const device *on, size_t bytes, int *descriptor);

/* Fails if the driver knows that the device's kernels cannot reach the other's memory. */
skl_status cuda_check_access(const device *on, const unsigned char other_uuid[UUID_BYTES]);

/* Exported memory under a CUDA pointer, which is what CUDA programs and a CUDA-aware MPI take. */
typedef struct {
    char *pointer; /* NULL if it is not mapped */
    size_t bytes;
    void *context; /* CUDA's primary context of the device */
    int ordinal;
} cuda_mapping;

/* Call cuda_unmap after a failure too. The caller keeps the descriptor. */
skl_status cuda_map(const device *on, int descriptor, size_t bytes, cuda_mapping *mapped);
void cuda_unmap(cuda_mapping *mapped);

/* cuda_enter makes the mapping's context the calling thread's current one, as MPI needs.
 * cuda_leave restores the one that the program had. Both do nothing for a zeroed mapping. */
skl_status cuda_enter(const cuda_mapping *mapped);
void cuda_leave(const cuda_mapping *mapped);

/* Waits for the work of all streams in the mapping's context. */
skl_status cuda_synchronize(const cuda_mapping *mapped);

/* Has CUDA copy one mapping to another of the same size and device, and waits for the copy. */
skl_status cuda_copy(const cuda_mapping *from, const cuda_mapping *to);

#endif
