/* The double-precision reference as a filter, for reference.py: it reads a problem as a stream of
 * doubles, and writes the sensitivity and the image. */
#include "pet/reference.h"

#include <stdio.h>
#include <stdlib.h>

static double next(void)
{
    double value = 0;
    if (fread(&value, sizeof value, 1, stdin) != 1)
        abort();
    return value;
}

static void *need(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        abort();
    return memory;
}

static void *next_floats(size_t count)
{
    float *values = need(count, sizeof *values);
    for (size_t k = 0; k < count; k++)
        values[k] = (float)next();
    return values;
}

static reference_settings next_settings(void)
{
    reference_settings settings = {0};
    for (int axis = 0; axis < 3; axis++) {
        settings.grid.size[axis] = (uint32_t)next();
        settings.grid.voxel[axis] = next();
        settings.grid.center[axis] = next();
    }
    settings.method = next() > 0 ? SKL_PET_SIDDON : SKL_PET_JOSEPH;
    settings.tof_fwhm = next();
    settings.psf_fwhm = next();
    settings.fov_radius = next();
    return settings;
}

static reference_mu_map next_mu_map(void)
{
    reference_mu_map map = {0};
    for (int axis = 0; axis < 3; axis++)
        map.size[axis] = (uint32_t)next();
    for (int k = 0; k < 12; k++)
        map.affine[k / 4][k % 4] = next();
    map.sensitivity_only = next() > 0;
    map.values = next_floats((size_t)map.size[0] * map.size[1] * map.size[2]);
    return map;
}

/* From crystals, or, if there are none, as given. */
static void next_sensitivity(const reference_problem *problem, double *sensitivity)
{
    skl_pet_scanner scanner = {.crystal_count = (uint32_t)next()};
    if (scanner.crystal_count == 0) {
        for (size_t k = 0; k < reference_voxels(&problem->settings->grid); k++)
            sensitivity[k] = next();
        reference_mask(problem->settings, sensitivity);
        return;
    }
    scanner.max_axial_difference = next();
    scanner.min_angle = next();
    void *crystals = next_floats(3 * (size_t)scanner.crystal_count);
    scanner.crystals = crystals;
    reference_sensitivity(problem->settings, problem->map, &scanner, sensitivity);
    free(crystals);
}

int main(void)
{
    reference_settings settings = next_settings();
    reference_mu_map map = next_mu_map();
    size_t voxels = reference_voxels(&settings.grid);
    double *images = need(2 * voxels, sizeof *images);
    reference_problem problem = {
        .settings = &settings, .map = map.size[0] > 0 ? &map : NULL, .sensitivity = images};
    next_sensitivity(&problem, images);

    problem.event_count = (size_t)next();
    void *events = next_floats(problem.event_count * (sizeof(skl_pet_event) / sizeof(float)));
    problem.events = events;
    problem.subsets = (uint32_t)next();
    reference_reconstruct(&problem, (int)next(), images + voxels);
    reference_blur(&settings.grid, next(), images + voxels);

    bool written = fwrite(images, sizeof *images, 2 * voxels, stdout) == 2 * voxels;
    free(events);
    free(images);
    free((void *)map.values);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
