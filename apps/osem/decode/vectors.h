/* Short forms of calls that this folder makes often. They fail as in failure.h. */
#ifndef OSEM_VECTORS_H
#define OSEM_VECTORS_H

#include "common/job.h"

static inline uint64_t min_of(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

static inline uint64_t divide_up(uint64_t count, uint64_t divisor)
{
    return count / divisor + (count % divisor > 0);
}

static inline bool create_per_device(skl_context *context, const char *type, uint64_t count,
                                     skl_vector **vector)
{
    return skelter_ok(skl_vector_create_per_device(context, type, count, vector));
}

/* Destroying fails only for a vector that wraps an array, and none here does. */
static inline void discard(skl_vector **vector)
{
    (void)skl_vector_destroy(*vector);
    *vector = NULL;
}

#endif
