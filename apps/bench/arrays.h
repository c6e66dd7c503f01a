/* The cases on plain arrays, as their peers see them. */
#ifndef BENCH_ARRAYS_H
#define BENCH_ARRAYS_H

#include "bench.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    OPERATION_MAP,     /* 2 x + 1 */
    OPERATION_AXPY,    /* 2 x + y */
    OPERATION_REDUCE,  /* the sum, which reaches the host */
    OPERATION_DOT,     /* likewise */
    OPERATION_SCAN,    /* exclusive sums */
    OPERATION_FILTER,  /* the odd elements, whose number reaches the host */
    OPERATION_SORT,    /* ascending */
    OPERATION_STENCIL, /* the 7-point Laplacian */
} array_operation;

/* The output never replaces an input. element, x and y come from patterns.cl. */
typedef struct {
    array_operation operation;
    int element, x, y;
    uint64_t length;
} array_task;

static inline bool yields_scalar(const array_task *task)
{
    return task->operation == OPERATION_REDUCE || task->operation == OPERATION_DOT;
}

/* What a run leaves for the host: the scalar, or the number of elements in the output. */
typedef struct {
    float scalar;
    uint64_t length;
} array_outcome;

typedef struct {
    bench_side side; /* its run is NULL if the peer does not suit the task or the device */
    const array_outcome *outcome;
    bool (*read)(void *state, uint64_t first, uint64_t count, void *data);
} array_peer;

/* Thrust or CUB, on a CUDA device of that name. */
bool cuda_array_peer(const char *device_name, const array_task *task, array_peer *peer);

/* On the context's first device. */
bool boost_array_peer(skl_context *context, const array_task *task, array_peer *peer);

#ifdef __cplusplus
}
#endif

#endif
