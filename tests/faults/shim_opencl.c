/* OpenCL. Its calls take at most ten integers and pointers, so one signature forwards them all. */
#include <stddef.h>

#include "shim.h"

enum { OUT_OF_RESOURCES = -5, NONE = -1 };

typedef void *word;
#define PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j

#define WRAPPER(type, name) \
    type name(PARAMETERS);  \
    type name(PARAMETERS)

/* `event` is the position of the argument through which the call can return one. */
#define COMMAND(name, event)                                 \
    WRAPPER(int32_t, name)                                   \
    {                                                        \
        FIND_REAL(name);                                     \
        if (must_fail(#name, CALLER))                        \
            return OUT_OF_RESOURCES;                         \
        int32_t code = real(ARGUMENTS);                      \
        word *made = (word[]){NULL, ARGUMENTS}[1 + (event)]; \
        if (code == 0 && made)                               \
            ledger_add((uintptr_t)*made, #name, CALLER);     \
        return code;                                         \
    }

/* `code` is the position of the pointer to the error code. */
#define MAKER(name, code, counted)                                    \
    WRAPPER(word, name)                                               \
    {                                                                 \
        FIND_REAL(name);                                              \
        if (must_fail(#name, CALLER)) {                               \
            *(int32_t *)(word[]){ARGUMENTS}[code] = OUT_OF_RESOURCES; \
            return NULL;                                              \
        }                                                             \
        word made = real(ARGUMENTS);                                  \
        if (counted)                                                  \
            ledger_add((uintptr_t)made, #name, CALLER);               \
        return made;                                                  \
    }

/* These do their work first: a wait that fails has still waited. */
#define AFTER(name, bookkeeping)                                   \
    WRAPPER(int32_t, name)                                         \
    {                                                              \
        FIND_REAL(name);                                           \
        bookkeeping;                                               \
        int32_t code = real(ARGUMENTS);                            \
        return must_fail(#name, CALLER) ? OUT_OF_RESOURCES : code; \
    }
#define WAITER(name) AFTER(name, (void)0)
#define RELEASER(name) AFTER(name, ledger_remove((uintptr_t)a))

COMMAND(clGetPlatformIDs, NONE)
COMMAND(clGetPlatformInfo, NONE)
COMMAND(clGetDeviceIDs, NONE)
COMMAND(clGetDeviceInfo, NONE)
COMMAND(clBuildProgram, NONE)
COMMAND(clCompileProgram, NONE)
COMMAND(clGetProgramInfo, NONE)
COMMAND(clGetProgramBuildInfo, NONE)
COMMAND(clGetKernelWorkGroupInfo, NONE)
COMMAND(clGetEventInfo, NONE)
COMMAND(clGetEventProfilingInfo, NONE)
COMMAND(clSetKernelArg, NONE)
COMMAND(clFlush, NONE)
COMMAND(clEnqueueNDRangeKernel, 8)
COMMAND(clEnqueueReadBuffer, 8)
COMMAND(clEnqueueWriteBuffer, 8)
COMMAND(clEnqueueCopyBuffer, 8)
COMMAND(clEnqueueFillBuffer, 8)
COMMAND(clEnqueueUnmapMemObject, 5)
COMMAND(clEnqueueMarkerWithWaitList, 3)
MAKER(clCreateContext, 5, true)
MAKER(clCreateCommandQueue, 3, true)
MAKER(clCreateBuffer, 4, true)
MAKER(clCreateProgramWithSource, 4, true)
MAKER(clCreateProgramWithBinary, 6, true)
MAKER(clCreateKernel, 2, true)
MAKER(clEnqueueMapBuffer, 9, false)
WAITER(clFinish)
WAITER(clWaitForEvents)
RELEASER(clReleaseContext)
RELEASER(clReleaseCommandQueue)
RELEASER(clReleaseMemObject)
RELEASER(clReleaseProgram)
RELEASER(clReleaseKernel)
RELEASER(clReleaseEvent)
