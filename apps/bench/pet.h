/* The PET cases' events, as their peers see them. The peers' images have z fastest and x slowest,
 * which is their faster order. */
#ifndef BENCH_PET_H
#define BENCH_PET_H

#include "bench.h"

#include <math.h>
#include <skelter_pet.h>

#include "mandelbrot/opencl_subset.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The clinical workload -------------------------------------------------------------- */

enum { MMR_DETECTORS = 504, MMR_RING_COUNT = 64, MMR_RADIUS = 335 };
#define MMR_PITCH 4.0625f

extern const skl_pet_grid pet_clinical_grid;

/* Event i is the same whatever range is asked for. */
void pet_clinical_events(uint64_t first, size_t count, skl_pet_event *events);

/* ---- Events for the peers --------------------------------------------------------------- */

/* The orders in which the peers can take a subset. All but the first are for the mMR, and for a
 * single subset. They name the sinogram's coordinates, the slowest first. */
enum {
    PET_BY_MORTON_CODE,
    PET_BY_VIEW_BIN_Z_TILT,
    PET_BY_VIEW_BIN_TILT_Z,
    PET_BY_BIN_VIEW_Z_TILT,
    PET_BY_VIEW_TILT_BIN_Z,
    PET_ORDERS
};

/* Bins of time of flight are 1 mm wide, and this one is at a LOR's middle. */
enum { PET_MIDDLE_BIN = 2000 };

typedef struct {
    float *from, *to; /* three coordinates each */
    short *bins;      /* NULL without time of flight */
} pet_lors;

typedef struct {
    struct skl_context *context;
    uint64_t count, subsets;
    int order, order_count; /* the one in use, and how many may be tried */
    int size[3];
    float origin[3], voxel[3]; /* the first voxel's centre, and its size */
    float tof_sigma;
    pet_lors given, sorted; /* sorted is subset after subset */
    struct skl_function *key;
    struct skl_vector *keyed_indices; /* for sorting: each event's sort key, and its index */
} pet_scan;

DEVICE size_t pet_voxels(const pet_scan *scan)
{
    return (size_t)scan->size[0] * (size_t)scan->size[1] * (size_t)scan->size[2];
}

/* Where a subset starts among the sorted events. */
DEVICE uint64_t pet_subset_start(const pet_scan *scan, uint64_t subset)
{
    uint64_t longer = scan->count % scan->subsets;
    return subset * (scan->count / scan->subsets) + (subset < longer ? subset : longer);
}

/* The subset, the main axis, and the Morton code of the TOF centre or else of the middle, in cells
 * of 2 mm. On the reference workload, no other order that was tried suits the peers better. */
DEVICE uint32_t pet_morton_key(pet_lors lors, uint64_t index, uint64_t subsets)
{
    const float *from = lors.from + 3 * index, *to = lors.to + 3 * index;
    float x = to[0] - from[0], y = to[1] - from[1], z = to[2] - from[2];
    float tof = lors.bins ? (float)(lors.bins[index] - PET_MIDDLE_BIN) : 0;
    float along = 0.5f + tof / sqrtf(x * x + y * y + z * z + 1e-9f);
    uint32_t key = (uint32_t)(index % subsets) << 28 | (fabsf(y) > fabsf(x) ? 1U << 27 : 0);
    for (int axis = 0; axis < 3; axis++) {
        float at = from[axis] + along * (to[axis] - from[axis]);
        uint32_t cell = (uint32_t)fminf(fmaxf(at / 2 + 256, 0), 511);
        for (int bit = 0; bit < 9; bit++)
            key |= (cell >> bit & 1) << (3 * bit + 2 - axis);
    }
    return key;
}

DEVICE int pet_mmr_detector(const float *at)
{
    return (int)lroundf(atan2f(at[0], -at[1]) * (float)(MMR_DETECTORS / (2 * M_PI)));
}

/* A view and a radial bin have 9 bits each, and the sum and the difference of the rings 7 each. */
DEVICE uint32_t pet_sinogram_key(pet_lors lors, uint64_t index, int order)
{
    const float *from = lors.from + 3 * index, *to = lors.to + 3 * index;
    int first = pet_mmr_detector(from), second = pet_mmr_detector(to);
    int gap = (first - second + 2 * MMR_DETECTORS) % MMR_DETECTORS;
    uint32_t view =
        (uint32_t)(first - gap / 2 + MMR_DETECTORS / 4 + 2 * MMR_DETECTORS) % MMR_DETECTORS;
    uint32_t bin = (uint32_t)gap;
    uint32_t z = (uint32_t)(lroundf((from[2] + to[2]) / MMR_PITCH) + MMR_RING_COUNT);
    uint32_t tilt = (uint32_t)(lroundf((to[2] - from[2]) / MMR_PITCH) + MMR_RING_COUNT);
    switch (order) {
    case PET_BY_VIEW_BIN_Z_TILT:
        return view << 23 | bin << 14 | z << 7 | tilt;
    case PET_BY_VIEW_BIN_TILT_Z:
        return view << 23 | bin << 14 | tilt << 7 | z;
    case PET_BY_BIN_VIEW_Z_TILT:
        return bin << 23 | view << 14 | z << 7 | tilt;
    default: /* in eighths of the tilts, since a single one has too few events */
        return view << 23 | tilt / 16 << 16 | bin << 7 | z;
    }
}

DEVICE uint32_t pet_sort_key(pet_lors lors, uint64_t index, uint64_t subsets, int order)
{
    return order == PET_BY_MORTON_CODE ? pet_morton_key(lors, index, subsets)
                                       : pet_sinogram_key(lors, index, order);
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

/* Fills in a scan's grid and events, given its context, count, subsets and order_count. */
bool pet_describe(const skl_pet_settings *settings, const skl_pet_event *events, pet_scan *scan);

/* Fills scan->sorted, on the host. */
bool pet_sort(pet_scan *scan);

/* ---- libparallelproj -------------------------------------------------------------------- */

typedef struct {
    bench_side projecting; /* forward and back, subset by subset */
    bench_side loading;    /* the same after uploading and sorting */
} pet_peer;

/* Leaves the scan in the order that suits it best. Also projects the first subset's sorted events
 * through the image, into sums. */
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
