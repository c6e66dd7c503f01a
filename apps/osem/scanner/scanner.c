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

static bool read_file(const char *path, scanner *self)
{
    input file;
    if (!input_open(&file, path))
        return FAIL("%s; a scanner is mmr or a file", failure_message());
    bool ok = false;
    if (npy_recognise(&file) || path_ends_with(path, ".npy"))
        ok = crystal_table_read(&file, self);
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
    self->length = highest - lowest;
    self->pitch = crystal_pitch(self);
    if (self->grid.size[0] == 0) {
        self->grid.center[2] = (lowest + highest) / 2;
        choose_grid(self, lowest, highest);
    }
    return true;
}

/* A file may leave its orientations 0, or give them any length. */
static void normalise_normals(scanner *self)
{
    for (uint32_t row = 0; self->normals && row < self->crystal_count; row++) {
        float *normal = self->normals[row];
        double length = hypot(hypot((double)normal[0], normal[1]), normal[2]);
        if (!(length > 0 && isfinite(length))) {
            free(self->normals);
            self->normals = NULL;
            return;
        }
        for (int axis = 0; axis < 3; axis++)
            normal[axis] = (float)(normal[axis] / length);
    }
}

bool scanner_open(const char *name, scanner *self)
{
    *self = (scanner){0};
    bool ok = strcasecmp(name, "mmr") == 0 ? mmr_build(self) : read_file(name, self);
    if (!ok)
        return false;
    normalise_normals(self);
    return survey(self, name);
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
