/* Lets C and CUDA include the .cl files that keep to what the three languages share. Such a file
 * writes DEVICE before each function, and defines it as nothing if nobody has. */
#ifndef OPENCL_SUBSET_H
#define OPENCL_SUBSET_H

#include <stdint.h>

typedef uint32_t uint;
typedef uint64_t ulong;

#ifdef __CUDACC__
#define DEVICE static inline __host__ __device__
#else
#define DEVICE static inline
#endif

#endif
