/* The public calls that set or get a vector's contents on all ranks together. */
#include <stdlib.h>
#include <string.h>

#include "comm/file.h"
#include "exchange/gather.h"
#include "vector/redistribute.h"
#include "vector/vector.h"

static range begin_range(api_call *call, skl_vector *vector, vector_use use, uint64_t first,
                         uint64_t count, const void *data)
{
    call_check(call, "#%" PRIu64 ", %" PRIu64 ", %" PRIu64 "%s", vector_serial(vector), first,
               count, count > 0 && !data ? ", NULL" : "");
    vector_require(call, vector, use, "the vector");
    if (!call->stopped)
        call_record_shared(call, vector_check_range(vector, first, count));
    /* Data to write is the same on all ranks, but each has its own room to read into. */
    if (count > 0 && use == TO_WRITE) {
        if (!call->stopped)
            call_record_shared(call, REQUIRED(data, "the data"));
    } else if (count > 0)
        if (call->status == SKL_OK)
            call_record_local(call, REQUIRED(data, "the place for the data"));
    vector_merge(call, vector);
    return (range){first, first + count};
}

skl_status skl_vector_write(skl_vector *vector, uint64_t first, uint64_t count, const void *data)
{
    api_call call = vector_open_call(vector, "skl_vector_write");
    range written = begin_range(&call, vector, TO_WRITE, first, count, data);
    if (call.stopped || count == 0)
        return call_end(&call);
    storage *store = &vector->store;
    range own = range_overlap(written, storage_rank_range(store));
    store->is_uniform = false;
    if (call.status == SKL_OK)
        call_record_local(&call, storage_mark_host_written(store, own));
    /* A program may pass the very array that it wrapped. */
    if (call.status == SKL_OK && !range_is_empty(own))
        memmove(storage_host_address(store, own.first),
                (const char *)data + (own.first - first) * store->type->size,
                range_count(own) * store->type->size);
    return call_end(&call);
}

/* Every rank has put its own elements in place. MPI counts in ints, so this goes by windows. */
static void gather_read(const storage *store, range wanted, char *data, int *tables)
{
    skl_context *context = store->context;
    size_t size = store->type->size;
    uint64_t step =
        max_of(min_of(context->chunk * (size_t)context->comm.size, LARGEST_MESSAGE) / size, 1);
    for (uint64_t round = 0; round < divide_up(range_count(wanted), step); round++) {
        range window = range_step(wanted, step, round);
        parcels all = {data + (window.first - wanted.first) * size, tables,
                       tables + context->comm.size};
        for (int rank = 0; rank < context->comm.size; rank++) {
            range devices = cuts_part(&context->ranks, rank);
            range held = range_overlap(
                window, cuts_span(&store->cuts, (int)devices.first, (int)devices.end));
            all.counts[rank] = (int)(range_count(held) * size);
            all.offsets[rank] = (int)((min_of(held.first, window.end) - window.first) * size);
        }
        comm_gather_parcels(&context->comm, &all);
    }
}

/* The elements of a range that this rank has, after storage_to_host if it is not uniform. */
static void copy_own(const storage *store, range own, char *to)
{
    if (store->is_uniform)
        storage_repeat_pattern(store, own, to);
    else if (!range_is_empty(own))
        memmove(to, storage_host_address(store, own.first), range_count(own) * store->type->size);
}

/* One collective carries the elements and the statuses. */
static void read_small(api_call *call, const storage *store, range wanted, void *data)
{
    size_t size = store->type->size;
    gather elements = {call, &store->cuts, wanted, size, .reports = true};
    char *own = gather_begin(&elements);
    if (own)
        copy_own(store, range_overlap(wanted, storage_rank_range(store)), own);
    char *all = gather_end(&elements);
    if (all && !range_is_empty(wanted))
        memcpy(data, all, range_count(wanted) * size);
    free(all);
}

/* Straight into the program's memory, once all ranks are known to have some. */
static void read_large(api_call *call, const storage *store, range wanted, char *data)
{
    bool has_all = store->is_uniform || store->distribution == SKL_COPY;
    range own = has_all ? wanted : range_overlap(wanted, storage_rank_range(store));
    int *tables = NULL;
    if (call->status == SKL_OK)
        call_record_local(call, ALLOCATE(tables, 2 * (size_t)call->context->comm.size));
    if (call_report(call) && tables) {
        if (!range_is_empty(own))
            copy_own(store, own, data + (own.first - wanted.first) * store->type->size);
        if (!has_all)
            gather_read(store, wanted, data, tables);
    }
    free(tables);
}

skl_status skl_vector_read(skl_vector *vector, uint64_t first, uint64_t count, void *data)
{
    api_call call = vector_open_call(vector, "skl_vector_read");
    range wanted = begin_range(&call, vector, TO_READ, first, count, data);
    if (call.stopped)
        return call_end(&call);
    storage *store = &vector->store;
    if (!store->is_uniform)
        if (call.status == SKL_OK)
            call_record_local(
                &call, storage_to_host(store, range_overlap(wanted, storage_rank_range(store))));
    if (call.context->comm.size > 1 && store->distribution != SKL_COPY &&
        count * store->type->size <= SURE_BYTES)
        read_small(&call, store, wanted, data);
    else
        read_large(&call, store, wanted, data);
    return call_end(&call);
}

