/* skl_vector_copy_range. It stands among the skeletons because its source may be a view. */
#include "skeleton/prepare.h"
#include "vector/copy_range.h"

static skl_status check_range(const skl_vector *vector, uint64_t first, uint64_t count,
                              const char *what)
{
    skl_status status = vector_check_range(vector, first, count);
    return status == SKL_OK ? SKL_OK : FAIL(status, "in %s, %s", what, message_buffer());
}

static skl_status check_copy(const skl_vector *from, uint64_t first, uint64_t count,
                             const skl_vector *to, uint64_t to_first)
{
    if (from->store.type != to->store.type)
        return FAIL(SKL_ERR_TYPE, "the source holds %s, but the target %s", from->store.type->name,
                    to->store.type->name);
    RETURN_IF_ERROR(check_range(from, first, count, "the source"));
    RETURN_IF_ERROR(check_range(to, to_first, count, "the target"));
    if (from == to && max_of(first, to_first) - min_of(first, to_first) < count)
        return FAIL(SKL_ERR_ARGUMENT,
                    "the %" PRIu64 " elements from index %" PRIu64 " overlap those from index "
                    "%" PRIu64 " of the same vector; copy them through another one",
                    count, first, to_first);
    return SKL_OK;
}

skl_status skl_vector_copy_range(skl_vector *from, uint64_t first, uint64_t count, skl_vector *to,
                                 uint64_t to_first)
{
    api_call call = vector_open_call(from ? from : to, "skl_vector_copy_range");
    call_check_same(&call, "#%" PRIu64 ", %" PRIu64 ", %" PRIu64 ", #%" PRIu64 ", %" PRIu64,
                    vector_serial(from), first, count, vector_serial(to), to_first);
    vector_require(&call, from, TO_COMPUTE, "the source");
    vector_require(&call, to, TO_WRITE, "the target");
    if (!call.stopped)
        call_record_shared(&call, check_copy(from, first, count, to, to_first));
    skl_vector *stored = view_store(&call, from, "the source");
    vector_merge(&call, stored);
    vector_merge(&call, to);
    if (!call.stopped)
        storage_copy_range(&call, &stored->store, (range){first, first + count}, &to->store,
                           to_first);
    vector_release(stored);
    return call_end_collective(&call);
}
