/**
 * @file
 * Access to Skelter's OpenCL queues and buffers. The rules of skelter.h hold here too.
 */
#ifndef SKELTER_CL_H
#define SKELTER_CL_H

#ifndef CL_TARGET_OPENCL_VERSION
/** Selects OpenCL 1.2 in OpenCL's own headers, unless the program has chosen a version. */
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include "skelter.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup skelter_opencl OpenCL interoperation
 * Lets a library such as CLBlast, or a program's own kernels, work on vectors without a copy.
 *
 * Include skelter_cl.h. All OpenCL handles here are borrowed: do not release them.
 * @{
 */

/** The OpenCL handles of one device. They live as long as Skelter's context. */
typedef struct {
    cl_device_id id;        /**< The device. */
    cl_context context;     /**< The OpenCL context that its buffers belong to. */
    cl_command_queue queue; /**< Its in-order queue. What the program enqueues here runs in turn
                                 with the skeletons. */
} skl_cl_device;

/**
 * Gives the OpenCL handles of one of this rank's devices.
 *
 * @param context The context.
 * @param index The device, from 0 to skl_local_device_count() - 1.
 * @param[out] handles The handles.
 * @retval SKL_ERR_ARGUMENT There is no such device.
 * @local
 */
skl_status skl_cl_get_device(const skl_context *context, int index, skl_cl_device *handles);

/** One device's part of a vector, valid until skl_vector_release(). */
typedef struct {
    cl_mem buffer;   /**< The buffer that holds the part, or NULL if the part is empty. */
    uint64_t offset; /**< Where the part starts in the buffer, in elements. */
    uint64_t first,  /**< The global index of the part's first element. */
        count;       /**< The number of its elements. */
} skl_cl_part;

/**
 * Gives the program a vector's buffers on this rank's devices.
 *
 * It is skl_vector_acquire() for the devices' side, and skl_vector_release() ends it too. It
 * uploads only what is stale, and nothing for SKL_WRITE. Work on a buffer belongs on its device's
 * own queue, and need not have finished at the release.
 *
 * @param vector The vector.
 * @param access What the program will do with the elements.
 * @param[out] parts Room for skl_local_device_count() parts, one for each of this rank's devices.
 * @return The errors of skl_vector_acquire().
 * @communication It never communicates. Any rank may acquire to read by itself, but an acquire to
 *     write must be made on all ranks. Earlier skeletons may still be running when it returns.
 * @par Example
 * @include clblast.c
 */
skl_status skl_cl_acquire(skl_vector *vector, skl_access access, skl_cl_part *parts);

/** @} */

#ifdef __cplusplus
}
#endif

#endif
