/* Small arithmetic on sizes. */
#ifndef BASE_NUMBERS_H
#define BASE_NUMBERS_H

#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline uint64_t min_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_of(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t divide_up(uint64_t value, uint64_t step)
{
    return value / step + (value % step != 0);
}

static inline uint64_t round_up(uint64_t value, uint64_t step)
{
    return divide_up(value, step) * step;
}

/* Both treat 0 as 1. */
static inline int log2_floor(uint64_t value)
{
    return 63 - __builtin_clzll(value | 1);
}

static inline uint64_t power_of_two_floor(uint64_t value)
{
    return (uint64_t)1 << log2_floor(value);
}

#endif
