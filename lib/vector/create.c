/* The public calls that make and destroy stored vectors. */
#include <stdlib.h>

#include "exchange/all_gather.h"
#include "vector/vector.h"

static const element_type *begin_creation(api_call *call, const char *type_name, uint64_t length,
                                          skl_vector **result)
{
    const element_type *type = NULL;
    call_check_same(call, "%s, %" PRIu64, type_name ? type_name : "NULL", length);
    if (!call->stopped)
        call_record_shared(call, REQUIRED(call->context, "the context"));
    if (call->status == SKL_OK)
        call_record_local(call, REQUIRED(result, "the place for the vector"));
    if (!call->stopped)
        call_record_shared(call, type_require(call->context, type_name, &type));
    return type;
}

skl_status skl_vector_create(skl_context *context, const char *type_name, uint64_t length,
                             skl_vector **vector)
{
    api_call call = call_open(context, "skl_vector_create");
    const element_type *type = begin_creation(&call, type_name, length, vector);
    return vector_hand_over(&call, vector_create(&call, type, length, NULL, false), vector);
}

skl_status skl_vector_create_like(skl_vector *model, const char *type_name, skl_vector **vector)
{
    api_call call = vector_open_call(model, "skl_vector_create_like");
    call_record_shared(&call, REQUIRED(model, "the model"));
    const element_type *type = begin_creation(&call, type_name, skl_vector_length(model), vector);
    if (call.stopped)
        return call_end_collective(&call);
    return vector_hand_over(
        &call, vector_create(&call, type, model->store.length, vector_block_cuts(model), false),
        vector);
}

skl_status skl_vector_create_per_device(skl_context *context, const char *type_name, uint64_t count,
                                        skl_vector **vector)
{
    api_call call = call_open(context, "skl_vector_create_per_device");
    const element_type *type = begin_creation(&call, type_name, count, vector);
    if (!call.stopped)
        call_record_shared(&call, storage_check_fit(context, type, count, SKL_COPY, NULL));
    uint64_t length = count * (uint64_t)skl_device_count(context);
    return vector_hand_over(&call, vector_create(&call, type, length, NULL, false), vector);
}

static skl_status check_cuts(const skl_context *context, const uint64_t *cuts)
{
    RETURN_IF_ERROR(REQUIRED(cuts, "the array of cuts"));
    if (cuts[0] != 0)
        return FAIL(SKL_ERR_ARGUMENT, "the cuts must start at 0, but cuts[0] is %" PRIu64, cuts[0]);
    for (int i = 1; i <= context->device_count; i++)
        if (cuts[i] < cuts[i - 1])
            return FAIL(SKL_ERR_ARGUMENT,
                        "the cuts must never fall, but cuts[%d] is %" PRIu64
                        " and cuts[%d] is %" PRIu64,
                        i - 1, cuts[i - 1], i, cuts[i]);
    return SKL_OK;
}

skl_status skl_vector_create_cut(skl_context *context, const char *type_name, const uint64_t *cuts,
                                 skl_vector **vector)
{
    api_call call = call_open(context, "skl_vector_create_cut");
    size_t entries = context && cuts ? (size_t)context->device_count + 1 : 0;
    call_check_same(&call, "cuts with hash %016" PRIx64,
                    entries ? digest_bytes(cuts, entries * sizeof *cuts).low : 0);
    const element_type *type =
        begin_creation(&call, type_name, entries ? cuts[entries - 1] : 0, vector);
    if (!call.stopped)
        call_record_shared(&call, check_cuts(context, cuts));
    struct cuts chosen = {0};
    if (!call.stopped)
        RETRY_WITH_RESERVE(&call, cuts_from_starts(context->device_count, cuts, &chosen));
    skl_vector *made = vector_create(&call, type, chosen.length, &chosen, false);
    cuts_release(&chosen);
    return vector_hand_over(&call, made, vector);
}

/* An array that a rank wraps. Without counts for its devices, they share it evenly. */
typedef struct {
    void *data;
    uint64_t count;
    const uint64_t *counts;
    bool is_read_only;
} host_array;

static uint64_t count_for_device(const skl_context *context, const host_array *array, int local)
{
    if (array->counts)
        return array->counts[local];
    return range_count(even_part((range){0, array->count}, context->local_count, local));
}

/* Makes the cuts from every device's count. If a rank has failed, its counts are missing and there
 * is no vector to go on with. The ranks then agree to stop the call, in every error mode. */
static void gather_cuts(api_call *call, const host_array *array, struct cuts *cuts)
{
    all_gather lengths = {.call = call, .size = sizeof array->count};
    uint64_t *own = all_gather_begin(&lengths);
    for (int d = 0; own && d < call->context->local_count; d++)
        own[d] = count_for_device(call->context, array, d);
    uint64_t *all = all_gather_end(&lengths);
    if (all)
        RETRY_WITH_RESERVE(call, cuts_from_counts(call->context->device_count, all, cuts));
    else
        call_agree(call);
    free(all);
}

