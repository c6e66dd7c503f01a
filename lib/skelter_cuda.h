/**
 * @file
 * Access to Skelter's vectors from CUDA. The rules of skelter.h hold here too.
 */
#ifndef SKELTER_CUDA_H
#define SKELTER_CUDA_H

#include "skelter.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup skelter_cuda CUDA interoperation
 * Lends a vector's elements as CUDA pointers, so that CUDA kernels and libraries such as cuBLAS can
 * work on them without a copy through the host.
 *
 * This header needs none of CUDA's, and the library loads NVIDIA's driver only when it is asked to.
 * The pointers belong to each GPU's primary context, which is the one that the CUDA runtime,
 * PyTorch and CuPy use.
 * @{
 */

/**
 * @brief Prepares a context to lend its vectors to CUDA, or tells all ranks why it cannot.
 *
 * Each rank loads NVIDIA's driver, and checks on each of its devices that CUDA and OpenCL see each
 * other's writes to memory that they share. The call is collective. It communicates in every error
 * mode and waits for the devices. Once it has succeeded, further calls do neither.
 *
 * @param context The context, all of whose devices must be GPUs under NVIDIA's OpenCL driver.
 * @return The same status on all ranks. It is SKL_ERR_DEVICE if any rank has another kind of
 * device, lacks the driver, or fails the check, and SKL_ERR_MEMORY if a device has no room for the
 * check. Unless errors=abort ends the job, the context can still be used without CUDA.
 */
skl_status skl_cuda_init(skl_context *context);

/**
 * @brief Gives the number by which CUDA knows one of this rank's devices.
 *
 * CUDA and OpenCL may number a node's GPUs differently. The call is local and does not wait.
 *
 * @param context A context for which skl_cuda_init() has succeeded.
 * @param index Which of this rank's devices, from 0 to below skl_local_device_count().
 * @param[out] ordinal The number to give to cudaSetDevice.
 * @return SKL_ERR_STATE before skl_cuda_init(), and SKL_ERR_ARGUMENT for an index out of range.
 */
skl_status skl_cuda_get_device(const skl_context *context, int index, int *ordinal);

/** @brief The allocation that a lent part lies in. See skl_cuda_memory_retain(). */
typedef struct skl_cuda_memory skl_cuda_memory;

/** @brief The elements that one device holds of a vector. */
typedef struct {
    void *data;              /**< A CUDA pointer to the first element, or NULL if there is none. */
    uint64_t first;          /**< The index of that element in the whole vector. */
    uint64_t count;          /**< The number of elements. */
    skl_cuda_memory *memory; /**< The allocation that `data` points into, or NULL. */
} skl_cuda_part;

/**
 * @brief Lends this rank's parts of a vector to CUDA, until skl_vector_release().
 *
 * The rules are those of skl_vector_acquire(). A vector has one acquire at a time, and no other use
 * until its release. Every rank must acquire to write if any does, but a rank may read alone.
 * An SKL_COPY vector can only be read. skl_vector_destroy() also ends a loan.
 *
 * The first loan copies each part, within its device, to memory that CUDA can address. The part
 * stays there, so later loans copy nothing. Elements are uploaded only if the host has newer ones,
 * and none is ever downloaded.
 *
 * The call does not communicate. It waits until this rank's devices have done all that Skelter has
 * queued, so any CUDA stream may use the pointers at once. In turn, skl_vector_release() waits for
 * all streams of those devices' primary contexts, and returns SKL_ERR_DEVICE if their work has
 * failed. The pointers must not be used after the release.
 *
 * @param vector A vector of a context for which skl_cuda_init() has succeeded.
 * @param access SKL_READ, SKL_READ_WRITE, or SKL_WRITE if every element is going to be written.
 * @param[out] parts Room for skl_local_device_count() parts, in the order of the devices.
 * @return SKL_ERR_STATE before skl_cuda_init(), for a view, for a vector that is SKL_REDUCE or is
 * acquired already, and for writing to one that is SKL_COPY or read-only. SKL_ERR_MEMORY and
 * SKL_ERR_DEVICE are this rank's alone. After a failure the vector is not acquired.
 */
skl_status skl_cuda_acquire(skl_vector *vector, skl_access access, skl_cuda_part *parts);

/**
 * @brief Keeps a part's addresses valid after its loan, its vector and its context have ended.
 *
 * This is for bindings to languages with a garbage collector, where an array that wraps the pointer
 * may live on. It does not extend the loan: after the release, the contents are unspecified and
 * must not be written. It only ensures that the memory is not unmapped or given to another vector.
 * The call is local and does not wait.
 *
 * @param memory That of a part which is on loan, or one that is retained already. NULL is ignored.
 */
void skl_cuda_memory_retain(skl_cuda_memory *memory);

/**
 * @brief Undoes one skl_cuda_memory_retain().
 *
 * Any thread may call this at any time, also after skl_finalize(). It does not communicate. If
 * nothing else uses the memory, it waits for CUDA's work on that device and frees the memory.
 *
 * @param memory What was retained. NULL is ignored.
 */
void skl_cuda_memory_release(skl_cuda_memory *memory);

/** @} */

#ifdef __cplusplus
}
#endif

#endif
