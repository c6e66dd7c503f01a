/* A skl_pet_scanner: checking it, measuring it, and its tables on the devices. */
#ifndef PET_SCANNER_H
#define PET_SCANNER_H

#include "pet/internal.h"
#include "pet/records.h"

skl_status scanner_check(const skl_context *context, const skl_pet_scanner *scanner);

/* Local. From -pi to pi. */
float scanner_azimuth(const skl_pet_scanner *scanner, uint32_t crystal);

/* Where the crystals are: their bounding box, and their distances from the z axis. */
typedef struct {
    double min[3], max[3];
    double min_radius, mean_radius;
} scanner_bounds;

/* Local. */
scanner_bounds scanner_find_bounds(const skl_pet_scanner *scanner);

/* What kernels/pet/pairs.cl draws pairs from. */
typedef struct {
    pair_sampling sampling;
    skl_vector *crystals; /* float4: the position and the azimuth */
    skl_vector *pairs;    /* uint2: the detector pairs, and then the ring pairs */
} scanner_tables;

/* Checks the scanner too. The tables draw `sample` of the candidates, or all if they are fewer.
 * Destroy them even after a failure. */
skl_status scanner_upload(skl_context *context, const skl_pet_scanner *scanner, uint64_t sample,
                          scanner_tables *tables);
void scanner_tables_destroy(scanner_tables *tables);

#endif
