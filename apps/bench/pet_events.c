/* The events in the arrays and the order that the peers take. */
#include "pet.h"

#include <string.h>

bool pet_sort(pet_scan *scan)
{
    skl_part part;
    if (!bench_ok(skl_vector_acquire(scan->keyed_indices, SKL_WRITE, &part)))
        return false;
    uint32_t(*keyed_indices)[2] = part.data;
    for (uint64_t i = 0; i < scan->count; i++) {
        keyed_indices[i][0] = pet_sort_key(scan->given, i, scan->subsets, scan->order);
        keyed_indices[i][1] = (uint32_t)i;
    }
    if (!bench_ok(skl_vector_release(scan->keyed_indices)) ||
        !bench_ok(skl_sort_own(scan->key, scan->keyed_indices, NULL, scan->keyed_indices)) ||
        !bench_ok(skl_vector_acquire(scan->keyed_indices, SKL_READ, &part)))
        return false;
    keyed_indices = part.data;
    for (uint64_t i = 0; i < scan->count; i++)
        pet_copy_lor(scan->given, keyed_indices[i][1], scan->sorted, i);
    return bench_ok(skl_vector_release(scan->keyed_indices));
}

static bool allocate_lors(const pet_scan *scan, pet_lors *lors)
{
    lors->from = bench_allocate(scan->count * sizeof(float[3]));
    if (!lors->from)
        return false;
    lors->to = bench_allocate(scan->count * sizeof(float[3]));
    if (!lors->to)
        return false;
    return scan->tof_sigma == 0 || (lors->bins = bench_allocate(scan->count * sizeof(short)));
}

bool pet_describe(const skl_pet_settings *settings, const skl_pet_event *events, pet_scan *scan)
{
    const skl_pet_grid *grid = &settings->grid;
    scan->tof_sigma = (float)(settings->tof_fwhm / sqrt(8 * M_LN2));
    if (scan->count > INT32_MAX)
        return bench_fail("the peers take fewer than 2^31 events");
    for (int axis = 0; axis < 3; axis++) {
        scan->size[axis] = (int)grid->size[axis];
        scan->voxel[axis] = (float)grid->voxel[axis];
        scan->origin[axis] =
            (float)(grid->center[axis] - (grid->size[axis] - 1) / 2.0 * grid->voxel[axis]);
    }
    if (!allocate_lors(scan, &scan->given) || !allocate_lors(scan, &scan->sorted))
        return false;
    for (uint64_t i = 0; i < scan->count; i++) {
        memcpy(scan->given.from + 3 * i, events[i].from, sizeof(float[3]));
        memcpy(scan->given.to + 3 * i, events[i].to, sizeof(float[3]));
        if (scan->given.bins)
            scan->given.bins[i] = (short)(lroundf(events[i].tof) + PET_MIDDLE_BIN);
    }
    return bench_ok(skl_function_create(scan->context, "uint key(uint2 pair) { return pair.x; }",
                                        &scan->key)) &&
           bench_ok(skl_vector_create(scan->context, "uint2", scan->count, &scan->keyed_indices)) &&
           pet_sort(scan);
}
