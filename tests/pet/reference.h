/* OSEM as doc/osem.md defines it: sequential, in double precision, and sharing nothing with the
 * library but its structs. Images are arrays of double with x fastest. Running out of memory
 * aborts. */
#ifndef REFERENCE_H
#define REFERENCE_H

#include <skelter_pet.h>
#include <stdbool.h>

typedef struct {
    skl_pet_grid grid;
    skl_pet_method method;
    double tof_fwhm, psf_fwhm, fov_radius; /* each 0 for none */
} reference_settings;

typedef struct {
    uint32_t size[3];
    double affine[3][4];
    const float *values;
    bool sensitivity_only; /* the events' own factors already hold their attenuation */
} reference_mu_map;

size_t reference_voxels(const skl_pet_grid *grid);

/* The sum of a_ij * image[j], with time of flight if the settings have it. */
double reference_project(const reference_settings *settings, const skl_pet_event *event,
                         const double *image);

/* Adds a_ij * value to each image[j]. */
void reference_back_project(const reference_settings *settings, const skl_pet_event *event,
                            double value, double *image);

/* In place; a width of 0 changes nothing. */
void reference_blur(const skl_pet_grid *grid, double fwhm, double *image);

/* Zeroes what lies outside the settings' field of view. */
void reference_mask(const reference_settings *settings, double *sensitivity);

/* Over all possible pairs, blurred and masked. map may be NULL, here and below. */
void reference_sensitivity(const reference_settings *settings, const reference_mu_map *map,
                           const skl_pet_scanner *scanner, double *sensitivity);

typedef struct {
    const reference_settings *settings;
    const reference_mu_map *map;
    const double *sensitivity; /* taken as it is */
    const skl_pet_event *events;
    size_t event_count;
    uint32_t subsets;
} reference_problem;

/* Updates the image with one subset. Returns how many of its denominators were not 0. */
size_t reference_step(const reference_problem *problem, uint32_t subset, double *image);

/* Starts the image, and makes that many passes over all subsets. */
void reference_reconstruct(const reference_problem *problem, int iterations, double *image);

/* The L2 norm of the difference over that of expected; NaN if any value is. */
double reference_error(const float *actual, const double *expected, size_t count);

#endif
