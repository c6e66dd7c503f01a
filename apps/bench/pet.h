/* The PET cases' events, as their peers see them. The peers' images have z fastest and x slowest,
 * which is their faster order. */
#ifndef BENCH_PET_H
#define BENCH_PET_H

#include "bench.h"

#include <math.h>

#include "mandelbrot/opencl_subset.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { PET_SUBSETS = 10 };

/* Bins of time of flight are 1 mm wide, and this one is at a LOR's middle. */
enum { PET_MIDDLE_BIN = 2000 };

typedef struct {
    float *from, *to; /* three coordinates each */
    short *bins;      /* NULL without time of flight */
} pet_lors;

typedef struct {
    struct skl_context *context;
    uint64_t count;
    int size[3];
    float origin[3], voxel[3]; /* the first voxel's centre, and its size */
    float tof_sigma;
    pet_lors given, sorted; /* sorted is subset after subset */
    struct skl_function *key;
    struct skl_vector *tickets;
} pet_scan;

DEVICE size_t pet_voxels(const pet_scan *scan)
{
    return (size_t)scan->size[0] * (size_t)scan->size[1] * (size_t)scan->size[2];
}

/* Where a subset starts among the sorted events. */
DEVICE uint64_t pet_subset_start(uint64_t count, uint64_t subset)
{
    uint64_t longer = count % PET_SUBSETS;
    return subset * (count / PET_SUBSETS) + (subset < longer ? subset : longer);
}

/* The subset, the main axis, and the Morton code of the TOF centre or else of the middle, in cells
 * of 2 mm. No other order that was tried suits the peers better. */
DEVICE uint32_t pet_sort_key(pet_lors lors, uint64_t index)
{
    const float *from = lors.from + 3 * index, *to = lors.to + 3 * index;
    float x = to[0] - from[0], y = to[1] - from[1], z = to[2] - from[2];
    float tof = lors.bins ? (float)(lors.bins[index] - PET_MIDDLE_BIN) : 0;
    float along = 0.5f + tof / sqrtf(x * x + y * y + z * z + 1e-9f);
    uint32_t key = (uint32_t)(index % PET_SUBSETS) << 28 | (fabsf(y) > fabsf(x) ? 1U << 27 : 0);
    for (int axis = 0; axis < 3; axis++) {
        float at = from[axis] + along * (to[axis] - from[axis]);
        uint32_t cell = (uint32_t)fminf(fmaxf(at / 2 + 256, 0), 511);
        for (int bit = 0; bit < 9; bit++)
            key |= (cell >> bit & 1) << (3 * bit + 2 - axis);
    }
    return key;
}

DEVICE void pet_copy_lor(pet_lors from, uint64_t source, pet_lors to, uint64_t target)
{
    for (uint64_t axis = 0; axis < 3; axis++) {
        to.from[3 * target + axis] = from.from[3 * source + axis];
        to.to[3 * target + axis] = from.to[3 * source + axis];
    }
    if (from.bins)
        to.bins[target] = from.bins[source];
}

/* Fills scan->sorted, on the host. */
bool pet_sort(pet_scan *scan);

/* ---- libparallelproj -------------------------------------------------------------------- */

typedef struct {
    bench_side projecting; /* forward and back, subset by subset */
    bench_side loading;    /* the same after uploading and sorting */
} pet_peer;

/* Also projects the first subset's sorted events through the image, into sums. */
bool pet_parallelproj(const char *path, pet_scan *scan, const float *image, float *sums,
                      pet_peer *peer);

/* Memory of a CUDA device, for its CUDA build. data may be NULL, for zeros. */
typedef struct pet_cuda pet_cuda;
bool pet_cuda_open(const char *device_name, const pet_scan *scan, pet_cuda **cuda, int *device);
bool pet_cuda_copy(const void *data, size_t bytes, void **copy);
bool pet_cuda_fetch(const void *copy, size_t bytes, void *data);

/* Uploads scan->given, and sorts it there. */
bool pet_cuda_load(pet_cuda *cuda, pet_lors *sorted);

/* ---- A plain kernel --------------------------------------------------------------------- */

/* A whole pass with its updates, without time of flight. Also gives the image after the first
 * subset. */
bool pet_plain(const pet_scan *scan, float *first_image, bench_side *side);

#ifdef __cplusplus
}
#endif

#endif
