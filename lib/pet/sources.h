/* The OpenCL C of the library's customising functions and kernels, by name. */
#ifndef PET_SOURCES_H
#define PET_SOURCES_H

#include "pet/devices.h"

typedef enum {
    /* Making rays. */
    RAY_OF_LINE,
    RAY_OF_EVENT,
    RAY_OF_ATTENUATED_EVENT,
    RAY_OF_PAIR,
    RAY_OF_ATTENUATED_PAIR,
    SELECT_RAYS,
    MULTIPLIER_OF_RAY,

    /* Sorting them. */
    POSITION_KEY,
    NEXT_SORT_ENTRY,
    KEY_OF_ENTRY,
    RAY_OF_ENTRY,

    /* Projecting them. */
    FIND_BOXES,
    FORWARD_TILES,
    FORWARD_LOOPS,
    BACK_TILES,
    BACK_LOOPS,

    /* From a forward projection to the lines' values, and from values to coefficients. */
    STORE_TOTAL,
    COEFFICIENT_OF_VALUE,
    COEFFICIENT_OF_EVENT,

    /* Fixed-point sums. */
    ADD_64,
    COPY_TO_32_BITS,
    ADD_32,
    SUM64_TO_FLOAT,
    SUM32_TO_FLOAT,
    ADD_FRACTIONS,

    /* Images, and other vectors of float. */
    COPY_FLOAT,
    MULTIPLY_FLOATS,
    ADD_SCALED_SUM,
    TRANSPOSE_VOXEL,
    BLUR_VOXEL,
    MASK_VOXEL,
    START_VOXEL,
    UPDATE_VOXEL,

    /* Summaries of them: see kernels.h. */
    SUMMARY_OF_IMAGE,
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
    WEIGHTED_COUNTS,
    ADD_FLOAT8,
    ADD_SCATTER,

    KERNEL_COUNT
} kernel_name;

/* Local. A new string, for the caller to free even after a failure. False if memory runs out. */
bool source_compose(const device_set *devices, kernel_name name, int weighting, char **source);

/* An operator's identity, or NULL for any other function. */
const char *source_identity(kernel_name name);

/* The work-items in a group of a tiled projector, which its source is built for. */
size_t source_group_size(const device_set *devices, kernel_name name);

#endif
