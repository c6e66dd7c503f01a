/* Skelter's PET library: list-mode projection, sensitivity images, corrections and OSEM on every
 * device of a Skelter context. Link with `pkg-config --libs skelter-pet`.
 *
 * The rules of skelter.h hold here too. Every call is collective unless it says "local", every rank
 * gets the same status, skl_error_message describes a failure, and the option `errors` decides
 * whether it ends the job. Destroy every object before its context is finalized.
 *
 * Lengths are in mm and angles in radians. On devices of one model, every result has the same bits
 * for any number of ranks and devices, and for any cuts of the vectors. */
#ifndef SKELTER_PET_H
#define SKELTER_PET_H

#include "skelter.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct skl_pet_model skl_pet_model;
typedef struct skl_pet_projector skl_pet_projector;
typedef struct skl_pet_osem skl_pet_osem;
typedef struct skl_pet_randoms skl_pet_randoms;
typedef struct skl_pet_scatter skl_pet_scatter;

/* ---- The model -------------------------------------------------------------------------- */

enum { SKL_PET_MAX_SIDE = 16384, SKL_PET_MAX_VOXELS = 2000000000 };

/* Voxel (x, y, z) has its centre at center + ((x, y, z) - (size - 1) / 2) * voxel. An image is a
 * vector of float that has this voxel at (x * size[1] + y) * size[2] + z, like the C array
 * image[x][y][z]. */
typedef struct {
    uint32_t size[3];
    double voxel[3], center[3];
} skl_pet_grid;

typedef enum { SKL_PET_JOSEPH, SKL_PET_SIDDON } skl_pet_method;

/* All but the grid may be left 0. */
typedef struct {
    skl_pet_grid grid;
    skl_pet_method method;
    double tof_fwhm; /* in mm; 0 for no time of flight. Sigma is at least half a line's step */
    double psf_fwhm; /* of a Gaussian blur of the image; 0 for none */
} skl_pet_settings;

/* The system matrix: a_ij, the weight of voxel j on line i. The model also holds the kernels and
 * the working images of everything that is made from it. It defines the types skl_pet_line and
 * skl_pet_event in the context. A grid that the devices cannot hold is SKL_ERR_MEMORY. */
skl_status skl_pet_model_create(skl_context *context, const skl_pet_settings *settings,
                                skl_pet_model **model);

/* Accepts NULL. Projectors and reconstructions keep what they need of it. */
skl_status skl_pet_model_destroy(skl_pet_model *model);

/* Attenuation in 1/cm, with i fastest and k slowest. Row r of the affine gives world coordinate r
 * of (i, j, k, 1). */
typedef struct {
    uint32_t size[3];
    double affine[3][4];
    const float *values;
} skl_pet_mu_map;

/* The attenuation becomes the sum of these maps, each on its own grid. They are copied. It enters
 * the sensitivities that are computed, and the events that are added, from now on. A projector
 * leaves it out. */
skl_status skl_pet_model_set_mu_maps(skl_pet_model *model, const skl_pet_mu_map *maps,
                                     uint32_t count);

/* ---- Images ----------------------------------------------------------------------------- */

/* A new image of zeros. It is an ordinary vector, for skl_vector_destroy. */
skl_status skl_pet_image_create(skl_pet_model *model, skl_vector **image);

/* Like skl_vector_write and skl_vector_read of a whole image, but `values` is in the order of
 * NIfTI and Interfile: x fastest and z slowest. */
skl_status skl_pet_image_write(skl_pet_model *model, const float *values, skl_vector *image);
skl_status skl_pet_image_read(skl_pet_model *model, skl_vector *image, float *values);

/* A Gaussian filter, cut at three sigma, with zeros outside the grid. out may be the image. */
skl_status skl_pet_image_blur(skl_pet_model *model, skl_vector *image, double fwhm,
                              skl_vector *out);

/* Sets the voxels to 0 whose centres are farther than radius from the z axis. */
skl_status skl_pet_image_mask(skl_pet_model *model, skl_vector *image, double radius);

/* ---- Projection ------------------------------------------------------------------------- */

/* tof is the distance from the line's middle towards `to`, and counts only if the model has time
 * of flight. A line with a number that is not finite misses the image. */
SKL_STRUCT(skl_pet_line, {
    float from[3], to[3];
    float tof;
});

