/* Lends a vector's elements to the program: in host memory, as OpenCL buffers or as CUDA pointers.
 * None of these calls communicates. */
#include "context/cuda.h"
#include "skelter_cl.h"
#include "vector/vector.h"

/* The checks that come out alike on all ranks. */
static skl_status check_access(const skl_vector *vector, skl_access access)
{
    RETURN_IF_ERROR(REQUIRED(vector, "the vector"));
    if (access != SKL_READ && access != SKL_WRITE && access != SKL_READ_WRITE)
        return FAIL(SKL_ERR_ARGUMENT, "%d is not a kind of access", (int)access);
    bool writes = access & SKL_WRITE;
    RETURN_IF_ERROR(
        vector_check_use(vector->store.context, vector, writes ? TO_WRITE : TO_READ, "the vector"));
    skl_distribution distribution = skl_vector_distribution(vector);
    if (distribution == SKL_REDUCE || (distribution == SKL_COPY && writes))
        return FAIL(SKL_ERR_STATE,
                    "the vector is %s, which cannot be acquired%s; call "
                    "skl_vector_distribute(vector, SKL_BLOCK) first",
                    distribution_name(distribution), writes ? " to be written" : "");
    return SKL_OK;
}

static skl_status begin_access(skl_vector *vector, skl_access access, const void *result)
{
    RETURN_IF_ERROR(check_access(vector, access));
    /* The other ranks are going to write even if this one fails below, and is_uniform must stay
     * alike on all of them. */
    if (access & SKL_WRITE)
        vector->store.is_uniform = false;
    RETURN_IF_ERROR(REQUIRED(result, "the place for the part"));
    RETURN_IF_ERROR(vector_check_released(vector, "the vector"));
    return comm_deferred(&vector->store.context->comm);
}

static skl_status acquire_on_host(skl_vector *vector, skl_access access, range wanted,
                                  skl_part *part)
{
    storage *store = &vector->store;
    range own = storage_rank_range(store);
    if (!range_covers(own, wanted))
        return FAIL(SKL_ERR_ARGUMENT,
                    "elements %" PRIu64 " to %" PRIu64 " are asked for, but rank %d holds %" PRIu64
                    " from index %" PRIu64,
                    wanted.first, wanted.end - 1, store->context->comm.rank, range_count(own),
                    own.first);
    if (access & SKL_READ)
        RETURN_IF_ERROR(storage_to_host(store, wanted));
    if (access & SKL_WRITE)
        RETURN_IF_ERROR(storage_mark_host_written(store, wanted));
    vector->acquired = access;
    *part = (skl_part){range_is_empty(wanted) ? NULL : storage_host_address(store, wanted.first),
                       wanted.first, range_count(wanted)};
    return SKL_OK;
}

skl_status skl_vector_acquire(skl_vector *vector, skl_access access, skl_part *part)
{
    api_call call = vector_open_call(vector, "skl_vector_acquire");
    skl_status status = begin_access(vector, access, part);
    if (status == SKL_OK)
        status = acquire_on_host(vector, access, storage_rank_range(&vector->store), part);
    return call_end_local(&call, status);
}

skl_status skl_vector_acquire_range(skl_vector *vector, skl_access access, uint64_t first,
                                    uint64_t count, skl_part *part)
{
    api_call call = vector_open_call(vector, "skl_vector_acquire_range");
    skl_status status = begin_access(vector, access, part);
    if (status == SKL_OK)
        status = vector_check_range(vector, first, count);
    if (status == SKL_OK)
        status = acquire_on_host(vector, access, (range){first, first + count}, part);
    return call_end_local(&call, status);
}

static skl_status acquire_for_opencl(skl_vector *vector, skl_access access, skl_cl_part *parts)
{
    storage *store = &vector->store;
    int count = store->context->local_count;
    for (int d = 0; d < count; d++)
        RETURN_IF_ERROR(access & SKL_READ ? storage_to_device(store, d, storage_part(store, d))
                                          : storage_reserve(store, d, false));
    for (int d = 0; d < count; d++) {
        range part = storage_part(store, d);
        place start = range_is_empty(part) ? (place){0} : storage_place(store, d, part.first);
        parts[d] = (skl_cl_part){start.in.memory, start.offset, part.first, range_count(part)};
        if (access & SKL_WRITE)
            storage_mark_device_written(store, d);
    }
    vector->acquired = access;
    return SKL_OK;
}

skl_status skl_cl_acquire(skl_vector *vector, skl_access access, skl_cl_part *parts)
{
    api_call call = vector_open_call(vector, "skl_cl_acquire");
    skl_status status = begin_access(vector, access, parts);
    if (status == SKL_OK)
        status = acquire_for_opencl(vector, access, parts);
    return call_end_local(&call, status);
}

static skl_status acquire_for_cuda(skl_vector *vector, skl_access access, skl_cuda_part *parts)
{
    storage *store = &vector->store;
    skl_context *context = store->context;
    RETURN_IF_ERROR(context_check_cuda(context));
    for (int d = 0; d < context->local_count; d++) {
        RETURN_IF_ERROR(storage_reserve_for_cuda(store, d));
        if (access & SKL_READ)
            RETURN_IF_ERROR(storage_to_device(store, d, storage_part(store, d)));
    }
    /* Nothing orders CUDA's streams with OpenCL's queues. Even a loan for SKL_WRITE must wait, as
     * queued kernels may still use the buffer, for this vector or for the buffer's last owner. */
    RETURN_IF_ERROR(context_finish(context));
    for (int d = 0; d < context->local_count; d++) {
        parts[d] = storage_cuda_part(store, d);
        if (access & SKL_WRITE)
            storage_mark_device_written(store, d);
    }
    vector->acquired = access;
    vector->is_lent_to_cuda = true;
    return SKL_OK;
}

skl_status skl_cuda_acquire(skl_vector *vector, skl_access access, skl_cuda_part *parts)
{
    api_call call = vector_open_call(vector, "skl_cuda_acquire");
    skl_status status = begin_access(vector, access, parts);
    if (status == SKL_OK)
        status = acquire_for_cuda(vector, access, parts);
    return call_end_local(&call, status);
}

static skl_status end_access(skl_vector *vector)
{
    RETURN_IF_ERROR(REQUIRED(vector, "the vector"));
    if (!vector->acquired)
        return FAIL(SKL_ERR_STATE, "the vector is not acquired");
    vector->acquired = 0;
    return vector_end_cuda_loan(vector);
}

skl_status skl_vector_release(skl_vector *vector)
{
    api_call call = vector_open_call(vector, "skl_vector_release");
    return call_end_local(&call, end_access(vector));
}
