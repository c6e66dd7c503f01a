/* The device side of list-mode OSEM: projectors, the sensitivity and the update.
 *
 * Calls are collective over MPI_COMM_WORLD unless they say "local". They fail as in failure.h, on
 * all ranks alike, and then only engine_destroy may follow. Lengths are in mm. Images are arrays of
 * float with x fastest. Results are the same bytes for any number of ranks and devices of one
 * model. */
#ifndef ENGINE_H
#define ENGINE_H

#include <skelter.h>
#include <stdbool.h>

/* Of a Gaussian. */
#define FWHM_PER_SIGMA 2.3548200450309493

typedef struct engine engine;

/* ---- Set-up ----------------------------------------------------------------------------- */

enum { ENGINE_MAX_SIDE = 16384, ENGINE_MAX_VOXELS = 2000000000 };

/* Voxel (i, j, k) has its centre at center + ((i, j, k) - (size - 1) / 2) * voxel. */
typedef struct {
    uint32_t size[3];
    double voxel[3], center[3];
} engine_grid;

static inline uint64_t voxel_count(const uint32_t size[3])
{
    return (uint64_t)size[0] * size[1] * size[2];
}

/* Where the centres of the voxels with this index lie along an axis. */
static inline double grid_position(const engine_grid *grid, int axis, double index)
{
    return grid->center[axis] + (index - (grid->size[axis] - 1) / 2.0) * grid->voxel[axis];
}

typedef enum { ENGINE_JOSEPH, ENGINE_SIDDON } engine_projector;

typedef struct {
    engine_grid grid;
    engine_projector projector;
    double tof_fwhm;       /* in mm; 0 for none. Sigma is at least half a LOR's step */
    double psf_fwhm;       /* 0 for none */
    double fov_radius;     /* the sensitivity is 0 farther than this from the z axis; 0 for none */
    uint64_t event_memory; /* bytes of each device for events; 0 for what the device can spare */
    uint64_t iterations;   /* how many are to come; it decides only how much preparation pays */
} engine_settings;

/* The context has errors=defer or errors=return. A grid that the devices cannot hold is refused
 * before any memory is taken. */
bool engine_create(skl_context *context, const engine_settings *settings, engine **created);

/* Accepts NULL. */
void engine_destroy(engine *self);

/* Attenuation in 1/cm. Row r of the affine gives world coordinate r of (i, j, k, 1). */
typedef struct {
    uint32_t size[3];
    double affine[3][4];
    const float *values;
    bool sensitivity_only; /* the events' own factors already hold their attenuation */
} engine_mu_map;

/* Optional; before the sensitivity and the events. The attenuation is the sum of the maps, each on
 * its own grid. There is at least one, and all agree in sensitivity_only. They are copied. */
bool engine_set_mu_maps(engine *self, const engine_mu_map *maps, uint32_t count);

/* ---- Sensitivity ------------------------------------------------------------------------ */

/* A scanner's possible LORs, each crystal pair once. */
typedef struct {
    const float (*crystals)[3];
    uint32_t crystal_count;

    /* With ring_size 0, the candidates are all pairs of different crystals. Otherwise crystal
     * (ring, detector) is row ring * ring_size + detector, and the candidates are every detector
     * pair combined with every ring pair, first with first and second with second. */
    uint32_t ring_size;
    const uint32_t (*detector_pairs)[2], (*ring_pairs)[2];
    uint32_t detector_pair_count, ring_pair_count;

    /* A candidate is possible if its ends differ by at most max_axial_difference in z (0 for no
     * limit), and its crystals' azimuths by at least min_angle. Angles are in radians; azimuths
     * has one for each crystal, or is NULL for those of their positions. */
    double max_axial_difference, min_angle;
    const float *azimuths;
} engine_scanner;

/* Local. The number of candidates, and how many of them to sample by default on this grid. */
uint64_t engine_pair_count(const engine_scanner *scanner);
uint64_t engine_default_sample(const engine_scanner *scanner, const engine_grid *grid);

/* Called now and then, equally often on every rank. */
typedef struct {
    void (*report)(void *state, uint64_t done, uint64_t total);
    void *state;
} engine_progress;

/* One of these two comes before the first step, and starts the image at 1 where the sensitivity
 * is positive. A sample of at least engine_pair_count takes every pair. progress may be NULL.
 * values is NULL for a sensitivity of 1. */
bool engine_compute_sensitivity(engine *self, const engine_scanner *scanner, uint64_t sample,
                                const engine_progress *progress);
bool engine_set_sensitivity(engine *self, const float *values);

/* Every rank gets the whole image. */
bool engine_get_sensitivity(engine *self, float *values);

/* ---- Events ----------------------------------------------------------------------------- */

/* All fields are finite; multiplicative (normally 1) and additive (0) are not negative. */
SKL_STRUCT(engine_event, {
    float from[3], to[3];
    float tof; /* from the LOR's middle towards `to` */
    float multiplicative, additive;
});

/* This rank's share: the used events with global indices first to first + count - 1. The shares
 * of all ranks tile the indices from 0, and may be empty. */
typedef struct {
    uint64_t first, count;

    /* Fills events[k] with event index + k * stride, for k below count, all within the share.
     * A failure, described as in failure.h, becomes every rank's. It must not
     * communicate. Calls come in sweeps of rising indices. Events that fit on the devices are
     * read in one sweep of stride 1, within engine_set_events. Otherwise each step makes a sweep
     * whose stride is the number of subsets, while the devices work on the previous batch. */
    bool (*read)(void *state, uint64_t index, uint64_t stride, size_t count, engine_event *events);
    void *state;
} engine_source;

/* Event i is in subset i mod subsets, and there are no more subsets than events. The source's
 * state must outlive the last step. */
bool engine_set_events(engine *self, const engine_source *source, uint32_t subsets);

/* Local. Whether the events are read anew at each step. */
bool engine_is_streaming(const engine *self);

/* ---- Reconstruction --------------------------------------------------------------------- */

/* One subset's update. The image is the only state that passes from one step to the next. */
bool engine_step(engine *self, uint32_t subset);

/* Every rank gets, or gives, the whole image. The Gaussian post-filter (0 for none) applies to
 * the values returned, not to the engine's image. */
bool engine_get_image(engine *self, double post_filter_fwhm, float *values);
bool engine_set_image(engine *self, const float *values);

/* The sum over voxels of a_ij * image[j] for each event, with the engine's projector and time of
 * flight but no other factor and no blur. Every rank passes the same and gets all sums. */
bool engine_project(engine *self, const float *image, const engine_event *events, size_t count,
                    float *sums);

/* Local. This rank's running totals of wall time. */
typedef struct {
    double sensitivity;
    double read;    /* inside the source */
    double prepare; /* uploading, attenuating and sorting events that stay on the devices */
    double project; /* forward and back */
    double update;  /* merging the devices' sums, blurring, updating and sharing the image */
} engine_seconds;

engine_seconds engine_get_seconds(const engine *self);

#endif