/* lines is a vector or a view of skl_pet_line, of any length. Each device keeps its own part in the
 * order that it projects fastest, so the vector is not needed afterwards. */
skl_status skl_pet_projector_create(skl_pet_model *model, skl_vector *lines,
                                    skl_pet_projector **projector);

/* Accepts NULL. */
skl_status skl_pet_projector_destroy(skl_pet_projector *projector);

/* values[i] becomes the sum over voxels of a_ij * image[j]. values has a float for each line, in
 * the order in which the lines were given. The image may be a view. */
skl_status skl_pet_forward(skl_pet_projector *projector, skl_vector *image, skl_vector *values);

/* The adjoint: image[j] becomes the sum over all ranks' lines of a_ij * values[i]. values may be a
 * view, and have any sign and scale; one that is not finite is SKL_ERR_ARGUMENT. */
skl_status skl_pet_back(skl_pet_projector *projector, skl_vector *values, skl_vector *image);

/* ---- Sensitivity ------------------------------------------------------------------------ */

/* The lines that a scanner can record, each crystal pair once. */
typedef struct {
    const float (*crystals)[3];
    uint32_t crystal_count;

    /* With ring_size 0, the candidates are all pairs of different crystals. Otherwise crystal
     * (ring, detector) is row ring * ring_size + detector, and the candidates are every detector
     * pair combined with every ring pair, first with first and second with second. */
    uint32_t ring_size;
    const uint32_t (*detector_pairs)[2], (*ring_pairs)[2];
    uint32_t detector_pair_count, ring_pair_count;

    /* A candidate counts if its ends differ by at most max_axial_difference in z (0 for no limit),
     * and its crystals' azimuths by at least min_angle. azimuths has one for each crystal, or is
     * NULL for those of their positions. */
    double max_axial_difference, min_angle;
    const float *azimuths;
} skl_pet_scanner;

/* Local. The number of candidates. */
uint64_t skl_pet_pair_count(const skl_pet_scanner *scanner);

/* Local. A sample that sends a few thousand lines through each voxel in mid-scanner, or all
 * candidates if that would be half of them or more. */
uint64_t skl_pet_least_sample(const skl_pet_scanner *scanner, const skl_pet_grid *grid);

/* Local. All candidates if the devices are GPUs and one GPU would take a few seconds at most, and
 * otherwise the least sample. It does not depend on the number of devices. */
uint64_t skl_pet_default_sample(const skl_pet_model *model, const skl_pet_scanner *scanner);

/* Called now and then, equally often on every rank. */
typedef struct {
    void (*report)(void *state, uint64_t done, uint64_t total);
    void *state;
} skl_pet_progress;

/* sensitivity[j] becomes the sum over the scanner's lines of a_ij, without time of flight, times
 * the line's attenuation factor and normalisation. It is estimated from `sample` candidates, or
 * exact if that is skl_pet_pair_count or more. error, unless NULL, becomes an estimate of what
 * sampling costs: the relative error of a voxel, as a root mean square over the voxels, weighted by
 * their sensitivity. It is 0 for all candidates. progress may be NULL. */
skl_status skl_pet_sensitivity(skl_pet_model *model, const skl_pet_scanner *scanner,
                               uint64_t sample, const skl_pet_progress *progress,
                               skl_vector *sensitivity, double *error);

/* ---- OSEM ------------------------------------------------------------------------------- */

/* An event is expected multiplicative * (its attenuation factor) * (its line's forward projection)
 * + additive times. All fields are finite, and multiplicative (normally 1) and additive (normally
 * 0) are not negative; any other event is left out, as if it missed the image. */
SKL_STRUCT(skl_pet_event, {
    float from[3], to[3];
    float tof;
    float multiplicative, additive;
});

/* Any of these may be left 0. */
typedef struct {
    int events_hold_attenuation; /* in their multiplicative factors: the mu-maps are not applied */
    uint64_t iterations;         /* how many are to come; it decides only what preparation pays */
    uint64_t event_memory;       /* bytes of each device for events; 0 for what it can spare */

    /* For events that do not fit on the devices, which without it are SKL_ERR_MEMORY. Each update
     * then calls it, on all ranks, and it gives all events to skl_pet_osem_add_events again, in the
     * same order and in any chunks. Its failure on any rank becomes the update's on all. */
    skl_status (*replay)(void *state, skl_pet_osem *osem);
    void *state;
} skl_pet_osem_settings;

