#include "pet/scanner.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Crystals that are exactly at a limit count, however their floats were rounded. */
#define LIMIT_SLACK 1e-4

uint64_t skl_pet_pair_count(const skl_pet_scanner *scanner)
{
    if (!scanner)
        return 0;
    uint64_t crystals = scanner->crystal_count;
    if (scanner->ring_size)
        return (uint64_t)scanner->detector_pair_count * scanner->ring_pair_count;
    return crystals ? crystals * (crystals - 1) / 2 : 0;
}

float scanner_azimuth(const skl_pet_scanner *scanner, uint32_t crystal)
{
    const float *at = scanner->crystals[crystal];
    return scanner->azimuths ? (float)remainder(scanner->azimuths[crystal], 2 * M_PI)
                             : atan2f(at[1], at[0]);
}

scanner_bounds scanner_find_bounds(const skl_pet_scanner *scanner)
{
    scanner_bounds found = {
        {INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, INFINITY, 0};
    for (uint32_t crystal = 0; crystal < scanner->crystal_count; crystal++) {
        const float *at = scanner->crystals[crystal];
        for (int axis = 0; axis < 3; axis++) {
            found.min[axis] = fmin(found.min[axis], at[axis]);
            found.max[axis] = fmax(found.max[axis], at[axis]);
        }
        double radius = hypot((double)at[0], (double)at[1]);
        found.min_radius = fmin(found.min_radius, radius);
        found.mean_radius += radius / scanner->crystal_count;
    }
    return found;
}

static skl_status check_pairs(const skl_context *context, const char *kind,
                              const uint32_t (*pairs)[2], uint32_t count, uint32_t limit)
{
    if (count > 0 && !pairs)
        return FAIL(context, SKL_ERR_ARGUMENT, "the scanner's %s_pairs is NULL", kind);
    for (uint32_t i = 0; i < count; i++)
        if (pairs[i][0] >= limit || pairs[i][1] >= limit)
            return FAIL(context, SKL_ERR_ARGUMENT,
                        "%s pair %" PRIu32 " is (%" PRIu32 ", %" PRIu32
                        "), but the scanner has %" PRIu32 " of them",
                        kind, i, pairs[i][0], pairs[i][1], limit);
    return SKL_OK;
}

skl_status scanner_check(const skl_context *context, const skl_pet_scanner *scanner)
{
    if (!scanner->crystals)
        return FAIL(context, SKL_ERR_ARGUMENT, "the scanner has no crystals");
    if (isnan(scanner->max_axial_difference + scanner->min_angle))
        return FAIL(context, SKL_ERR_ARGUMENT, "a limit on the scanner's pairs is NaN");
    for (uint32_t i = 0; i < scanner->crystal_count; i++) {
        const float *at = scanner->crystals[i];
        if (!isfinite((double)at[0] + at[1] + at[2] +
                      (scanner->azimuths ? scanner->azimuths[i] : 0)))
            return FAIL(context, SKL_ERR_ARGUMENT, "crystal %" PRIu32 " has no finite place", i);
    }
    if (scanner->ring_size == 0)
        return SKL_OK;
    RETURN_IF_ERROR(check_pairs(context, "detector", scanner->detector_pairs,
                                scanner->detector_pair_count, scanner->ring_size));
    return check_pairs(context, "ring", scanner->ring_pairs, scanner->ring_pair_count,
                       scanner->crystal_count / scanner->ring_size);
}

static skl_status upload_crystals(skl_context *context, const skl_pet_scanner *scanner,
                                  scanner_tables *tables)
{
    float(*table)[4];
    RETURN_IF_ERROR(ALLOCATE(context, table, scanner->crystal_count));
    for (uint32_t i = 0; i < scanner->crystal_count; i++) {
        const float *at = scanner->crystals[i];
        memcpy(table[i], at, sizeof *scanner->crystals);
        table[i][3] = scanner_azimuth(scanner, i);
    }
    skl_status status =
        make_table(context, "float4", scanner->crystal_count, table, &tables->crystals);
    free(table);
    return status;
}

static skl_status upload_pairs(skl_context *context, const skl_pet_scanner *scanner,
                               scanner_tables *tables)
{
    if (scanner->ring_size == 0)
        return make_table(context, "uint2", 1, NULL, &tables->pairs);
    uint64_t detectors = scanner->detector_pair_count, rings = scanner->ring_pair_count;
    RETURN_IF_ERROR(make_table(context, "uint2", detectors + rings, NULL, &tables->pairs));
    RETURN_IF_ERROR(skl_vector_write(tables->pairs, 0, detectors, scanner->detector_pairs));
    return skl_vector_write(tables->pairs, detectors, rings, scanner->ring_pairs);
}

skl_status scanner_upload(skl_context *context, const skl_pet_scanner *scanner, uint64_t sample,
                          scanner_tables *tables)
{
    RETURN_IF_ERROR(scanner_check(context, scanner));
    double rise = scanner->max_axial_difference;
    uint64_t candidates = skl_pet_pair_count(scanner);
    tables->sampling =
        (pair_sampling){.candidates = candidates,
                        .sample = min_of(sample, candidates),
                        .crystals = scanner->crystal_count,
                        .ring_size = scanner->ring_size,
                        .detector_pairs = scanner->detector_pair_count,
                        .max_axial_difference = rise > 0 ? (float)(rise + LIMIT_SLACK) : FLT_MAX,
                        .min_angle = (float)(scanner->min_angle - LIMIT_SLACK)};
    RETURN_IF_ERROR(upload_crystals(context, scanner, tables));
    return upload_pairs(context, scanner, tables);
}

void scanner_tables_destroy(scanner_tables *tables)
{
    discard(&tables->crystals);
    discard(&tables->pairs);
}
