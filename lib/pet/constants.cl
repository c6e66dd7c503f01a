/* The constants that the host code and the kernels share. This file is C and OpenCL C at once:
 * records.h includes it, and it comes first in every kernel's source. */

/* How a line weighs voxels. The two flags combine; 0 is Joseph's method without time of flight. */
#define WEIGHTING_TOF 1
#define WEIGHTING_SIDDON 2
#define WEIGHTING_COUNT 4

/* The features by which rays are sorted: see kernels/pet/order.cl. */
#define BY_POSITION 0
#define BY_SLOPE 1
#define BY_MIDDLE 2

/* A 32-bit sort key has the number of a run of rays above this many bits, which order the run. */
#define FEATURE_KEY_BITS 14

/* Back projections are summed in fixed point: see osem.c. The scale gives a typical event
 * a coefficient of about 2^TYPICAL_COEFFICIENT_BITS, and its own exponent stays within
 * MAX_SCALE_BITS of 0, so that it and its reciprocal are normal floats. */
#define TYPICAL_COEFFICIENT_BITS 18
#define MAX_SCALE_BITS 120

/* The rays of an update spread their atomic maxima over this many slots on each device. */
#define STATISTICS_SLOTS 1024

/* A voxel of an OSEM image is 0 or within these, which keeps its reciprocal and its sums finite.
 * The host checks doubles against them, and kernels need float literals. */
#define MIN_VOXEL 1e-28
#define MAX_VOXEL 1e28
#define MIN_VOXEL_FLOAT 1e-28f
#define MAX_VOXEL_FLOAT 1e28f

/* The Siemens mMR. Its detectors include the gaps, one in each block. */
#define MMR_RINGS 64
#define MMR_DETECTORS 504

/* Where the arrays of its normalisation file start, in floats, and where the last one that is used
 * ends. */
#define MMR_GEOMETRY 0
#define MMR_INTERFERENCE 43688
#define MMR_EFFICIENCIES 46784
#define MMR_AXIAL 79040
#define MMR_AXIAL_END 79877
