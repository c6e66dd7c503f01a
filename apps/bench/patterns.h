/* patterns.cl, for C and CUDA. */
#ifndef BENCH_PATTERNS_H
#define BENCH_PATTERNS_H

#include "mandelbrot/opencl_subset.h"

#include <stddef.h>

#include "patterns.cl"

static inline size_t element_size(int element)
{
    return element == ELEMENT_DOUBLE ? sizeof(double) : sizeof(uint32_t);
}

#endif
