/* The public calls that change a vector's layout. */
#include "vector/merge.h"
#include "vector/redistribute.h"
#include "vector/vector.h"

static void end_accumulation(skl_vector *vector)
{
    storage_drop(&vector->copies);
    function_release(vector->merging_op);
    vector->merging_op = NULL;
}

static void merge_if_accumulating(api_call *call, skl_vector *vector, bool wants_copy)
{
    if (call->stopped || !vector->merging_op)
        return;
    merge_copies(call, vector->merging_op, &vector->copies, &vector->store, wants_copy);
    if (!call->stopped)
        end_accumulation(vector);
}

void vector_merge(api_call *call, skl_vector *vector)
{
    merge_if_accumulating(call, vector, false);
}

void vector_abandon_copies(skl_vector *vector)
{
    if (!vector->merging_op)
        return;
    end_accumulation(vector);
    if (vector->store.distribution != SKL_BLOCK) {
        storage_fill(&vector->store, NULL);
        storage_relabel(&vector->store, SKL_BLOCK, NULL);
    }
}

static void require_movable(api_call *call, skl_vector *vector)
{
    vector_require(call, vector, TO_READ, "the vector");
    if (!call->stopped && vector->is_wrapped)
        call_record_shared(call, FAIL(SKL_ERR_STATE,
                                      "the vector wraps the program's array, so its layout "
                                      "cannot change; copy it into another vector first"));
}

static skl_status check_distribution(skl_distribution distribution)
{
    if (distribution == SKL_REDUCE)
        return FAIL(SKL_ERR_ARGUMENT, "SKL_REDUCE needs an operator; call skl_vector_accumulate");
    if (distribution != SKL_BLOCK && distribution != SKL_COPY && distribution != SKL_SINGLE)
        return FAIL(SKL_ERR_ARGUMENT, "%d is not a distribution", (int)distribution);
    return SKL_OK;
}

skl_status skl_vector_distribute(skl_vector *vector, skl_distribution distribution)
{
    api_call call = vector_open_call(vector, "skl_vector_distribute");
    call_check_same(&call, "#%" PRIu64 ", %s", vector_serial(vector),
                    distribution_name(distribution));
    if (!call.stopped)
        call_record_shared(&call, check_distribution(distribution));
    if (distribution == SKL_BLOCK)
        vector_require(&call, vector, TO_READ, "the vector");
    else
        require_movable(&call, vector);
    merge_if_accumulating(&call, vector, distribution == SKL_COPY);
    if (!call.stopped && distribution != vector->store.distribution)
        storage_redistribute(&call, &vector->store, distribution);
    return call_end_collective(&call);
}

skl_status skl_vector_balance(skl_vector *vector)
{
    api_call call = vector_open_call(vector, "skl_vector_balance");
    call_check_same(&call, "#%" PRIu64, vector_serial(vector));
    require_movable(&call, vector);
    vector_merge(&call, vector);
    if (!call.stopped && vector->store.distribution != SKL_BLOCK)
        call_record_shared(&call, FAIL(SKL_ERR_STATE,
                                       "only SKL_BLOCK has cuts to even out, but the vector is %s",
                                       distribution_name(vector->store.distribution)));
    if (!call.stopped)
        storage_redistribute(&call, &vector->store, SKL_BLOCK);
    return call_end_collective(&call);
}

static skl_status check_merging_op(const skl_vector *vector, const skl_function *op)
{
    const storage *store = &vector->store;
    RETURN_IF_ERROR(function_require_operator(store->context, op, store->type));
    if (op->signature.count != 2)
        return FAIL(SKL_ERR_ARGUMENT,
                    "operator \"%s\" has %d parameters, but a merge has no additional arguments",
                    function_name(op), op->signature.count);
    return storage_check_fit(store->context, store->type, store->length, SKL_COPY, NULL);
}

skl_status skl_vector_accumulate(skl_vector *vector, skl_function *op)
{
    api_call call = vector_open_call(vector, "skl_vector_accumulate");
    call_check_same(&call, "#%" PRIu64 ", #%" PRIu64, vector_serial(vector), function_serial(op));
    require_movable(&call, vector);
    if (!call.stopped)
        call_record_shared(&call, check_merging_op(vector, op));
    vector_merge(&call, vector);
    if (!call.stopped) {
        function_retain(op);
        vector->merging_op = op;
        storage_fill(&vector->copies, op->identity);
        /* Uniform old contents need no buffers. Returning those to the pool lets the private copies
         * use the same memory. */
        if (vector->store.is_uniform)
            storage_drop(&vector->store);
    }
    return call_end_collective(&call);
}
