/* Makes and checks the cases' data on the devices. The kernels are plain OpenCL, so that a fault in
 * a skeleton cannot hide itself. A result is checked by comparing its summary (patterns.cl) with
 * that of the expected pattern, so it never has to leave the device. */
#ifndef BENCH_DATA_H
#define BENCH_DATA_H

#include "opencl.h"
#include "patterns.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int element, pattern;
    uint64_t length;
    uint64_t side; /* of the cube, for PATTERN_LAPLACIAN */
    uint64_t mask; /* only the elements that have these bits */
    bool sorted;   /* the elements in ascending order, not in the pattern's */
} bench_contents;

/* Collective. Fills a block vector on its devices. */
bool bench_generate(skl_context *context, int element, int pattern, skl_vector *vector);

/* Fills a buffer of this rank's first device. */
bool bench_generate_buffer(skl_context *context, int element, int pattern, uint64_t count,
                           cl_mem buffer);

/* Collective. Checks every element that a block vector holds on its devices. */
bool bench_verify(skl_context *context, skl_vector *vector, const bench_contents *expected);

/* The bytes that the first device reads plus writes in a second of copying. */
bool bench_copy_rate(skl_context *context, double *rate);

#ifdef __cplusplus
}
#endif

#endif
