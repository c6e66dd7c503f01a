/* Known objects within a ring of crystals. Both are cylinders about the z axis, centred on the
 * origin. Lengths are in mm, and the background's activity is 1. */
#ifndef OSEM_PHANTOM_H
#define OSEM_PHANTOM_H

#include "osem/grid.h"

#include <math.h>

#define PHANTOM_NAMES "spheres|cylinder|reference|insert|long"
typedef enum {
    PHANTOM_SPHERES,
    PHANTOM_CYLINDER,
    PHANTOM_REFERENCE,
    PHANTOM_INSERT,
    PHANTOM_LONG
} phantom_name;

/* Water at 511 keV, in 1/cm. */
#define PHANTOM_MU 0.096

typedef struct {
    double center[3], radius, activity;
} phantom_sphere;

typedef struct {
    double ring_radius, ring_length;
    uint32_t ring_size, ring_count;
    double radius, length;
    const phantom_sphere *spheres;
    size_t sphere_count;
    skl_pet_grid grid; /* one that suits it */
} phantom;

const phantom *phantom_get(phantom_name name);

/* Crystals are numbered round each ring, then along z. */
uint32_t phantom_crystal_count(const phantom *self);
void phantom_crystal(const phantom *self, uint32_t crystal, float position[3]);
uint32_t phantom_crystal_at(const phantom *self, const double point[3]);

static inline bool phantom_contains(const phantom *self, const double point[3])
{
    return point[0] * point[0] + point[1] * point[1] <= self->radius * self->radius &&
           fabs(point[2]) <= self->length / 2;
}

double phantom_activity(const phantom *self, const double point[3]);

/* In 1/cm. */
double phantom_attenuation(const phantom *self, const double point[3]);

/* The mean of one of the two functions above over each voxel. */
void phantom_sample(const phantom *self, double (*quantity)(const phantom *, const double[3]),
                    const skl_pet_grid *grid, float *values);

#endif
