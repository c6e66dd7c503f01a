/* OpenCL interoperation: lets a library such as CLBlast, or a program's own kernels, work on
 * Skelter's data without a copy. Handles are borrowed: do not release them. */
#ifndef SKELTER_CL_H
#define SKELTER_CL_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include "skelter.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue; /* in order: what is enqueued here runs in turn with skeletons */
} skl_cl_device;

/* Local. One of this rank's devices, below skl_local_device_count. The handles live as long as
 * the context. */
skl_status skl_cl_get_device(const skl_context *context, int index, skl_cl_device *handles);

typedef struct {
    cl_mem buffer;         /* NULL if the part is empty */
    uint64_t offset;       /* where the part starts in the buffer, in elements */
    uint64_t first, count; /* its global range */
} skl_cl_part;

/* Like skl_vector_acquire, for the devices' side: fills one part for each of this rank's devices,
 * uploading only what is stale, and ends with skl_vector_release. Work on the buffers belongs on
 * the devices' own queues, and need not have finished at the release. */
skl_status skl_cl_acquire(skl_vector *vector, skl_access access, skl_cl_part *parts);

#ifdef __cplusplus
}
#endif

#endif
