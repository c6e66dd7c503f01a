/* A scanner: where its crystals are, which pairs of them form lines of response (LORs), and a
 * grid that suits it. A crystal's *row* is its index in `crystals`. A *detector* is a crystal's
 * number within its ring. */
#ifndef OSEM_SCANNER_H
#define OSEM_SCANNER_H

#include "osem/events/layout.h"
#include "osem/files/keys.h"
#include "osem/files/rows.h"
#include "osem/grid.h"

enum { SCANNER_MAX_CRYSTALS = 1 << 24 };

/* The Siemens mMR, as its list mode addresses it. */
enum { MMR_RINGS = 64, MMR_BINS = 344, MMR_VIEWS = 252, MMR_MAX_RING_DIFFERENCE = 60 };
#define MMR_RING_PITCH 4.0625

typedef enum {
    SCANNER_NONE,
    SCANNER_MMR,
    SCANNER_MAP,
    SCANNER_TABLE,
    SCANNER_CASTOR,
    SCANNER_YRT
} scanner_kind;

typedef struct {
    uint64_t address; /* the ring, the detector and the layer, in 16 bits each */
    uint64_t row;
} crystal_entry;

/* Zeroed, it is no scanner. It owns every array. */
typedef struct {
    scanner_kind kind;
    uint32_t crystal_count;
    float (*crystals)[3];
    float (*normals)[3]; /* of the crystals' faces: of length 1 and either sign; or NULL */

    /* As in skl_pet_scanner. */
    uint32_t ring_size, detector_pair_count, ring_pair_count;
    uint32_t (*detector_pairs)[2], (*ring_pairs)[2];
    double max_axial_difference, min_angle;
    float *azimuths;
    /* This many more ring pairs follow the first ring_pair_count. They are beyond the file's own
     * axial limit, and are kept for scanner_limit_axially. */
    uint32_t spare_ring_pairs;

    /* The mMR's: the detectors of each bin of a sinogram, gaps included. */
    uint32_t sinogram_bins, (*sinogram)[2];

    crystal_entry *addresses; /* of a crystal map, sorted; one for each crystal */
    skipped_lines skipped;    /* of a crystal map */
    key_damage damage;        /* of a .hscan or .geom */

    double pitch;        /* the usual distance from a crystal to the nearest other one */
    double inner_radius; /* the smallest distance of a crystal from the z axis */
    double length;       /* from the lowest crystal to the highest along z */
    skl_pet_grid grid;   /* the default; its size is 0 if the crystals enclose no volume */
} scanner;

/* Turns a limit in mm into a max_axial_difference. In files and options, 0 allows only pairs
 * within one ring. To the PET library it means no limit, so it becomes a tiny distance. */
static inline double scanner_axial_limit(double limit)
{
    return limit > 1e-3 ? limit : 1e-3;
}

/* name is "mmr" or a file. Close the scanner whether or not this succeeds. */
bool scanner_open(const char *name, scanner *self);
void scanner_close(scanner *self);

/* Sets an axial limit in place of any that the scanner's file has. */
void scanner_limit_axially(scanner *self, double max_axial_difference);

/* The scanner as the PET library takes it, and the lengths of its tables for the decoder. */
skl_pet_scanner scanner_pairs(const scanner *self);
scanner_sizes scanner_table_sizes(const scanner *self);

/* ---- For scanner_open ------------------------------------------------------------------- */

bool mmr_build(scanner *self);
bool crystal_map_read(const input *file, scanner *self);
bool crystal_table_read(const input *file, scanner *self);
bool hscan_read(const input *file, scanner *self);
bool geom_read(const input *file, scanner *self);
bool yrt_recognise(const input *file);
bool yrt_read(const input *file, scanner *self);

/* Once the crystals are read: checks them, and fills in the pitch, inner radius, length and
 * default grid. Drops normals that cannot be right. */
bool scanner_derive_geometry(scanner *self, const char *name);

/* Fills in the centres and orientations of as many crystals as a header promises. */
bool lut_read(const char *path, uint64_t count, const char *header_path, scanner *self);

/* Checks count against the limits, and makes room for that many crystals. */
bool scanner_reserve(scanner *self, uint64_t count, const char *path);

/* The same, with room for their normals and azimuths. */
bool scanner_reserve_oriented(scanner *self, uint64_t count, const char *path);

#endif
