/* What the stand-in for libcuda offers to tests, beyond the driver's own calls. */
#ifndef MACHINES_MOCK_CUDA_H
#define MACHINES_MOCK_CUDA_H

#include <stddef.h>

enum { MOCK_CUDA_DEVICES = 4 };

/* How often memory has been allocated, and how many ranges of addresses are reserved now. */
int mock_cuda_allocations(void);
int mock_cuda_mappings(void);

/* Stands for a kernel on any stream: the copy happens only when the device is synchronized. */
void mock_cuda_queue_copy(int ordinal, void *to, const void *from, size_t bytes);

#endif
