/* The structs that the engine's host code and kernels share. doc/projector.md explains them. */
#ifndef ENGINE_RECORDS_H
#define ENGINE_RECORDS_H

#include <skelter.h>

/* The host hands these to the kernels as macros. */
enum { FORM_TOF = 1, FORM_SIDDON = 2, FORM_COUNT = 4 };
enum { SEGMENTS = 4, PEAK_SLOTS = 1024 };
enum { BY_V_SLOPE, BY_V, BY_U_SLOPE, BY_U, BY_MIDDLE };

/* An image's place in memory and in the world, and how LORs weigh its voxels. */
SKL_STRUCT(lattice, {
    int32_t size[3], stride[3];
    int32_t form;
    float tof_sigma;
    /* Their sum is the affine from the world to voxel indices, in about 48 bits. */
    float coarse[3][4], fine[3][4];
});

/* A LOR as it crosses the planes of its main axis. All zero bytes are a LOR that misses. */
SKL_STRUCT(line, {
    int64_t u, v;               /* where it crosses plane 0, in 2^-32 voxels */
    int32_t du, dv;             /* from plane to plane, in 2^-30 voxels */
    uint32_t planes;            /* first | count << 14 | axis << 30 */
    float term;                 /* whoever makes the line says what this is */
    float tof_center, tof_rate; /* the weight at plane k is 2^-((k - center) * rate)^2 */
    float enter, leave;         /* its ends, in planes */
});

/* The rectangle that holds a group's lines as it slides through some planes. */
SKL_STRUCT(window, {
    int32_t first, count;  /* planes */
    int32_t rows, columns; /* 0 if the group is better off without local memory */
    int32_t u, v, du, dv;  /* its corner at plane `first`, and per plane, in 2^-16 voxels */
});

/* How a back projection is turned into integers. */
SKL_STRUCT(quantum, {
    float per_unit; /* an error image's value of 1 is this many counts */
    float ceiling;  /* no sum can overflow if every addend is below this */
});

/* What the host must know of a back projection, from each device. */
SKL_STRUCT(outcome, {
    uint32_t peak;     /* the bits of the greatest amount, or of infinity if shares were used */
    uint32_t too_wide; /* a sum is too great to be merged in 32 bits */
    uint32_t unread;   /* the device's rank could not read its events */
});

/* engine_scanner without its tables. */
SKL_STRUCT(pairing, {
    uint64_t candidates, sample;
    uint32_t crystals, ring_size, detector_pairs;
    float max_rise, min_angle;
    float per_mm; /* counts */
});

#endif
