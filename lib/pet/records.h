/* The structs and constants that the host code and the kernels share. Each is defined once:
 * SKL_STRUCT also keeps a struct's text, which sources.c puts into the kernels. */
#ifndef PET_RECORDS_H
#define PET_RECORDS_H

#include "skelter.h"

#include "pet/constants.cl"

/* A line as it crosses the planes of its main axis: see kernels/pet/trace.cl. A ray of all zero
 * bytes is a miss, which touches no voxel. Vectors are made of rays, so this type is defined in the
 * caller's context, and has the library's prefix.
 *
 * `multiplier` is what the ray's weights are to be multiplied by. The projectors do not read it:
 * their callers apply it. An event's multiplier cancels out of an OSEM update, so the ray of an
 * event keeps its additive term in that place: see set_additive_term in trace.cl. */
SKL_STRUCT(skl_pet_ray, {
    int64_t u, v;    /* where it crosses plane 0, in 2^-32 voxels */
    int32_t du, dv;  /* from plane to plane, in 2^-30 voxels */
    uint32_t planes; /* first plane | number of planes << 14 | main axis << 30 */
    float multiplier;
    float tof_center, tof_rate; /* the weight at plane k is 2^-((k - center) * rate)^2 */
    float enter, leave;         /* its ends, in planes */
});

/* The voxels that a group of rays can touch in one segment of the planes: a rectangle that slides
 * from plane to plane. See kernels/pet/tile.cl. */
SKL_STRUCT(bounding_box, {
    int32_t first, count;  /* planes */
    int32_t rows, columns; /* 0 if the group is better off without local memory */
    int32_t u, v, du, dv;  /* its corner at plane `first`, and per plane, in 2^-16 voxels */
});
_Static_assert(sizeof(bounding_box) == sizeof(int32_t[8]), "a vector of them is one of int8");

/* An image's place in memory and in the world, and how lines weigh its voxels. */
SKL_STRUCT(image_geometry, {
    int32_t size[3], stride[3];
    int32_t weighting;
    float tof_sigma;
    /* Their sum is the affine from the world to voxel indices. Two floats give about 48 bits, and
     * work on devices without double. */
    float affine_high[3][4], affine_low[3][4];
});

/* skl_pet_scanner without its tables, and how many of its candidate pairs are drawn. */
SKL_STRUCT(pair_sampling, {
    uint64_t candidates, sample;
    uint32_t crystals, ring_size, detector_pairs;
    uint32_t redraw_step; /* 0 for the sample; otherwise see estimate_error in sensitivity.c */
    float max_axial_difference, min_angle;
    float units_per_mm; /* the scale of a sensitivity's fixed-point sums */
});

/* skl_pet_normalisation without its tables. */
SKL_STRUCT(normalisation_settings, {
    uint32_t crystals;
    uint32_t needs_crystals; /* it has a factor that mere end points do not give */
    uint32_t is_mmr, has_pair_factors;
    float diameter; /* across which the solid angle is 1; 0 for no solid angle */
    float max_solid_angle;
});

/* A grid for scatter, by its lowest corner. Its images are ordered like any other. */
SKL_STRUCT(coarse_grid, {
    int32_t size[3];
    float corner[3], voxel[3];
});

/* The cylinder of detectors between which scatter is simulated: `rings` rings, with `around`
 * detectors in each. The fitted scale has `knots` values over the same length. */
SKL_STRUCT(coarse_scanner, {
    int32_t rings, around, knots;
    float radius, first_z, length;
});

#endif
