#include "scanner.h"

#include "osem/files/keys.h"
#include "osem/files/npy.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_DEFAULT_SIDE = 255, PITCH_SAMPLES = 15 };

bool scanner_reserve(scanner *self, uint64_t count, const char *path)
{
    if (count < 2 || count > SCANNER_MAX_CRYSTALS)
        return FAIL("%s has %" PRIu64 " crystals; a scanner has from 2 to %d", path, count,
                    SCANNER_MAX_CRYSTALS);
    self->crystals = allocate(count, sizeof *self->crystals, "the crystals");
    self->crystal_count = self->crystals ? (uint32_t)count : 0;
    return self->crystals != NULL;
}

bool scanner_reserve_oriented(scanner *self, uint64_t count, const char *path)
{
    if (!scanner_reserve(self, count, path))
        return false;
    self->normals = allocate(count, sizeof *self->normals, "the crystals");
    self->azimuths = allocate(count, sizeof *self->azimuths, "the crystals");
    return self->normals && self->azimuths;
}

/* A .hscan may keep the keys of the .geom that its table was made from. */
static bool is_geom(const input *file)
{
    return path_ends_with(file->path, ".geom") ||
           (!path_ends_with(file->path, ".hscan") && keys_recognise(file, "number of rsectors"));
}

static bool read_file(const char *path, scanner *self)
{
    input file;
    if (!input_open(&file, path))
        return FAIL("%s; a scanner is mmr or a file", failure_message());
    bool ok = false;
    if (npy_recognise(&file) || path_ends_with(path, ".npy"))
        ok = crystal_table_read(&file, self);
    else if (path_ends_with(path, ".json") || yrt_recognise(&file))
        ok = yrt_read(&file, self);
    else if (is_geom(&file))
        ok = geom_read(&file, self);
    else if (keys_recognise(&file, "number of elements") || path_ends_with(path, ".hscan"))
        ok = hscan_read(&file, self);
    else
        ok = crystal_map_read(&file, self);
    input_close(&file);
    return ok;
}

static int compare_doubles(const void *one, const void *other)
{
    double a = *(const double *)one;
    double b = *(const double *)other;
    return (a > b) - (a < b);
}

/* The median distance to the nearest neighbour, over a few crystals. */
static double crystal_pitch(const scanner *self)
{
    double nearest[PITCH_SAMPLES];
    for (uint64_t sample = 0; sample < PITCH_SAMPLES; sample++) {
        const float *here = self->crystals[sample * self->crystal_count / PITCH_SAMPLES];
        nearest[sample] = INFINITY;
        for (uint32_t row = 0; row < self->crystal_count; row++) {
            double square = 0;
            for (int axis = 0; axis < 3; axis++) {
                double step = (double)self->crystals[row][axis] - here[axis];
                square += step * step;
            }
            if (square > 0 && square < nearest[sample])
                nearest[sample] = square;
        }
    }
    qsort(nearest, PITCH_SAMPLES, sizeof *nearest, compare_doubles);
    return sqrt(nearest[PITCH_SAMPLES / 2]);
}

/* Cubic voxels of half a crystal, rounded to 0.01 mm, that fill the bore. The sides are odd, so
 * that the scanner's middle is a voxel's. */
static void choose_grid(scanner *self, double lowest, double highest)
{
    double extent[3] = {2 * self->inner_radius, 2 * self->inner_radius, highest - lowest};
    double finest = fmax(extent[0], extent[2] / 4) / (MAX_DEFAULT_SIDE - 1);
    double voxel = fmax(round(self->pitch * 50), ceil(finest * 100)) / 100;
    if (!(voxel > 0 && voxel < self->inner_radius))
        return;
    for (int axis = 0; axis < 3; axis++) {
        self->grid.size[axis] = 2 * (uint32_t)round(extent[axis] / 2 / voxel) + 1;
        self->grid.voxel[axis] = voxel;
    }
}

