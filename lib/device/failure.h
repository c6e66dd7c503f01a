/* OpenCL's error codes as statuses with a message. */
#ifndef DEVICE_FAILURE_H
#define DEVICE_FAILURE_H

#include <CL/cl.h>

#include "base/status.h"
#include "device/guest.h"

struct device;

/* The device may be NULL. */
void opencl_describe(const struct device *on, cl_int code, const char *call);

static inline skl_status opencl_check(const struct device *on, cl_int code, const char *call)
{
    if (code == CL_SUCCESS)
        return SKL_OK;
    opencl_describe(on, code, call);
    return code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY ||
                   code == CL_INVALID_BUFFER_SIZE
               ? SKL_ERR_MEMORY
               : SKL_ERR_DEVICE;
}

/* Calls an OpenCL function that returns a code, and returns from the caller if it fails. */
#define OPENCL(on, call, ...) \
    RETURN_IF_ERROR(opencl_check(on, DRIVER_CALL(call(__VA_ARGS__)), #call))

#endif
