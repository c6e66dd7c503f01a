/* The library's customising functions and kernels. Each is compiled when it is first needed. */
#ifndef PET_KERNELS_H
#define PET_KERNELS_H

#include "pet/internal.h"

typedef enum {
    /* Making rays. */
    RAY_OF_LINE,
    RAY_OF_EVENT,
    RAY_OF_ATTENUATED_EVENT,
    RAY_OF_PAIR,
    RAY_OF_ATTENUATED_PAIR,
    DEAL_RAYS,
    TERM_OF_RAY,

    /* Sorting them. */
    PLACE_KEY,
    NEXT_TICKET,
    TICKET_KEY,
    RAY_OF_TICKET,

    /* Projecting them. */
    FIND_WINDOWS,
    FORWARD_TILES,
    FORWARD_LOOPS,
    BACK_TILES,
    BACK_LOOPS,

    /* Between a projection and the values of lines. */
    STORE_TOTAL,
    AMOUNT_OF_VALUE,
    AMOUNT_OF_EVENT,

    /* Sums in counts. */
    ADD_COUNTS,
    NARROW_COUNTS,
    ADD_NARROW,
    COUNTS_TO_FLOAT,
    NARROW_TO_FLOAT,
    ADD_SHARES,

    /* Images, and other vectors of float. */
    COPY_FLOAT,
    MULTIPLY_FLOATS,
    ADD_SCALED_COUNTS,
    TRANSPOSE_VOXEL,
    BLUR_VOXEL,
    MASK_VOXEL,
    START_VOXEL,
    UPDATE_VOXEL,

    /* What is reduced of them. */
    SUMMARY_OF_LEVEL,
    SUMMARY_OF_MAGNITUDE,
    SUMMARY_OF_NOISE,
    JOIN_SUMMARIES,

    /* Normalisation. */
    NORMALISE_EVENT,
    NORMALISE_RAY,

    /* Randoms. */
    COUNT_DELAYED,
    SUM_RING_PARTNERS,
    JOIN_CRYSTAL,
    PARTNER_SINGLES,
    ADD_FLOAT2,
    NEXT_SINGLES,
    ADD_RANDOMS,

    /* Single scatter. */
    IS_SCATTER_POINT,
    SCATTER_PATH,
    SINGLE_SCATTER,

    /* Fitting it to a scan. */
    COARSE_MU,
    MASK_SLICE,
    EVENT_OF_PAIR,
    THIN_EVENT,
    IS_RECORDED,
    IS_IN_TAIL,
    TERMS_OF_LINE,
    SHARES_OF_TERMS,
    ADD_FLOAT8,
    ADD_SCATTER,

    KERNEL_COUNT
} kernel_name;

/* form is 0 for all but the projectors. */
skl_status kernel_get(skl_pet_model *model, kernel_name name, int form, skl_function **function);
void kernels_destroy(skl_pet_model *model);

/* The work-items in a group of a tiled projector. */
size_t kernel_group(const skl_pet_model *model, kernel_name name);

/* Runs a kernel over width x height work-items on each device, in work-groups of group x 1. */
skl_status kernel_launch(skl_pet_model *model, kernel_name name, int form, size_t width,
                         size_t height, size_t group, const skl_arg *args);

/* skl_map, skl_zip, skl_map_view and skl_filter, by a function's name. */
skl_status kernel_map(skl_pet_model *model, kernel_name name, skl_vector *x, const skl_arg *args,
                      skl_vector *out);
skl_status kernel_zip(skl_pet_model *model, kernel_name name, skl_vector *x, skl_vector *y,
                      const skl_arg *args, skl_vector *out);
skl_status kernel_view(skl_pet_model *model, kernel_name name, skl_vector *x, const skl_arg *args,
                       skl_vector **view);
skl_status kernel_filter(skl_pet_model *model, kernel_name name, skl_vector *x, const skl_arg *args,
                         skl_vector **kept);

/* A greatest value and three sums. Each SUMMARY function says what they are of. */
typedef struct {
    float max, sums[3];
} summary;

/* Reduce a vector of summaries, or what a SUMMARY function makes of x. They wait for the devices.
 */
skl_status summaries_join(skl_pet_model *model, skl_vector *summaries, summary *found);
skl_status kernel_summarize(skl_pet_model *model, kernel_name name, skl_vector *x,
                            const skl_arg *args, summary *found);

/* Leaves the result on the devices, in a vector of one float4. */
skl_status kernel_summarize_into(skl_pet_model *model, kernel_name name, skl_vector *x,
                                 skl_vector *found);

#endif
