/* What the command line asks for. A path that is not given is NULL, and a number 0. */
#ifndef OSEM_SETTINGS_H
#define OSEM_SETTINGS_H

#include "common/command_line.h"
#include "events/reader.h"

#define PROGRAM "skelter-osem"

typedef enum { INITIAL_ONE, INITIAL_MATCHED } initial_image;

typedef struct {
    const char *events, *scanner;
    command_list mu_maps;
    int format, lmdat_fields;
    double lmdat_window;
    int axes; /* an orientation */
    bool has_axes;
    const char *columns[TERM_COUNT];
    double frame[2];
    bool has_frame;

    uint64_t size[3];
    double voxel[3], center[3];
    bool has_center;

    uint64_t subsets, iterations;
    int projector, initial;
    double tof_fwhm, psf, post_filter;
    bool flip_tof;

    const char *sensitivity; /* NULL also for "none" */
    bool computes_sensitivity;
    uint64_t sensitivity_pairs;
    double fov_radius;
    double max_axial_difference, min_angle; /* in mm and degrees */
    bool has_max_axial_difference, has_min_angle;

    const char *image, *png, *saved_sensitivity, *report, *checkpoint;
    uint64_t event_memory;
} settings;

/* Exits after --help, --version or a wrong command line. */
settings settings_parse(int argc, char **argv);

/* Whether every output can be written without harming this input or another output. */
bool settings_spare_input(const settings *given, const char *input_path);
bool settings_check_outputs(const settings *given);

#endif
