/* Functions and types that many tests share, each beside its sequential twin. A kernel costs most
 * of a second to build, so a test brings its own source only when the source is its subject. */
#ifndef LIBRARY_FIXTURES_H
#define LIBRARY_FIXTURES_H

#include "support/objects.h"

enum { LAYOUT_PAIRS = LAYOUTS * LAYOUTS };

/* Around every power of two that is a packet, a work-group or a tile on some device. */
enum { TILE_LENGTHS = 38, SEVERAL_TILES = 100003 };
uint64_t tile_length(size_t index);

#define SCRAMBLE_SOURCE "uint scramble(uint x) { return x * 2654435761u + 1; }"
uint32_t scramble(uint32_t x);
skl_function *scramble_function(void);
uint32_t *scrambled(const uint32_t *x, uint64_t length);

uint32_t blend(uint32_t x, uint32_t y);
skl_function *blend_function(void);
uint32_t *blended(const uint32_t *x, const uint32_t *y, uint64_t length);

/* Composes maps t -> a t + b modulo 2^16, packed as a << 16 | b. It does not commute, and with
 * odd a it forms a group, so no misplaced element can be absorbed. */
enum { COMPOSE_IDENTITY = 0x10000 };
uint32_t compose(uint32_t first, uint32_t second);
skl_function *compose_operator(void);
uint32_t *random_maps(uint64_t length);
uint32_t composed(const uint32_t *x, uint64_t length);
uint32_t *scanned(const uint32_t *x, uint64_t length, bool inclusive);

#define ADD_SOURCE "uint add(uint x, uint y) { return x + y; }"
skl_function *add_operator(void);
skl_function *float_sum_operator(void);
float *random_floats(uint64_t length);

/* uint narrow(ulong i), for index views. */
skl_function *narrow_function(void);
uint32_t *counting(uint64_t length);

/* int below(uint x, ulong limit), and the elements that it keeps. */
skl_function *below_function(void);
uint32_t *kept_below(const uint32_t *x, uint64_t length, uint64_t limit, uint64_t *count);

/* The key (uchar)x, and a stable sort by it. */
skl_function *low_byte_function(void);
void sort_by_low_byte(uint32_t *x, uint64_t length);

/* void tally(uint x, __global uint *bins, uint count) adds one to bins[x % count]. */
skl_function *tally_function(void);

/* __kernel void increment(__global uint *x, ulong count) */
skl_function *increment_kernel(void);

/* uint window_hash(skl_window w, int rx, int ry, int rz) weighs every neighbour differently. */
skl_function *window_hash_function(void);
uint32_t *window_hashes(const uint32_t *x, int dims, const skl_axis *axes, uint32_t outside);

/* Joins adjacent intervals and poisons anything else, padding and unset memory included. */
SKL_STRUCT(interval, { int32_t first, last; });
element interval_type(void);
skl_function *join_operator(void);
interval *unit_intervals(uint64_t length);

SKL_STRUCT(particle, {
    float x, y;
    int32_t id;
});
element particle_type(void);
particle *numbered_particles(uint64_t length);

SKL_STRUCT(colour, { uint8_t red, green, blue; });
element colour_type(void);

/* The operator composes lane 0 and adds the other lanes; the scan is inclusive. */
SKL_STRUCT(wide, { uint32_t lanes[64]; });
element wide_type(void);
skl_function *wide_operator(void);
wide *random_wides(uint64_t length);
wide *wides_scanned(const wide *x, uint64_t length);

/* Random uints that exist on the devices only. */
skl_vector *computed_vector(uint64_t length, layout where, uint32_t **values);

uint64_t device_limit(const char *name);

/* Scrambles and sums 1000 numbers in any context, and checks the sum. */
void expect_context_works(skl_context *context);

#endif
