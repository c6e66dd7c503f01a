/* A function of two windows for any stencil or resampling, and its sequential twin. It hashes the
 * cell's position, an element of skl_each, and the neighbours in a vector of uints and in one of
 * colours, which have three bytes. SKL_CONSTANT reads as 77 in the first. */
#ifndef LIBRARY_STENCIL_FIXTURES_H
#define LIBRARY_STENCIL_FIXTURES_H

#include "fixtures.h"

typedef struct {
    int dims;
    skl_axis axes[3];
    skl_scale scales[3]; /* zeros for a stencil */
    /* The function has no loop, and so gets a GPU's tiles. It reads the axes and two corners of its
     * windows, with one offset for each dimension. */
    bool unrolled;
} grid_case;

uint64_t input_length(const grid_case *of);
uint64_t output_length(const grid_case *of);

skl_function *two_windows_function(const grid_case *of);

/* `f` is two_windows_function. `each` is as long as the output. */
skl_status hash_two_windows(skl_function *f, const grid_case *of, skl_vector *x,
                            skl_vector *colours, skl_vector *each, skl_vector *out);
uint32_t *two_window_hashes(const grid_case *of, const uint32_t *x, const colour *colours,
                            const uint32_t *each);

/* The index in the input of a neighbour of the output's cell, or -1 for the constant. */
int64_t neighbour_of(const grid_case *of, uint64_t cell, const int offsets[3]);

/* Runs it on random vectors in these layouts, and compares. */
void expect_two_windows(const grid_case *of, layout x, layout colours, layout each, layout out);

/* Whether SKELTER_TEST_THOROUGH asks for the long sweeps. */
bool is_thorough(void);

/* Any boundaries and radii, and any scales if it resamples. */
grid_case random_grid_case(bool resamples);

#endif
