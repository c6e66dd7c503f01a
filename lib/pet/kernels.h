/* Builds and runs the functions of sources.h. Each is built when it is first needed, as a first run
 * pays for every build. */
#ifndef PET_KERNELS_H
#define PET_KERNELS_H

#include "pet/records.h"
#include "pet/sources.h"

/* With only its context and its devices set, it is empty. */
typedef struct {
    skl_context *context;
    const device_set *devices;
    skl_function *built[KERNEL_COUNT][WEIGHTING_COUNT];
} kernel_set;

/* The set keeps the function. `weighting` is 0 for all but the projectors. */
skl_status kernel_get(kernel_set *self, kernel_name name, int weighting, skl_function **function);
void kernels_destroy(kernel_set *self);

/* Runs a kernel over width x height work-items on each device, in work-groups of group x 1. */
skl_status kernel_launch(kernel_set *self, kernel_name name, int weighting, size_t width,
                         size_t height, size_t group, const skl_arg *args);

/* skl_map, skl_zip, skl_map_view and skl_filter, by a function's name. */
skl_status kernel_map(kernel_set *self, kernel_name name, skl_vector *x, const skl_arg *args,
                      skl_vector *out);
skl_status kernel_zip(kernel_set *self, kernel_name name, skl_vector *x, skl_vector *y,
                      const skl_arg *args, skl_vector *out);
skl_status kernel_view(kernel_set *self, kernel_name name, skl_vector *x, const skl_arg *args,
                       skl_vector **view);
skl_status kernel_filter(kernel_set *self, kernel_name name, skl_vector *x, const skl_arg *args,
                         skl_vector **kept);

/* A float4 that is reduced by the maximum of its first component, and the sums of the others. */
typedef union {
    /* From SUMMARY_OF_IMAGE. Invalid voxels are negative or NaN. */
    struct {
        float max, sum, invalid_count;
    } image;

    /* From SUMMARY_OF_MAGNITUDE: of the magnitudes above 0 and below a limit. The exponents are
     * binary. max is infinite if any value at all is not finite. */
    struct {
        float max, sum, count, exponent_sum;
    } magnitudes;

    /* From SUMMARY_OF_NOISE: the sum of noise^2 / value, and the sum of the values. */
    struct {
        float unused, weighted_squares, sum;
    } noise;

    /* From COEFFICIENT_OF_EVENT and COPY_TO_32_BITS: see osem.c. */
    struct {
        float max_coefficient; /* infinite if any addend went to the fractions */
        float scale;
        float wide_devices; /* those with a sum that is too large for 32 bits */
    } projection;
} summary;
_Static_assert(sizeof(summary) == sizeof(float[4]), "it is read from a float4");

/* Reduce a vector of summaries, or what a SUMMARY function makes of x. They wait for the devices.
 */
skl_status summaries_join(kernel_set *self, skl_vector *summaries, summary *found);
skl_status kernel_summarize(kernel_set *self, kernel_name name, skl_vector *x, const skl_arg *args,
                            summary *found);

/* Leaves the result on the devices, in a vector of one float4. */
skl_status kernel_summarize_into(kernel_set *self, kernel_name name, skl_vector *x,
                                 skl_vector *found);

#endif
