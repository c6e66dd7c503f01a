/* The structs and constants that the host code and the kernels share. doc/projector.md explains
 * them. */
#ifndef PET_RECORDS_H
#define PET_RECORDS_H

#include "skelter.h"

/* kernels.c hands these to the kernels as macros. */
enum { FORM_TOF = 1, FORM_SIDDON = 2, FORM_COUNT = 4 }; /* how a line weighs voxels */
enum { OUTCOME_SLOTS = 1024 };
enum { USUAL_AMOUNT = 18 }; /* of a line through an image at its level, as a power of two */
enum { BY_PLACE, BY_SLOPE, BY_MIDDLE }; /* what rays are sorted by */

/* A line as it crosses the planes of its main axis. All zero bytes are a ray that misses the image.
 * This is the one type here that vectors are made of, so its name is among the context's. */
SKL_STRUCT(skl_pet_ray, {
    int64_t u, v;               /* where it crosses plane 0, in 2^-32 voxels */
    int32_t du, dv;             /* from plane to plane, in 2^-30 voxels */
    uint32_t planes;            /* first | count << 14 | axis << 30 */
    float term;                 /* whoever makes the ray says what this is */
    float tof_center, tof_rate; /* the weight at plane k is 2^-((k - center) * rate)^2 */
    float enter, leave;         /* its ends, in planes */
});

/* An image's place in memory and in the world, and how lines weigh its voxels. */
SKL_STRUCT(lattice, {
    int32_t size[3], stride[3];
    int32_t form;
    float tof_sigma;
    /* Their sum is the affine from the world to voxel indices, in about 48 bits. */
    float coarse[3][4], fine[3][4];
});

/* skl_pet_scanner without its tables, and the part of it that is being back-projected. */
SKL_STRUCT(pair_rule, {
    uint64_t candidates, sample;
    uint32_t crystals, ring_size, detector_pairs;
    uint32_t retry_step; /* 0 for the sample; otherwise see estimate_error in sensitivity.c */
    float max_rise, min_angle;
    float counts_per_mm;
});

/* skl_pet_normalisation without its tables. */
SKL_STRUCT(normalisation_rule, {
    uint32_t crystals;
    uint32_t needs_crystals; /* it has a factor that mere end points do not give */
    uint32_t is_mmr, has_pair_factors;
    float diameter; /* across which the solid angle is 1; 0 for no solid angle */
    float max_solid_angle;
});

/* A grid for scatter, by its lowest corner. Its images are ordered like any other. */
SKL_STRUCT(box, {
    int32_t size[3];
    float corner[3], voxel[3];
});

/* The cylinder of detectors between which scatter is simulated. The fitted scale has `knots` values
 * over the same length. */
SKL_STRUCT(coarse_scanner, {
    int32_t rings, around, knots;
    float radius, first_z, length;
});

#endif