static skl_status check_array(const skl_context *context, const element_type *type,
                              const void *data, uint64_t count)
{
    if (count > 0)
        RETURN_IF_ERROR(REQUIRED(data, "the array"));
    if (count > INT64_MAX / type->size / (uint64_t)context->comm.size)
        return FAIL(SKL_ERR_MEMORY,
                    "no array holds %" PRIu64 " elements of %zu bytes, and a device allows %" PRIu64
                    " bytes in one buffer",
                    count, type->size, context->min_limits[LIMIT_ALLOCATION]);
    return SKL_OK;
}

static skl_status wrap(api_call *call, const char *type_name, host_array array, skl_vector **result)
{
    skl_context *context = call->context;
    const element_type *type = begin_creation(call, type_name, 0, result);
    if (call->status == SKL_OK)
        call_record_local(call, check_array(context, type, array.data, array.count));
    struct cuts cuts = {0};
    gather_cuts(call, &array, &cuts);
    skl_vector *vector = vector_create(call, type, cuts.length, &cuts, false);
    cuts_release(&cuts);
    if (vector) {
        range own = storage_rank_range(&vector->store);
        vector->is_wrapped = true;
        vector->is_read_only = array.is_read_only;
        vector->store.is_uniform = false;
        vector->store.host =
            (host_side){.memory = {.data = array.data, .bytes = array.count * type->size},
                        .origin = own.first,
                        .is_wrapped = true};
        range_set_assign(&vector->store.host.valid, own);
    }
    return vector_hand_over(call, vector, result);
}

skl_status skl_vector_wrap(skl_context *context, const char *type, void *data, uint64_t count,
                           skl_vector **vector)
{
    api_call call = call_open(context, "skl_vector_wrap");
    return wrap(&call, type, (host_array){data, count, NULL, false}, vector);
}

skl_status skl_vector_wrap_const(skl_context *context, const char *type, const void *data,
                                 uint64_t count, skl_vector **vector)
{
    api_call call = call_open(context, "skl_vector_wrap_const");
    return wrap(&call, type, (host_array){(void *)data, count, NULL, true}, vector);
}

skl_status skl_vector_wrap_cut(skl_context *context, const char *type, void *data,
                               const uint64_t *counts, skl_vector **vector)
{
    api_call call = call_open(context, "skl_vector_wrap_cut");
    call_record_local(&call, REQUIRED(counts, "the array of counts"));
    host_array array = {data, 0, counts, false};
    /* The sum saturates, so that check_array refuses counts that would overflow. */
    for (int d = 0; context && counts && d < context->local_count; d++)
        array.count += min_of(counts[d], UINT64_MAX - array.count);
    return wrap(&call, type, array, vector);
}

/* Leaves the final contents in the array and, if views still need them, on the devices. */
static skl_status save_contents(skl_vector *vector)
{
    storage *store = &vector->store;
    RETURN_IF_ERROR(storage_to_host(store, storage_rank_range(store)));
    for (int d = 0; vector->references > 1 && d < store->context->local_count; d++)
        RETURN_IF_ERROR(storage_to_device(store, d, storage_part(store, d)));
    return SKL_OK;
}

/* Gives the array back to the program. Even after a failure, no upload may go on reading it. */
static void unwrap(api_call *call, skl_vector *vector)
{
    storage *store = &vector->store;
    if (call->status == SKL_OK)
        call_record_local(call, save_contents(vector));
    skl_status settled = storage_wait_for_uploads(store);
    if (call->status == SKL_OK)
        call_record_local(call, settled);
    range_set_free(&store->host.valid);
    store->host = (host_side){0};
}

skl_status skl_vector_destroy(skl_vector *vector)
{
    api_call call = vector_open_call(vector, "skl_vector_destroy");
    call_check_same(&call, "#%" PRIu64, vector_serial(vector));
    if (!vector || call.stopped)
        return call_end_collective(&call);
    bool returns_array = vector->is_wrapped && !vector->is_read_only;
    /* If the vector is still on loan, CUDA's writes must reach its array and the views of it. */
    call_record_local(&call, vector_end_cuda_loan(vector));
    if (vector->is_wrapped)
        unwrap(&call, vector);
    vector->acquired = 0;
    vector_release(vector);
    if (!returns_array || call.stopped)
        return call_end_collective(&call);

    /* The program is about to read its array. As an acquire does, this call therefore returns any
     * failure that this rank knows of, and the failure stays deferred for the other ranks. */
    if (call.status != SKL_OK)
        comm_defer(&call.context->comm, call.status, call.name);
    return call_end_local(&call, comm_deferred(&call.context->comm));
}
