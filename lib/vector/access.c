/* Acquire and release, of the host's side and of the devices'. None of these communicates. */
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
    /* Whatever else happens on this rank, the others are going to write. */
    if (access & SKL_WRITE)
        vector->store.is_uniform = false;
    RETURN_IF_ERROR(REQUIRED(result, "the place for the part"));
    RETURN_IF_ERROR(vector_check_released(vector, "the vector"));
    return comm_deferred(&vector->store.context->comm);
}

static skl_status acquire(skl_vector *vector, skl_access access, range wanted, skl_part *part)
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
        status = acquire(vector, access, storage_rank_range(&vector->store), part);
    return call_close(&call, status);
}

skl_status skl_vector_acquire_range(skl_vector *vector, skl_access access, uint64_t first,
                                    uint64_t count, skl_part *part)
{
    api_call call = vector_open_call(vector, "skl_vector_acquire_range");
    skl_status status = begin_access(vector, access, part);
    if (status == SKL_OK)
        status = vector_check_range(vector, first, count);
    if (status == SKL_OK)
        status = acquire(vector, access, (range){first, first + count}, part);
    return call_close(&call, status);
}

static skl_status acquire_devices(skl_vector *vector, skl_access access, skl_cl_part *parts)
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
        status = acquire_devices(vector, access, parts);
    return call_close(&call, status);
}

skl_status skl_vector_release(skl_vector *vector)
{
    api_call call = vector_open_call(vector, "skl_vector_release");
    skl_status status = REQUIRED(vector, "the vector");
    if (vector && !vector->acquired)
        status = FAIL(SKL_ERR_STATE, "the vector is not acquired");
    if (vector)
        vector->acquired = 0;
    return call_close(&call, status);
}