/* A list of events, at first empty, to update images with. Make one for each frame of a scan. */
skl_status skl_pet_osem_create(skl_pet_model *model, const skl_pet_osem_settings *settings,
                               skl_pet_osem **osem);

/* Accepts NULL. */
skl_status skl_pet_osem_destroy(skl_pet_osem *osem);

/* Appends a chunk to the list. It is a vector or a view of skl_pet_event, of any length and with
 * any cuts, and may be changed or destroyed as soon as the call returns. */
skl_status skl_pet_osem_add_events(skl_pet_osem *osem, skl_vector *events);

/* Ends the list, and puts event i in subset i mod subsets. There are no more subsets than
 * events. */
skl_status skl_pet_osem_make_subsets(skl_pet_osem *osem, uint32_t subsets);

/* Makes a first image: level where the sensitivity is positive, and 0 elsewhere. */
skl_status skl_pet_osem_start(skl_pet_osem *osem, skl_vector *sensitivity, double level,
                              skl_vector *image);

/* One subset's update of the image, in place. The image is the only state that passes from one
 * update to the next, so a saved one resumes exactly. It is not wrapped, and has no negative voxel;
 * it comes back with voxels of 0 or from 1e-28 to 1e28. */
skl_status skl_pet_osem_update(skl_pet_osem *osem, uint32_t subset, skl_vector *sensitivity,
                               skl_vector *image);

/* Local. Whether the updates call replay. It is final once the subsets are made. */
int skl_pet_osem_is_streaming(const skl_pet_osem *osem);

/* This rank's running totals of wall time. */
typedef struct {
    double replay;  /* inside replay, but for its calls of skl_pet_osem_add_events */
    double prepare; /* adding events that stay on the devices, and making their subsets */
    double project; /* forward and back */
    double update;  /* merging the devices' sums, blurring, updating and sharing the image */
} skl_pet_seconds;

/* Local. */
skl_pet_seconds skl_pet_osem_seconds(const skl_pet_osem *osem);

/* ---- Normalisation ---------------------------------------------------------------------- */

/* The corrections change a vector of skl_pet_event in place. Some also need each event's crystals:
 * `pairs` has a uint2 for each event, with two rows of the scanner's crystals. */

enum { SKL_PET_MMR_FLOATS = 80851 };

/* A pair's normalisation is the product of those of these factors that are not NULL or 0. All
 * numbers are finite and not negative. */
typedef struct {
    const float *efficiencies; /* one for each crystal; a pair gets the product of its two */

    /* At most one of these two. The first is the SKL_PET_MMR_FLOATS of a Siemens mMR's
     * normalisation file, for 64 rings of 504 crystals, gaps included. The second has the factor of
     * crystals a > b at a * (a - 1) / 2 + b. */
    const float *mmr, *pair_factors;

    /* cos(t1) cos(t2) / L^2, for crystals L apart whose normals make the angles t with their line.
     * It is scaled to 1 across the scanner's least diameter, and is 4 at most. A measured
     * normalisation holds it already. Without normals, the crystals face the z axis. */
    int solid_angle;
    const float (*normals)[3];
} skl_pet_normalisation;

/* It is copied, and enters skl_pet_normalise and the sensitivities of that scanner from now on.
 * NULL takes it away again. */
skl_status skl_pet_model_set_normalisation(skl_pet_model *model, const skl_pet_scanner *scanner,
                                           const skl_pet_normalisation *normalisation);

/* Multiplies each event's multiplicative factor by its normalisation. An event with a row that the
 * scanner lacks gets the solid angle of its ends if there is no other factor, and otherwise 0. */
skl_status skl_pet_normalise(skl_pet_model *model, skl_vector *pairs, skl_vector *events);

/* ---- Randoms ---------------------------------------------------------------------------- */

/* Estimates randoms from delayed events: x[a] * x[b] on the pair of crystals a and b. A scanner
 * with a ring_size must have rings that are alike, each at one z. */
skl_status skl_pet_randoms_create(skl_pet_model *model, const skl_pet_scanner *scanner,
                                  skl_pet_randoms **randoms);

/* Accepts NULL. */
skl_status skl_pet_randoms_destroy(skl_pet_randoms *randoms);

