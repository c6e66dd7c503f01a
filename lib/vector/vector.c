/* A vector's handle: its life, the checks that calls make of it, and what it tells of itself. */
#include "vector/vector.h"

#include <assert.h>
#include <stdlib.h>

skl_status vector_end_cuda_loan(skl_vector *vector)
{
    if (!vector->is_lent_to_cuda)
        return SKL_OK;
    vector->is_lent_to_cuda = false;
    return storage_wait_for_cuda(&vector->store);
}

/* At the end of the context every object is destroyed by itself, so references are left alone. */
static void free_vector(skl_vector *vector, bool releases_references)
{
    (void)vector_end_cuda_loan(vector); /* nobody will read what CUDA failed to write */
    storage_free(&vector->store);
    storage_free(&vector->copies);
    if (releases_references && vector->release_inputs)
        vector->release_inputs(vector);
    free(vector->closure);
    if (releases_references)
        function_release(vector->merging_op);
    free(vector);
}

static void destroy_with_context(owned *link)
{
    free_vector((skl_vector *)link, false);
}

void vector_release(skl_vector *vector)
{
    if (!vector)
        return;
    assert(vector->references > 0);
    if (--vector->references > 0)
        return;
    context_disown(vector->store.context, &vector->link);
    free_vector(vector, true);
}

static skl_status allocate_vector(skl_context *context, const element_type *type, uint64_t length,
                                  const struct cuts *cuts, skl_vector **allocated)
{
    skl_vector *vector;
    RETURN_IF_ERROR(ALLOCATE(vector, 1));
    skl_status status = storage_create(context, type, length, SKL_BLOCK, cuts, &vector->store);
    /* Made now, so that accumulating cannot fail on one rank. */
    if (status == SKL_OK)
        status = storage_create(context, type, length, SKL_COPY, NULL, &vector->copies);
    if (status == SKL_OK)
        *allocated = vector;
    else
        free_vector(vector, false);
    return status;
}

skl_vector *vector_create(api_call *call, const element_type *type, uint64_t length,
                          const struct cuts *cuts, bool is_view)
{
    skl_context *context = call->context;
    skl_vector *vector = NULL;
    if (!call->stopped && !is_view)
        call_record_shared(call, storage_check_fit(context, type, length, SKL_BLOCK, cuts));
    if (!call->stopped)
        RETRY_WITH_RESERVE(call, allocate_vector(context, type, length, cuts, &vector));
    if (!vector)
        return NULL;
    vector->references = 1;
    vector->serial = ++context->serial;
    vector->is_view = is_view;
    context_own(context, &vector->link, destroy_with_context);
    return vector;
}

skl_status vector_hand_over(api_call *call, skl_vector *vector, skl_vector **result)
{
    /* A rank that gave no place for it has failed, and leaves the vector to the context. */
    if (!call_agree_if_return_mode(call))
        vector_release(vector);
    else if (result)
        *result = vector;
    return call_end_collective(call);
}

const struct cuts *vector_block_cuts(const skl_vector *vector)
{
    const storage *store = vector->cut_like ? &vector->cut_like->store : &vector->store;
    return store->distribution == SKL_BLOCK ? &store->cuts : vector_even_cuts(vector);
}

const char *distribution_name(skl_distribution distribution)
{
    static const char *const names[] = {"SKL_BLOCK", "SKL_COPY", "SKL_SINGLE", "SKL_REDUCE"};
    return (size_t)distribution < COUNT_OF(names) ? names[distribution] : "no distribution";
}

skl_status vector_check_use(const skl_context *context, const skl_vector *vector, vector_use use,
                            const char *what)
{
    RETURN_IF_ERROR(REQUIRED(vector, what));
    if (vector->store.context != context)
        return FAIL(SKL_ERR_ARGUMENT, "%s belongs to another context", what);
    if (vector->is_view && use != TO_COMPUTE)
        return FAIL(SKL_ERR_STATE, "%s is a view, which has no storage%s", what,
                    use == TO_READ ? "; map it into a vector first" : " and cannot be changed");
    if (vector->is_read_only && use == TO_WRITE)
        return FAIL(SKL_ERR_STATE, "%s is read-only: it was made by skl_vector_wrap_const", what);
    return SKL_OK;
}

skl_status vector_check_released(const skl_vector *vector, const char *what)
{
    if (vector->acquired)
        return FAIL(SKL_ERR_STATE, "%s is acquired; call skl_vector_release first", what);
    return SKL_OK;
}

/* Two ranks that disagree on a flag. */
typedef struct {
    bool exists;
    int rank_with, rank_without;
} disagreement;

