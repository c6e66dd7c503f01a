/* Vectors and functions in test_context() that are destroyed when the test ends, and comparisons.
 * All of these are collective, and fail the test on an error. */
#ifndef SUPPORT_OBJECTS_H
#define SUPPORT_OBJECTS_H

#include <inttypes.h>

#include "harness.h"

/* An element type's OpenCL name and size. */
typedef struct {
    const char *name;
    size_t size;
} element;

#define UCHAR ((element){"uchar", 1})
#define INT ((element){"int", 4})
#define UINT ((element){"uint", 4})
#define LONG ((element){"long", 8})
#define ULONG ((element){"ulong", 8})
#define FLOAT ((element){"float", 4})
#define DOUBLE ((element){"double", 8})

/* An int, so that a test's row can stand for one. */
typedef int layout;
enum {
    EVEN,      /* blocks with the default cuts */
    RAGGED,    /* blocks cut at odd places, with nothing on rank 1 of three or more */
    LAST_RANK, /* blocks, all on the last rank */
    SCATTERED, /* blocks cut at random between any two devices, with empty parts */
    BLOCK_LAYOUTS,
    COPIED = BLOCK_LAYOUTS,
    SINGLE,
    LAYOUTS
};

/* data may be NULL, for a vector that has not been written. */
skl_vector *make_vector(element type, uint64_t length, layout where, const void *data);

/* Wraps this rank's RAGGED share of data, which holds all length elements. */
skl_vector *make_wrapped(element type, uint64_t length, void *data);

skl_vector *make_index_view(uint64_t length);
skl_vector *make_map_view(skl_function *f, skl_vector *x, const skl_arg *args);
skl_vector *make_zip_view(skl_function *f, skl_vector *x, skl_vector *y, const skl_arg *args);
skl_vector *make_filtered(skl_function *keep, skl_vector *x, const skl_arg *args);
skl_function *make_function(const char *source);
skl_function *make_operator(const char *source, const char *identity);
skl_context *make_context(MPI_Comm comm, const char *options);

/* Hands a vector to the test's clean-up. */
skl_vector *adopt(skl_vector *vector);

/* The whole vector, on every rank. */
void *contents(skl_vector *vector, element type);

/* Where each device's part of a block vector starts, and then the length. */
uint64_t *cuts_of(skl_vector *vector);
bool same_cuts(const uint64_t *left, const uint64_t *right);

/* Compares bits, and names the first element that differs. */
#define EXPECT_SAME(found, expected, count, type) \
    expect_same(__FILE__, __LINE__, found, expected, count, type)
#define EXPECT_CONTENTS(vector, expected, type) \
    EXPECT_SAME(contents(vector, type), expected, skl_vector_length(vector), type)
void expect_same(const char *file, int line, const void *found, const void *expected,
                 uint64_t count, element type);

/* Local: a counter of test_context(). */
uint64_t counter(const char *name);

/* Local: a stream that is the same on every rank and starts anew in each test. */
void random_seed(uint64_t seed);
uint64_t random_bits(void);
uint64_t random_below(uint64_t limit);
void *random_elements(element type, uint64_t count);

#endif
