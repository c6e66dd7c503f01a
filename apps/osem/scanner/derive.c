/* What follows from the crystals' positions, whichever format gave them. */
#include "scanner.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_DEFAULT_SIDE = 255, PITCH_SAMPLES = 15 };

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

/* The default grid fills the bore with cubic voxels of half the pitch, rounded to 0.01 mm. They
 * are larger if that would give more than MAX_DEFAULT_SIDE across, or four times that along z.
 * The sides are odd, so that a voxel is centred on the scanner's middle. */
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

/* Whether a normal is nearly at right angles to the direction to the z axis, and also to that to
 * the scanner's middle. No real crystal faces that way. */
static bool looks_sideways(const float crystal[3], const float normal[3], double middle)
{
    const double min_cosine = 0.17; /* of 80 degrees */
    double radius = hypot((double)crystal[0], crystal[1]), height = crystal[2] - middle;
    double radial = (double)crystal[0] * normal[0] + (double)crystal[1] * normal[1];
    return fabs(radial) < min_cosine * radius &&
           fabs(radial + height * normal[2]) < min_cosine * hypot(radius, height);
}

/* Scales the file's orientations to length 1, and returns whether they are the crystals'
 * normals. A file may leave them 0. In some of CASToR's own tables they are mirrored or turned,
 * which keeps the angles between them, but makes them no normals. */
static bool normalise_orientations(scanner *self, double middle)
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

bool scanner_derive_geometry(scanner *self, const char *name)
{
    assert(self->crystal_count >= 2);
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
    if (self->normals && !normalise_orientations(self, (lowest + highest) / 2)) {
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
