/* Small things that all of the PET library's files use: failing, counting, and tables. */
#ifndef PET_INTERNAL_H
#define PET_INTERNAL_H

#include "skelter_pet.h"

#include <stdbool.h>

/* Every status in this library is the same on all ranks, so returning early leaves none behind. */
#define RETURN_IF_ERROR(expression)      \
    do {                                 \
        skl_status tried = (expression); \
        if (tried != SKL_OK)             \
            return tried;                \
    } while (0)

/* Describes a failure that all ranks find alike, and evaluates to its status. With errors=abort it
 * ends the job. */
#define FAIL(context, status, ...) (describe_failure(context, status, __VA_ARGS__), (status))
void describe_failure(const skl_context *context, skl_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The calling function's name stands in the message, so this is for the public calls. */
#define REQUIRED(context, pointer) \
    ((pointer) ? SKL_OK : FAIL(context, SKL_ERR_ARGUMENT, "%s: %s is NULL", __func__, #pointer))

/* Fails unless there is a vector, with elements of that type. `what` names the call and its
 * argument. */
skl_status check_type(const skl_context *context, const skl_vector *vector, const char *type,
                      const char *what);

/* Fails unless these are events and their pairs of crystals. `caller` starts the message. */
skl_status check_events_and_pairs(const skl_context *context, const char *caller,
                                  const skl_vector *pairs, const skl_vector *events);

/* Collective. Zeroed memory for count elements on every rank, or NULL on every rank. */
#define ALLOCATE(context, pointer, count)                                          \
    (((pointer) = allocate_on_all(context, count, sizeof(__typeof__(*(pointer))))) \
         ? SKL_OK                                                                  \
         : SKL_ERR_MEMORY)
void *allocate_on_all(skl_context *context, uint64_t count, size_t size);

/* Collective. Replaces a value by its maximum over all ranks. */
skl_status max_over_ranks(skl_context *context, uint64_t *value);

/* A vector that every device holds whole. values may be NULL, for zeros. */
skl_status make_table(skl_context *context, const char *type, uint64_t length, const void *values,
                      skl_vector **table);

#define BY_VALUE(record) skl_value(&(record), sizeof(record))

/* Destroys a vector, if there is one, and forgets it. It is for clean-up, which has no better
 * answer to a failure than to go on. */
static inline void discard(skl_vector **vector)
{
    (void)skl_vector_destroy(*vector);
    *vector = NULL;
}

static inline uint64_t divide_up(uint64_t count, uint64_t divisor)
{
    return count / divisor + (count % divisor != 0);
}

static inline uint64_t min_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_of(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t voxel_count(const uint32_t size[3])
{
    return (uint64_t)size[0] * size[1] * size[2];
}

#define FWHM_PER_SIGMA 2.3548200450309493 /* of a Gaussian */

#endif
