/* Plain OpenCL on a device that is borrowed from Skelter. What is made here is released when the
 * case ends. */
#ifndef BENCH_OPENCL_H
#define BENCH_OPENCL_H

#include "bench.h"

#include <skelter_cl.h>

#ifdef __cplusplus
extern "C" {
#endif

bool bench_cl_ok(cl_int code, const char *call);
#define BENCH_CL_OK(call) bench_cl_ok(call, #call)

typedef struct {
    size_t size;
    const void *value;
} bench_cl_argument;

bool bench_on_gpu(const skl_context *context);
bool bench_on_nvidia(const skl_context *context);

/* sources ends with NULL. */
bool bench_cl_program(const skl_cl_device *device, const char **sources, cl_program *program);
bool bench_cl_kernel(cl_program program, const char *name, cl_kernel *kernel);
bool bench_cl_arguments(cl_kernel kernel, cl_uint count, const bench_cl_argument *arguments);

/* Rounds items up to whole work-groups, and does not wait. */
bool bench_cl_launch(const skl_cl_device *device, cl_kernel kernel, uint64_t items, size_t group);

bool bench_cl_buffer(const skl_cl_device *device, size_t bytes, cl_mem *buffer);

/* Host memory from which the device transfers fastest. */
bool bench_cl_pinned(const skl_cl_device *device, size_t bytes, void **memory);

#ifdef __cplusplus
}
#endif

#endif
