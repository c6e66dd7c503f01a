/* OpenCL's error codes as statuses with a message. */
#ifndef DEVICE_FAILURE_H
#define DEVICE_FAILURE_H

#include "device/process_state.h"
#include "device/state.h"

/* Sets the thread's message. Here and below, the device may be NULL. */
void opencl_describe(const device *on, cl_int code, const char *call);

/* The status for the code that the OpenCL function named `call` gave. */
static inline skl_status opencl_check(const device *on, cl_int code, const char *call)
{
    if (code == CL_SUCCESS)
        return SKL_OK;
    opencl_describe(on, code, call);
    bool lacks_memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY ||
                        code == CL_INVALID_BUFFER_SIZE;
    return lacks_memory ? SKL_ERR_MEMORY : SKL_ERR_DEVICE;
}

/* Calls an OpenCL function that returns an error code, and yields the status. */
#define OPENCL_CALL(on, call, ...) opencl_check(on, DRIVER_CALL(call(__VA_ARGS__)), #call)

#endif
