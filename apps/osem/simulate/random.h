/* Random numbers from a state of 64 bits, which may start at any value. */
#ifndef OSEM_RANDOM_H
#define OSEM_RANDOM_H

#include <math.h>
#include <stdint.h>

/* From 0 to below 1. Steele, Lea and Flood's SplitMix. */
static inline double draw_uniform(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

/* From -1 to below 1. */
static inline double draw_symmetric(uint64_t *state)
{
    return 2 * draw_uniform(state) - 1;
}

/* With a mean of 1. */
static inline double draw_exponential(uint64_t *state)
{
    return -log(1 - draw_uniform(state));
}

/* Returns the square of the point's distance from the centre, which is not 0. */
static inline double draw_in_disc(uint64_t *state, double point[2])
{
    double square = 0;
    while (square == 0 || square > 1) {
        point[0] = draw_symmetric(state);
        point[1] = draw_symmetric(state);
        square = point[0] * point[0] + point[1] * point[1];
    }
    return square;
}

/* Marsaglia's polar method. */
static inline double draw_normal(uint64_t *state)
{
    double point[2];
    double square = draw_in_disc(state, point);
    return point[0] * sqrt(-2 * log(square) / square);
}

/* Marsaglia's map of the disc onto the sphere, which keeps areas in proportion. */
static inline void draw_direction(uint64_t *state, double direction[3])
{
    double square = draw_in_disc(state, direction);
    double stretch = 2 * sqrt(1 - square);
    direction[0] *= stretch;
    direction[1] *= stretch;
    direction[2] = 1 - 2 * square;
}

#endif