/* For check=on. Padding may differ between equal elements, so bytes that may hold any are left out.
 */
static uint64_t hash_element(const skl_vector *vector, const void *element, size_t size)
{
    if (!vector || !vector->store.context->checks || !element)
        return 0;
    const element_type *type = vector->store.type;
    return digest_bytes(element, size == type->size && !type_may_have_padding(type) ? size : 0).low;
}

skl_status skl_vector_fill(skl_vector *vector, const void *element, size_t size)
{
    api_call call = vector_open_call(vector, "skl_vector_fill");
    call_check(&call, "#%" PRIu64 ", %zu bytes with hash %016" PRIx64, vector_serial(vector), size,
               hash_element(vector, element, size));
    vector_require(&call, vector, TO_WRITE, "the vector");
    if (!call.stopped)
        call_record_shared(&call, REQUIRED(element, "the element"));
    if (!call.stopped && size != vector->store.type->size)
        if (!call.stopped)
            call_record_shared(&call,
                               FAIL(SKL_ERR_TYPE, "the element has %zu bytes, but a %s has %zu",
                                    size, vector->store.type->name, vector->store.type->size));
    if (!call.stopped) {
        vector_abandon_copies(vector);
        storage_fill(&vector->store, element);
    }
    return call_end(&call);
}

static skl_status check_alike(const storage *from, const storage *to)
{
    if (from->type != to->type)
        return FAIL(SKL_ERR_TYPE, "the source holds %s, but the target %s", from->type->name,
                    to->type->name);
    if (from->length != to->length)
        return FAIL(SKL_ERR_ARGUMENT,
                    "the source has %" PRIu64 " elements, but the target %" PRIu64, from->length,
                    to->length);
    return SKL_OK;
}

skl_status skl_vector_copy(skl_vector *from, skl_vector *to)
{
    api_call call = vector_open_call(from ? from : to, "skl_vector_copy");
    call_check(&call, "#%" PRIu64 ", #%" PRIu64, vector_serial(from), vector_serial(to));
    vector_require(&call, from, TO_READ, "the source");
    vector_require(&call, to, TO_WRITE, "the target");
    if (!call.stopped)
        call_record_shared(&call, check_alike(&from->store, &to->store));
    vector_merge(&call, from);
    if (!call.stopped) {
        vector_abandon_copies(to);
        storage_assign(&call, &from->store, &to->store);
    }
    return call_end(&call);
}

static void begin_file(api_call *call, skl_vector *vector, vector_use use, const char *path,
                       uint64_t offset)
{
    call_check(call, "#%" PRIu64 ", %s, %" PRIu64, vector_serial(vector), path ? path : "NULL",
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
        return call_end(&call);
    storage *store = &vector->store;
    size_t size = store->type->size;
    range own = storage_rank_range(store);
    shared_file file;
    host_memory loaded = {0};
    if (!call.stopped)
        call_record_shared(&call, shared_file_open_to_read(&call.context->comm, call.status, path,
                                                           offset, store->length * size, &file));
    if (call.stopped)
        return call_end(&call);
    skl_status status = host_memory_create(range_count(own) * size, &loaded);
    if (status == SKL_OK)
        status = shared_file_read(&file, offset + own.first * size, loaded.bytes, loaded.data);
    if (status == SKL_OK)
        status = storage_settle_host(store);
    if (!call.stopped)
        call_record_shared(&call, shared_file_close(&file, status));
    if (!call.stopped)
        storage_adopt_host(store, &loaded);
    host_memory_destroy(&loaded);
    return call_end(&call);
}

skl_status skl_vector_save(skl_vector *vector, const char *path, uint64_t offset)
{
    api_call call = vector_open_call(vector, "skl_vector_save");
    begin_file(&call, vector, TO_READ, path, offset);
    if (call.stopped)
        return call_end(&call);
    storage *store = &vector->store;
    comm *group = &call.context->comm;
    size_t size = store->type->size;
    range own = storage_rank_range(store);
    if (store->distribution == SKL_COPY)
        own = even_part(own, group->size, group->rank);
    if (call.status == SKL_OK)
        call_record_local(&call, storage_to_host(store, own));
    shared_file file;
    if (!call.stopped)
        call_record_shared(&call, shared_file_open_to_write(group, call.status, path, offset,
                                                            store->length * size, false, &file));
    if (!call.stopped)
        call_record_shared(
            &call, shared_file_close(
                       &file, range_is_empty(own)
                                  ? SKL_OK
                                  : shared_file_write(&file, offset + own.first * size,
                                                      range_count(own) * size,
                                                      storage_host_address(store, own.first))));
    return call_end(&call);
}
