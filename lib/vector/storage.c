/* A storage's life and layout, and how CUDA sees it. coherence.c allocates and copies its data. */
#include "vector/storage.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "device/cuda_memory.h"

skl_status storage_wait_for_uploads(storage *of)
{
    skl_status status = SKL_OK;
    for (int d = 0; d < of->context->local_count; d++) {
        skl_status waited = device_await(&of->context->devices[d], &of->sides[d].reading_host);
        if (status == SKL_OK)
            status = waited;
    }
    return status;
}

struct cuts storage_usual_cuts(const skl_context *context, uint64_t length,
                               skl_distribution distribution)
{
    return distribution == SKL_SINGLE ? cuts_single(context->device_count, length)
                                      : cuts_even(context->device_count, length);
}

skl_status storage_check_fit(const skl_context *context, const element_type *type, uint64_t length,
                             skl_distribution distribution, const struct cuts *cuts)
{
    struct cuts usual = storage_usual_cuts(context, length, distribution);
    cuts = cuts && distribution == SKL_BLOCK ? cuts : &usual;
    bool is_copy = distribution == SKL_COPY;
    /* Usually the longest part fits the smallest device, and no device need be looked at. */
    if ((is_copy ? length : cuts_longest(cuts)) <=
        context->min_limits[LIMIT_ALLOCATION] / type->size)
        return SKL_OK;
    for (int number = 0; number < context->device_count; number++) {
        uint64_t count = is_copy ? length : range_count(cuts_part(cuts, number)), bytes;
        bool overflows = __builtin_mul_overflow(count, type->size, &bytes);
        if (overflows || bytes > context->allocation_limits[number])
            return FAIL(SKL_ERR_MEMORY,
                        "a part of %" PRIu64 " elements takes %s%" PRIu64 " bytes, but device %d "
                        "(on rank %d) allows %" PRIu64 " in one buffer; use more devices",
                        count, overflows ? "over " : "", overflows ? UINT64_MAX : bytes, number,
                        context_rank_of(context, number), context->allocation_limits[number]);
    }
    return SKL_OK;
}

skl_status storage_create(skl_context *context, const element_type *type, uint64_t length,
                          skl_distribution distribution, const struct cuts *cuts, storage *created)
{
    *created = (storage){.context = context, .type = type, .length = length, .is_uniform = true};
    skl_status status = ALLOCATE(created->sides, (size_t)context->local_count);
    if (status == SKL_OK)
        status = ALLOCATE(created->pattern, type->size);
    if (status == SKL_OK)
        storage_relabel(created, distribution, cuts);
    else
        storage_free(created);
    return status;
}

void storage_free(storage *freed)
{
    if (freed->sides)
        (void)storage_wait_for_uploads(freed); /* a broken queue is reported by the next wait */
    for (int d = 0; freed->sides && d < freed->context->local_count; d++) {
        buffer_release(&freed->context->devices[d], &freed->sides[d].memory);
        range_set_free(&freed->sides[d].valid);
    }
    if (!freed->host.is_wrapped)
        host_memory_destroy(&freed->host.memory);
    range_set_free(&freed->host.valid);
    cuts_release(&freed->cuts);
    free(freed->sides);
    free(freed->pattern);
    *freed = (storage){0};
}

range storage_part(const storage *of, int local)
{
    return of->distribution == SKL_COPY ? (range){0, of->length}
                                        : cuts_part(&of->cuts, of->context->first_device + local);
}

range storage_rank_range(const storage *of)
{
    return (range){storage_part(of, 0).first, storage_part(of, of->context->local_count - 1).end};
}

bool storage_covers(const storage *of, const struct cuts *cuts)
{
    return of->distribution == SKL_COPY || cuts_equal(&of->cuts, cuts);
}

void storage_relabel(storage *of, skl_distribution distribution, const struct cuts *cuts)
{
    assert(distribution != SKL_REDUCE);
    struct cuts usual = storage_usual_cuts(of->context, of->length, distribution);
    of->distribution = distribution;
    cuts_assign(&of->cuts, cuts && distribution == SKL_BLOCK ? cuts : &usual);

    range_set_clip(&of->host.valid, storage_rank_range(of));
    for (int d = 0; d < of->context->local_count; d++) {
        range_set_clip(&of->sides[d].valid, storage_part(of, d));
        if (range_is_empty(storage_part(of, d)))
            buffer_release(&of->context->devices[d], &of->sides[d].memory);
    }
}

void storage_fill(storage *of, const void *element)
{
    if (element)
        memmove(of->pattern, element, of->type->size);
    else
        memset(of->pattern, 0, of->type->size);
    of->is_uniform = true;
    range_set_assign(&of->host.valid, (range){0});
    for (int d = 0; d < of->context->local_count; d++)
        range_set_assign(&of->sides[d].valid, (range){0});
}

void storage_drop(storage *of)
{
    storage_fill(of, of->pattern);
    for (int d = 0; d < of->context->local_count; d++)
        buffer_release(&of->context->devices[d], &of->sides[d].memory);
}

/* ---- Memory for CUDA -------------------------------------------------------------------- */

skl_cuda_part storage_cuda_part(const storage *of, int local)
{
    const device_side *side = &of->sides[local];
    range part = storage_part(of, local);
    skl_cuda_part lent = {.first = part.first, .count = range_count(part)};
    if (lent.count > 0) {
        lent.memory = side->memory.for_cuda;
        assert(lent.memory && side->origin <= part.first);
        lent.data = lent.memory->mapping.pointer + (part.first - side->origin) * of->type->size;
    }
    return lent;
}

skl_status storage_wait_for_cuda(const storage *of)
{
    skl_status status = SKL_OK;
    for (int d = 0; d < of->context->local_count; d++) {
        const skl_cuda_memory *memory = of->sides[d].memory.for_cuda;
        skl_status waited = memory ? cuda_synchronize(&memory->mapping) : SKL_OK;
        if (status == SKL_OK)
            status = waited;
    }
    return status;
}
