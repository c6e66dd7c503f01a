/* What the command line asks for. A path that is not given is NULL, and a number 0. */
#ifndef OSEM_SETTINGS_H
#define OSEM_SETTINGS_H

#include "common/command_line.h"
#include "events/reader.h"

#define PROGRAM "skelter-osem"

enum { MAX_FRAMES = 1024 };

typedef enum { INITIAL_ONE, INITIAL_MATCHED, INITIAL_FILE } initial_image;

typedef struct {
    const char *events, *scanner;
    command_list mu_maps;
    int format, lmdat_fields;
    double lmdat_window;
    int axes; /* an orientation */
    bool has_axes;
    const char *columns[TERM_COUNT];
    double frame[2]; /* with --frames, from the first start to the last end */
    bool has_frame;
    double frames[MAX_FRAMES][2];
    uint32_t frame_count;

    uint64_t size[3];
    double voxel[3], center[3];
    bool has_center;

    uint64_t subsets, iterations;
    int projector, initial;
    const char *initial_path;
    double tof_fwhm, psf, post_filter;
    bool flip_tof;

    const char *sensitivity; /* NULL also for "none" */
    bool computes_sensitivity;
    uint64_t sensitivity_pairs;
    double fov_radius;
    double max_axial_difference, min_angle; /* in mm and degrees */
    bool has_max_axial_difference, has_min_angle;

    const char *normalisation;
    bool solid_angle, estimates_randoms, estimates_scatter;
    double energy_window[2], energy_resolution; /* have their defaults, as has the calibration */
    const skl_pet_isotope *isotope;
    double calibration;
    bool has_calibration;

    const char *image, *png, *saved_sensitivity, *saved_additive, *report, *checkpoint;
    uint64_t event_memory;
} settings;

/* Exits after --help, --version or a wrong command line. */
settings settings_parse(int argc, char **argv);

/* Whether the image is divided by its frame's duration. */
static inline bool settings_want_rates(const settings *given)
{
    return given->frame_count > 0 || given->isotope;
}

/* Whether any correction is asked for. Such a run starts from the matched image by default, and
 * writes a JSON beside its image. */
static inline bool settings_want_corrections(const settings *given)
{
    return settings_want_rates(given) || given->has_calibration || given->normalisation ||
           given->solid_angle || given->estimates_randoms || given->estimates_scatter;
}

/* Whether the whole scan must be counted before any event can be reconstructed, which takes a pass
 * of its own. */
static inline bool settings_need_counting_pass(const settings *given)
{
    return given->frame_count > 0 || given->estimates_randoms || given->estimates_scatter ||
           given->saved_additive;
}

/* Whether this file is one of the command's inputs or outputs. */
bool settings_mention_file(const settings *given, const char *path);

/* Fails if an output would replace this input. Accepts NULL. */
bool settings_protect_input(const settings *given, const char *input_path);

/* Fails unless every output can be written. */
bool settings_check_outputs(const settings *given);

#endif