/* Whether a crystal would turn its side to the z axis and to the scanner's middle alike. */
static bool looks_sideways(const float crystal[3], const float normal[3], double middle)
{
    const double least_cosine = 0.17; /* of 80 degrees */
    double radius = hypot((double)crystal[0], crystal[1]), height = crystal[2] - middle;
    double radial = (double)crystal[0] * normal[0] + (double)crystal[1] * normal[1];
    return fabs(radial) < least_cosine * radius &&
           fabs(radial + height * normal[2]) < least_cosine * hypot(radius, height);
}

/* A file may give its orientations any length, or leave them 0. In some of CASToR's own tables
 * they are mirrored or turned, which keeps the angles between them, but makes them no normals. */
static bool make_normals(scanner *self, double middle)
{
    uint32_t sideways = 0;
    for (uint32_t row = 0; row < self->crystal_count; row++) {
        float *normal = self->normals[row];
        double length = hypot(hypot((double)normal[0], normal[1]), normal[2]);
        if (!(length > 0 && isfinite(length)))
            return false;
        for (int axis = 0; axis < 3; axis++)
            normal[axis] = (float)(normal[axis] / length);
        sideways += looks_sideways(self->crystals[row], normal, middle);
    }
    return sideways <= self->crystal_count / 50;
}

static bool survey(scanner *self, const char *name)
{
    double lowest = INFINITY;
    double highest = -INFINITY;
    self->inner_radius = INFINITY;
    for (uint32_t row = 0; row < self->crystal_count; row++) {
        const float *crystal = self->crystals[row];
        if (!isfinite(crystal[0]) || !isfinite(crystal[1]) || !isfinite(crystal[2]))
            return FAIL("%s: the position of crystal %" PRIu32 " is not finite", name, row);
        self->inner_radius = fmin(self->inner_radius, hypot((double)crystal[0], crystal[1]));
        lowest = fmin(lowest, crystal[2]);
        highest = fmax(highest, crystal[2]);
    }
    if (self->normals && !make_normals(self, (lowest + highest) / 2)) {
        free(self->normals);
        self->normals = NULL;
    }
    self->length = highest - lowest;
    self->pitch = crystal_pitch(self);
    if (self->grid.size[0] == 0) {
        self->grid.center[2] = (lowest + highest) / 2;
        choose_grid(self, lowest, highest);
    }
    return true;
}

bool scanner_open(const char *name, scanner *self)
{
    *self = (scanner){0};
    bool ok = strcasecmp(name, "mmr") == 0 ? mmr_build(self) : read_file(name, self);
    return ok && survey(self, name);
}

void scanner_close(scanner *self)
{
    free(self->crystals);
    free(self->normals);
    free(self->detector_pairs);
    free(self->ring_pairs);
    free(self->sinogram);
    free(self->azimuths);
    free(self->addresses);
    *self = (scanner){0};
}

void scanner_limit_axially(scanner *self, double max_axial_difference)
{
    self->max_axial_difference = max_axial_difference;
    self->ring_pair_count += self->spare_ring_pairs;
    self->spare_ring_pairs = 0;
}

skl_pet_scanner scanner_pairs(const scanner *self)
{
    return (skl_pet_scanner){
        .crystals = (const float(*)[3])self->crystals,
        .crystal_count = self->crystal_count,
        .ring_size = self->ring_size,
        .detector_pairs = (const uint32_t(*)[2])self->detector_pairs,
        .ring_pairs = (const uint32_t(*)[2])self->ring_pairs,
        .detector_pair_count = self->detector_pair_count,
        .ring_pair_count = self->ring_pair_count,
        .max_axial_difference = self->max_axial_difference,
        .min_angle = self->min_angle,
        .azimuths = self->azimuths,
    };
}

scanner_sizes scanner_measure(const scanner *self)
{
    return (scanner_sizes){self->crystal_count, self->ring_size, self->sinogram_bins,
                           self->ring_pair_count};
}
