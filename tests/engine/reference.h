/* OSEM as doc/osem.md defines it: sequential, in double precision, and sharing nothing with the
 * engine but its structs. Images are arrays of double with x fastest. Running out of memory
 * aborts. */
#ifndef REFERENCE_H
#define REFERENCE_H

#include "osem/engine/engine.h"

size_t reference_voxels(const engine_grid *grid);

/* The sum of a_ij * image[j], with time of flight if the settings have it. */
double reference_project(const engine_settings *settings, const engine_event *event,
                         const double *image);

/* In place; a width of 0 changes nothing. */
void reference_blur(const engine_grid *grid, double fwhm, double *image);

/* Zeroes what lies outside the settings' field of view. */
void reference_mask(const engine_settings *settings, double *sensitivity);

/* Over all possible pairs, blurred and masked. map may be NULL, here and below. */
void reference_sensitivity(const engine_settings *settings, const engine_mu_map *map,
                           const engine_scanner *scanner, double *sensitivity);

typedef struct {
    const engine_settings *settings;
    const engine_mu_map *map;
    const double *sensitivity; /* taken as it is */
    const engine_event *events;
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
