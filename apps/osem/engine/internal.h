/* Small things that all of the engine's files use. */
#ifndef ENGINE_INTERNAL_H
#define ENGINE_INTERNAL_H

#include "common/job.h"
#include "engine.h"
#include "records.h"

#define REQUIRE(succeeded) \
    do {                   \
        if (!(succeeded))  \
            return false;  \
    } while (0)
#define SKL(call) REQUIRE(skelter_ok(call))

#define BY_VALUE(record) skl_value(&(record), sizeof(record))

static inline uint64_t divide_up(uint64_t count, uint64_t divisor)
{
    return count / divisor + (count % divisor != 0);
}

static inline uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t greater(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* For clean-up, which has no better answer to a failure than to go on. Accepts NULL. */
static inline void discard(skl_vector **vector)
{
    (void)skl_vector_destroy(*vector);
    *vector = NULL;
}

/* A vector that every device holds whole. */
static inline bool make_table(skl_context *context, const char *type, uint64_t length,
                              const void *values, skl_vector **table)
{
    SKL(skl_vector_create(context, type, length, table));
    SKL(skl_vector_distribute(*table, SKL_COPY));
    return !values || skelter_ok(skl_vector_write(*table, 0, length, values));
}

#endif