/* Collective, for check=on. Finds a rank that has acquired the vector to write and one that has
 * not. Failing that, it finds one that has written the vector earlier and one that has not. */
static disagreement find_lone_writer(const skl_vector *vector)
{
    comm *group = &vector->store.context->comm;
    const bool flags[] = {vector->acquired & SKL_WRITE, !vector->store.is_uniform};
    /* Each rank votes for each flag's value. Lower ranks cast larger votes, so the maximum names
     * the first rank with that value, and is 0 if there is none. */
    uint64_t votes[2 * COUNT_OF(flags)] = {0};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        votes[2 * i + flags[i]] = (uint64_t)(group->size - group->rank);
    comm_max(group, votes, COUNT_OF(votes));
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        int without = (int)votes[2 * i], with = (int)votes[2 * i + 1];
        if (with > 0 && without > 0)
            return (disagreement){true, group->size - with, group->size - without};
    }
    return (disagreement){0};
}

/* Acquiring to write clears is_uniform, which must be alike on all ranks, since it decides which
 * messages are sent. An acquire does not communicate, so check=on finds one that only some ranks
 * made at the vector's next use. The flag is then put right, so that a program that goes on after
 * the error finds what was written. */
static skl_status reconcile_writers(skl_vector *vector, const char *what)
{
    disagreement found = find_lone_writer(vector);
    if (!found.exists)
        return SKL_OK;
    vector->store.is_uniform = false;
    return FAIL(SKL_ERR_STATE,
                "rank %d has acquired %s to write, but rank %d has not; every rank must, if only "
                "with an empty range, and release it before the next call",
                found.rank_with, what, found.rank_without);
}

void vector_require(api_call *call, skl_vector *vector, vector_use use, const char *what)
{
    if (!call->stopped)
        call_record_shared(call, vector_check_use(call->context, vector, use, what));
    if (!call->stopped && call->context->checks)
        call_record_shared(call, reconcile_writers(vector, what));
    if (call->stopped)
        return;
    /* All ranks acquire to write together, but one may have acquired to read alone. */
    if (vector->acquired & SKL_WRITE)
        call_record_shared(call, vector_check_released(vector, what));
    else if (call->status == SKL_OK)
        call_record_local(call, vector_check_released(vector, what));
}

skl_status vector_check_length(const skl_vector *vector, uint64_t length)
{
    if (vector->store.length != length)
        return FAIL(SKL_ERR_ARGUMENT, "has %" PRIu64 " elements, but the first input has %" PRIu64,
                    vector->store.length, length);
    return SKL_OK;
}

skl_status vector_check_range(const skl_vector *vector, uint64_t first, uint64_t count)
{
    uint64_t length = vector->store.length;
    if (first > length || count > length - first)
        return FAIL(SKL_ERR_ARGUMENT,
                    "%" PRIu64 " elements from index %" PRIu64
                    " do not fit in a vector of %" PRIu64,
                    count, first, length);
    return SKL_OK;
}

uint64_t skl_vector_length(const skl_vector *vector)
{
    return vector ? vector->store.length : 0;
}

skl_distribution skl_vector_distribution(const skl_vector *vector)
{
    return !vector ? SKL_BLOCK : vector->merging_op ? SKL_REDUCE : vector->store.distribution;
}

const char *skl_vector_type(const skl_vector *vector)
{
    return vector ? vector->store.type->name : NULL;
}

size_t skl_vector_element_size(const skl_vector *vector)
{
    return vector ? vector->store.type->size : 0;
}

static skl_status list_cuts(const skl_vector *vector, uint64_t *cuts)
{
    RETURN_IF_ERROR(REQUIRED(vector, "the vector"));
    RETURN_IF_ERROR(REQUIRED(cuts, "the place for the cuts"));
    if (skl_vector_distribution(vector) != SKL_BLOCK)
        return FAIL(SKL_ERR_STATE,
                    "only SKL_BLOCK has cuts, but the vector is %s; call "
                    "skl_vector_distribute(vector, SKL_BLOCK) first",
                    distribution_name(skl_vector_distribution(vector)));
    for (int number = 0; number <= vector->store.context->device_count; number++)
        cuts[number] = cuts_start(vector_block_cuts(vector), number);
    return SKL_OK;
}

skl_status skl_vector_cuts(const skl_vector *vector, uint64_t *cuts)
{
    api_call call = vector_open_call(vector, "skl_vector_cuts");
    return call_end_local(&call, list_cuts(vector, cuts));
}
