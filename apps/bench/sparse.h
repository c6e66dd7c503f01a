/* The cases on index patterns and keys, as their peers see them. All arrays are on the host. */
#ifndef BENCH_SPARSE_H
#define BENCH_SPARSE_H

#include "bench.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    SPARSE_GATHER,  /* out[i] = x[indices[i]] */
    SPARSE_SCATTER, /* out[indices[i]] = x[i] */
    SPARSE_PRODUCT, /* of a CSR matrix (starts, indices, values) and x, all in double */
    SPARSE_RUNS,    /* the sum of x over each run */
    SPARSE_KEYS     /* the sum of x for each of the distinct indices, in their order */
} sparse_operation;

/* x and the result are float, except in a product. */
typedef struct {
    sparse_operation operation;
    uint64_t positions, x_length, out_length;
    const uint32_t *indices; /* one for each position, or NULL */
    const uint32_t *starts;  /* one for each element of the result and one more, or NULL */
    const double *values;
    const void *x;
    const void *expected;
} sparse_task;

static inline size_t sparse_element_size(const sparse_task *task)
{
    return task->operation == SPARSE_PRODUCT ? sizeof(double) : sizeof(float);
}

/* Each of these makes its inputs and the expected result, in memory that lasts as long as the case.
 * The numbers are small multiples of a power of two, so every order of addition gives the same. */

/* A permutation that keeps each index within its block of `reach`. */
bool sparse_make_permutation(sparse_operation operation, uint64_t length, uint64_t reach,
                             sparse_task *task);
bool sparse_make_stencil_matrix(uint64_t side, sparse_task *task);
bool sparse_make_power_law_matrix(uint64_t rows, sparse_task *task);

/* Runs of one length or, for 0, with lengths whose logarithms are spread evenly up to 10^6. A task
 * that has an x already keeps it. */
bool sparse_make_runs(uint64_t length, uint64_t run_length, sparse_task *task);

/* Each key comes `repeats` times. They count from 0, or are spread over all 32 bits. */
bool sparse_make_keys(uint64_t length, uint64_t repeats, bool are_spread, sparse_task *task);

/* Thrust, CUB or cuSPARSE, on a CUDA device of that name. It is run once, and its result compared.
 * The side's run stays NULL if --peers does not allow it, or cuSPARSE is not installed. */
bool cuda_sparse_peer(const char *device_name, const sparse_task *task, bench_side *side);

#ifdef __cplusplus
}
#endif

#endif
