/* The events in the arrays and the order that the peers take. */
#include "pet.h"

#include <string.h>

bool pet_sort(pet_scan *scan)
{
    skl_part part;
    BENCH_SKL(skl_vector_acquire(scan->tickets, SKL_WRITE, &part));
    uint32_t(*tickets)[2] = part.data;
    for (uint64_t i = 0; i < scan->count; i++) {
        tickets[i][0] = pet_sort_key(scan->given, i, scan->subsets, scan->order);
        tickets[i][1] = (uint32_t)i;
    }
    BENCH_SKL(skl_vector_release(scan->tickets));
    BENCH_SKL(skl_sort_own(scan->key, scan->tickets, NULL, scan->tickets));
    BENCH_SKL(skl_vector_acquire(scan->tickets, SKL_READ, &part));
    tickets = part.data;
    for (uint64_t i = 0; i < scan->count; i++)
        pet_copy_lor(scan->given, tickets[i][1], scan->sorted, i);
    BENCH_SKL(skl_vector_release(scan->tickets));
    return true;
}

static bool allocate_lors(const pet_scan *scan, pet_lors *lors)
{
    BENCH_TRY(lors->from = bench_allocate(scan->count * sizeof(float[3])));
    BENCH_TRY(lors->to = bench_allocate(scan->count * sizeof(float[3])));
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
    BENCH_TRY(allocate_lors(scan, &scan->given) && allocate_lors(scan, &scan->sorted));
    for (uint64_t i = 0; i < scan->count; i++) {
        memcpy(scan->given.from + 3 * i, events[i].from, sizeof(float[3]));
        memcpy(scan->given.to + 3 * i, events[i].to, sizeof(float[3]));
        if (scan->given.bins)
            scan->given.bins[i] = (short)(lroundf(events[i].tof) + PET_MIDDLE_BIN);
    }
    BENCH_SKL(skl_function_create(scan->context, "uint key(uint2 ticket) { return ticket.x; }",
                                  &scan->key));
    BENCH_SKL(skl_vector_create(scan->context, "uint2", scan->count, &scan->tickets));
    return pet_sort(scan);
}
