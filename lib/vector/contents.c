/* The public calls that set or get a vector's contents on all ranks together. Those that use a file
 * are in files.c. */
#include <stdlib.h>
#include <string.h>

#include "exchange/all_gather.h"
#include "vector/redistribute.h"
#include "vector/vector.h"

/* Checks the arguments of a read or a write, and merges the vector if it is SKL_REDUCE. */
static range begin_range(api_call *call, skl_vector *vector, vector_use use, uint64_t first,
                         uint64_t count, const void *data)
{
    call_check_same(call, "#%" PRIu64 ", %" PRIu64 ", %" PRIu64 "%s", vector_serial(vector), first,
                    count, count > 0 && !data ? ", NULL" : "");
    vector_require(call, vector, use, "the vector");
    if (!call->stopped)
        call_record_shared(call, vector_check_range(vector, first, count));
    /* Data to write is the same on all ranks, but each has its own room to read into. */
    if (count > 0 && use == TO_WRITE && !call->stopped)
        call_record_shared(call, REQUIRED(data, "the data"));
    if (count > 0 && use == TO_READ && call->status == SKL_OK)
        call_record_local(call, REQUIRED(data, "the place for the data"));
    vector_merge(call, vector);
    return (range){first, first + count};
}

skl_status skl_vector_write(skl_vector *vector, uint64_t first, uint64_t count, const void *data)
{
    api_call call = vector_open_call(vector, "skl_vector_write");
    range written = begin_range(&call, vector, TO_WRITE, first, count, data);
    if (call.stopped || count == 0)
        return call_end_collective(&call);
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
    return call_end_collective(&call);
}

/* Gives every rank the other ranks' elements, once each has put its own in place. MPI counts in
 * ints, so a long range takes several collectives. `tables` has room for two ints a rank. */
static void gather_read(const storage *store, range wanted, char *data, int *tables)
{
    skl_context *context = store->context;
    size_t size = store->type->size;
    uint64_t step =
        max_of(min_of(context->chunk * (size_t)context->comm.size, LARGEST_MESSAGE) / size, 1);
    for (uint64_t round = 0; round < divide_up(range_count(wanted), step); round++) {
        range slice = range_step(wanted, step, round);
        rank_segments all = {data + (slice.first - wanted.first) * size, tables,
                             tables + context->comm.size};
        for (int rank = 0; rank < context->comm.size; rank++) {
            range devices = cuts_part(&context->ranks, rank);
            range held =
                range_overlap(slice, cuts_span(&store->cuts, (int)devices.first, (int)devices.end));
            all.counts[rank] = (int)(range_count(held) * size);
            all.offsets[rank] = (int)((min_of(held.first, slice.end) - slice.first) * size);
        }
        comm_all_gather_varying(&context->comm, &all);
    }
}

/* Copies out elements that this rank holds. Unless the storage is uniform, they must be valid on
 * the host. */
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
    all_gather elements = {call, &store->cuts, wanted, size, .reports = true};
    char *own = all_gather_begin(&elements);
    if (own)
        copy_own(store, range_overlap(wanted, storage_rank_range(store)), own);
    char *all = all_gather_end(&elements);
    if (all && !range_is_empty(wanted))
        memcpy(data, all, range_count(wanted) * size);
    free(all);
}

/* Gathers straight into the program's memory. The ranks first agree that none has failed, since a
 * rank that has may have given no memory. */
static void read_large(api_call *call, const storage *store, range wanted, char *data)
{
    bool has_all = store->is_uniform || store->distribution == SKL_COPY;
    range own = has_all ? wanted : range_overlap(wanted, storage_rank_range(store));
    int *tables = NULL;
    if (call->status == SKL_OK)
        call_record_local(call, ALLOCATE(tables, 2 * (size_t)call->context->comm.size));
    if (call_agree_unless_abort_mode(call) && tables) {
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
        return call_end_collective(&call);
    storage *store = &vector->store;
    if (call.status == SKL_OK && !store->is_uniform)
        call_record_local(&call,
                          storage_to_host(store, range_overlap(wanted, storage_rank_range(store))));
    if (call.context->comm.size > 1 && store->distribution != SKL_COPY &&
        count * store->type->size <= SURE_BYTES)
        read_small(&call, store, wanted, data);
    else
        read_large(&call, store, wanted, data);
    return call_end_collective(&call);
}

/* For check=on. Equal elements may differ in their padding, so a type that may have any is not
 * hashed. */
static uint64_t hash_element(const skl_vector *vector, const void *element, size_t size)
{
    if (!vector || !vector->store.context->checks || !element)
        return 0;
    const element_type *type = vector->store.type;
    return digest_bytes(element, size == type->size && !type_may_have_padding(type) ? size : 0).low;
}

static skl_status check_element(const element_type *type, const void *element, size_t size)
{
    RETURN_IF_ERROR(REQUIRED(element, "the element"));
    if (size != type->size)
        return FAIL(SKL_ERR_TYPE, "the element has %zu bytes, but a %s has %zu", size, type->name,
                    type->size);
    return SKL_OK;
}

skl_status skl_vector_fill(skl_vector *vector, const void *element, size_t size)
{
    api_call call = vector_open_call(vector, "skl_vector_fill");
    call_check_same(&call, "#%" PRIu64 ", %zu bytes with hash %016" PRIx64, vector_serial(vector),
                    size, hash_element(vector, element, size));
    vector_require(&call, vector, TO_WRITE, "the vector");
    if (!call.stopped)
        call_record_shared(&call, check_element(vector->store.type, element, size));
    if (!call.stopped) {
        vector_abandon_copies(vector);
        storage_fill(&vector->store, element);
    }
    return call_end_collective(&call);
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
    call_check_same(&call, "#%" PRIu64 ", #%" PRIu64, vector_serial(from), vector_serial(to));
    vector_require(&call, from, TO_READ, "the source");
    vector_require(&call, to, TO_WRITE, "the target");
    if (!call.stopped)
        call_record_shared(&call, check_alike(&from->store, &to->store));
    vector_merge(&call, from);
    if (!call.stopped) {
        vector_abandon_copies(to);
        storage_assign(&call, &from->store, &to->store);
    }
    return call_end_collective(&call);
}
