#include "plain.h"

#include <stdio.h>

#include "skelter_cl.h"
#include "support/harness.h"

enum { LOG_BYTES = 4096 };

static cl_program build(skl_cl_device on, const char *source)
{
    const char *options = NULL;
    cl_int code;
    EXPECT_OK(skl_option(test_context(), "build_options", &options));
    cl_program program = clCreateProgramWithSource(on.context, 1, &source, NULL, &code);
    ck_assert_int_eq(code, CL_SUCCESS);
    if (clBuildProgram(program, 1, &on.id, test_format("-w %s", options), NULL, NULL) == CL_SUCCESS)
        return program;
    char log[LOG_BYTES] = "";
    (void)clGetProgramBuildInfo(program, on.id, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    printf("a source does not compile alone: %s\n", log);
    ck_assert_int_eq(clReleaseProgram(program), CL_SUCCESS);
    return NULL;
}

bool plain_compiles(const char *source)
{
    skl_cl_device on;
    EXPECT_OK(skl_cl_get_device(test_context(), 0, &on));
    cl_program program = build(on, source);
    return program && clReleaseProgram(program) == CL_SUCCESS;
}

uint32_t *plain_map(const char *source, const char *name, const uint32_t *x, uint64_t length)
{
    skl_cl_device on;
    EXPECT_OK(skl_cl_get_device(test_context(), 0, &on));
    /* The kernel uses no name that a source could have changed. */
    cl_program program = build(
        on, test_format("%s\n__kernel void plain_(__global uint *x_, ulong length_) { for (ulong "
                        "i_ = 0; i_ < length_; i_++) x_[i_] = %s(x_[i_]); }\n",
                        source, name));
    ck_assert(program);
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, "plain_", &code);
    ck_assert_int_eq(code, CL_SUCCESS);
    size_t bytes = length * sizeof *x, one = 1;
    cl_mem memory = clCreateBuffer(on.context, CL_MEM_COPY_HOST_PTR, bytes, (void *)x, &code);
    ck_assert_int_eq(code, CL_SUCCESS);
    uint32_t *values = test_allocate(length, sizeof *values);
    ck_assert(!clSetKernelArg(kernel, 0, sizeof(cl_mem), &memory) &&
              !clSetKernelArg(kernel, 1, sizeof length, &length) &&
              !clEnqueueNDRangeKernel(on.queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL) &&
              !clEnqueueReadBuffer(on.queue, memory, CL_TRUE, 0, bytes, values, 0, NULL, NULL));
    ck_assert(!clReleaseMemObject(memory) && !clReleaseKernel(kernel) &&
              !clReleaseProgram(program));
    return values;
}