/* Counts a chunk of delayed events, but for those with a row that the scanner lacks. */
skl_status skl_pet_randoms_count(skl_pet_randoms *randoms, skl_vector *pairs);

/* Fits x to all that have been counted, so that the randoms of all the scanner's pairs add up to
 * their number. singles, unless NULL, gets x: a float for each crystal. */
skl_status skl_pet_randoms_fit(skl_pet_randoms *randoms, float *singles);

/* After a fit: adds share * x[a] * x[b] to each event's additive term. For a frame, share is its
 * part of the delayed events. With time of flight, divide it by the coincidence window in mm. */
skl_status skl_pet_randoms_add(skl_pet_randoms *randoms, double share, skl_vector *pairs,
                               skl_vector *events);

/* ---- Scatter ---------------------------------------------------------------------------- */

/* The energy window in keV, and the resolution as FWHM over 511 keV. An mMR's are 430, 610 and
 * 0.145. */
typedef struct {
    double low, high, resolution;
} skl_pet_energy;

/* Watson's single scatter, between `count` detectors that face the z axis. mu, in 1/cm, and the
 * activity are images of the model, whose grid should be coarse: each voxel with a mu of 0.01 or
 * more is a scatter point. table has count * count floats. Element a * count + b becomes the
 * scatter of detectors a > b, in the units of the activity's line integrals; the others become 0.
 */
skl_status skl_pet_single_scatter(skl_pet_model *model, const skl_pet_energy *energy,
                                  const float (*detectors)[3], uint32_t count, skl_vector *mu,
                                  skl_vector *activity, skl_vector *table);

/* Estimates the scatter of a scan, or of one frame after another. It simulates single scatter from
 * a coarse reconstruction, and scales that to the prompts whose lines miss the object. The model
 * has its mu-maps and any normalisation already, and no time of flight. The scanner surrounds the z
 * axis.
 *
 *     skl_pet_scatter_start(scatter, prompts);
 *     skl_pet_scatter_sample(scatter, events);     // for each chunk
 *     skl_pet_scatter_fit(scatter, randoms, share, &outcome);
 *     skl_pet_scatter_add(scatter, events);        // for each chunk
 *
 * The events' multiplicative factors are the model's normalisation alone, and their additive terms
 * are the randoms. */
skl_status skl_pet_scatter_create(skl_pet_model *model, const skl_pet_scanner *scanner,
                                  const skl_pet_energy *energy, skl_pet_scatter **scatter);

/* Accepts NULL. */
skl_status skl_pet_scatter_destroy(skl_pet_scatter *scatter);

/* Forgets any earlier frame. The chunks that follow have `prompts` events in all. */
skl_status skl_pet_scatter_start(skl_pet_scatter *scatter, uint64_t prompts);
skl_status skl_pet_scatter_sample(skl_pet_scatter *scatter, skl_vector *events);

typedef struct {
    double events;      /* the scattered prompts on all of the scanner's pairs */
    double scale;       /* the fit over single scatter, in the mean; it is kept from 0.1 to 10 */
    double tail_events; /* the scattered prompts that the fit rests on */
} skl_pet_scatter_outcome;

/* If the additive terms came from skl_pet_randoms_add alone, pass its randoms and share, which
 * keeps their noise from raising the fit. Otherwise randoms is NULL. outcome may be NULL. */
skl_status skl_pet_scatter_fit(skl_pet_scatter *scatter, skl_pet_randoms *randoms, double share,
                               skl_pet_scatter_outcome *outcome);

/* After a fit: adds each event's scatter to its additive term. */
skl_status skl_pet_scatter_add(skl_pet_scatter *scatter, skl_vector *events);

/* ---- Decay ------------------------------------------------------------------------------ */

typedef struct {
    const char *name; /* such as "F-18" */
    double half_life; /* in seconds */
    double branching; /* the share of decays that give a positron */
} skl_pet_isotope;

/* Local. The isotopes that the library knows, in turn; NULL past the last. */
const skl_pet_isotope *skl_pet_isotope_at(uint32_t index);

/* Local. What turns a frame's counts into decays in a second at the reference time, for a frame
 * that starts `start` seconds after that time. With a NULL isotope it is 1 / duration. */
double skl_pet_rate_factor(const skl_pet_isotope *isotope, double start, double duration);

#ifdef __cplusplus
}
#endif

#endif
