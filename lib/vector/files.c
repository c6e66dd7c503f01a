/* The public calls that load a vector from a file and save it to one. The file has the elements as
 * they are in memory, and each rank reads or writes its own range of it. */
#include "comm/file.h"
#include "vector/vector.h"

static void begin_file(api_call *call, skl_vector *vector, vector_use use, const char *path,
                       uint64_t offset)
{
    call_check_same(call, "#%" PRIu64 ", %s, %" PRIu64, vector_serial(vector), path ? path : "NULL",
                    offset);
    vector_require(call, vector, use, "the vector");
    if (!call->stopped)
        call_record_shared(call, REQUIRED(path, "the path"));
    vector_merge(call, vector);
}

/* The file is read into memory of its own, so that a failure leaves the vector as it was. */
skl_status skl_vector_load(skl_vector *vector, const char *path, uint64_t offset)
{
    api_call call = vector_open_call(vector, "skl_vector_load");
    begin_file(&call, vector, TO_WRITE, path, offset);
    if (call.stopped)
        return call_end_collective(&call);
    storage *store = &vector->store;
    size_t size = store->type->size;
    range own = storage_rank_range(store);
    shared_file file;
    host_memory loaded = {0};
    call_record_shared(&call, shared_file_open_to_read(&call.context->comm, call.status, path,
                                                       offset, store->length * size, &file));
    if (call.stopped)
        return call_end_collective(&call);
    skl_status status = host_memory_create(range_count(own) * size, &loaded);
    if (status == SKL_OK)
        status = shared_file_read(&file, offset + own.first * size, loaded.bytes, loaded.data);
    if (status == SKL_OK)
        status = storage_wait_for_uploads(store);
    call_record_shared(&call, shared_file_close(&file, status));
    if (!call.stopped)
        storage_adopt_host(store, &loaded);
    host_memory_destroy(&loaded);
    return call_end_collective(&call);
}

skl_status skl_vector_save(skl_vector *vector, const char *path, uint64_t offset)
{
    api_call call = vector_open_call(vector, "skl_vector_save");
    begin_file(&call, vector, TO_READ, path, offset);
    if (call.stopped)
        return call_end_collective(&call);
    storage *store = &vector->store;
    comm *group = &call.context->comm;
    size_t size = store->type->size;
    range own = storage_rank_range(store);
    /* Every rank has all of an SKL_COPY vector, so they share the writing. */
    if (store->distribution == SKL_COPY)
        own = even_part(own, group->size, group->rank);
    if (call.status == SKL_OK)
        call_record_local(&call, storage_to_host(store, own));
    shared_file file;
    if (!call.stopped)
        call_record_shared(&call, shared_file_open_to_write(group, call.status, path, offset,
                                                            store->length * size, false, &file));
    if (call.stopped)
        return call_end_collective(&call);
    skl_status status = SKL_OK;
    if (!range_is_empty(own))
        status = shared_file_write(&file, offset + own.first * size, range_count(own) * size,
                                   storage_host_address(store, own.first));
    call_record_shared(&call, shared_file_close(&file, status));
    return call_end_collective(&call);
}
