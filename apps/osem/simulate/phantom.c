#include "phantom.h"

#include "osem/files/volume.h"

#include <math.h>

enum { SAMPLES = 4 }; /* along each side of a voxel */

/* Four hot and two cold spheres, 55 mm from the axis in the middle plane, and a hot one above and
 * a cold one below it. */
static const phantom_sphere spheres[] = {
    {{55, 0, 0}, 16, 4},        {{27.5, 47.6, 0}, 12, 4}, {{-27.5, 47.6, 0}, 9, 4},
    {{27.5, -47.6, 0}, 6.5, 4}, {{-55, 0, 0}, 18, 0},     {{-27.5, -47.6, 0}, 13, 0},
    {{0, 0, 24}, 11, 4},        {{0, 0, -24}, 14, 0},
};

static const phantom_sphere cold_insert = {{45, 0, 0}, 40, 0};

#define SMALL_RING                                                                            \
    .ring_radius = 200, .ring_length = 128, .ring_size = 320, .ring_count = 32, .radius = 90, \
    .length = 96, .grid = {.size = {64, 64, 32}, .voxel = {4, 4, 4}}

#define COARSE_RING                                                                            \
    .ring_radius = 200, .ring_length = 240, .ring_size = 128, .ring_count = 24, .radius = 110, \
    .spheres = &cold_insert, .sphere_count = 1

static const phantom phantoms[] = {
    [PHANTOM_SPHERES] = {SMALL_RING, .spheres = spheres,
                         .sphere_count = sizeof spheres / sizeof *spheres},
    [PHANTOM_CYLINDER] = {SMALL_RING},
    [PHANTOM_REFERENCE] = {.ring_radius = 400,
                           .ring_length = 560,
                           .ring_size = 640,
                           .ring_count = 140,
                           .radius = 120,
                           .length = 500,
                           .grid = {.size = {150, 150, 280}, .voxel = {2, 2, 2}}},
    [PHANTOM_INSERT] = {COARSE_RING, .length = 200,
                        .grid = {.size = {28, 28, 24}, .voxel = {10, 10, 10}}},
    [PHANTOM_LONG] = {COARSE_RING, .length = 440,
                      .grid = {.size = {28, 28, 48}, .voxel = {10, 10, 10}}},
};

const phantom *phantom_get(phantom_name name)
{
    return &phantoms[name];
}

uint32_t phantom_crystal_count(const phantom *self)
{
    return self->ring_size * self->ring_count;
}

void phantom_crystal(const phantom *self, uint32_t crystal, float position[3])
{
    uint32_t ring = crystal / self->ring_size;
    double angle = 2 * M_PI * ((crystal % self->ring_size + 0.5) / self->ring_size - 0.5);
    position[0] = (float)(self->ring_radius * cos(angle));
    position[1] = (float)(self->ring_radius * sin(angle));
    position[2] = (float)(self->ring_length * ((ring + 0.5) / self->ring_count - 0.5));
}

static uint32_t cell_of(double offset_from_middle, uint32_t count)
{
    uint32_t cell = (uint32_t)((offset_from_middle + 0.5) * count);
    return cell < count ? cell : count - 1;
}

uint32_t phantom_crystal_at(const phantom *self, const double point[3])
{
    return cell_of(point[2] / self->ring_length, self->ring_count) * self->ring_size +
           cell_of(atan2(point[1], point[0]) / (2 * M_PI), self->ring_size);
}

double phantom_activity(const phantom *self, const double point[3])
{
    if (!phantom_contains(self, point))
        return 0;
    for (size_t k = 0; k < self->sphere_count; k++) {
        const phantom_sphere *sphere = &self->spheres[k];
        double square = 0;
        for (int axis = 0; axis < 3; axis++)
            square += (point[axis] - sphere->center[axis]) * (point[axis] - sphere->center[axis]);
        if (square <= sphere->radius * sphere->radius)
            return sphere->activity;
    }
    return 1;
}

double phantom_attenuation(const phantom *self, const double point[3])
{
    return phantom_contains(self, point) ? PHANTOM_MU : 0;
}

static double sample_position(const skl_pet_grid *grid, int axis, uint32_t sample)
{
    return grid_position(grid, axis, (sample + 0.5) / SAMPLES - 0.5);
}

void phantom_sample(const phantom *self, double (*quantity)(const phantom *, const double[3]),
                    const skl_pet_grid *grid, float *values)
{
    const uint32_t *size = grid->size;
    for (uint64_t voxel = 0; voxel < voxel_count(size); voxel++) {
        double axes[3][SAMPLES];
        uint64_t rest = voxel;
        for (int axis = 0; axis < 3; rest /= size[axis++])
            for (uint32_t k = 0; k < SAMPLES; k++)
                axes[axis][k] =
                    sample_position(grid, axis, (uint32_t)(rest % size[axis]) * SAMPLES + k);
        double sum = 0;
        for (int z = 0; z < SAMPLES; z++)
            for (int y = 0; y < SAMPLES; y++)
                for (int x = 0; x < SAMPLES; x++)
                    sum += quantity(self, (double[]){axes[0][x], axes[1][y], axes[2][z]});
        values[voxel] = (float)(sum / (SAMPLES * SAMPLES * SAMPLES));
    }
}
