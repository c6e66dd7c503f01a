/* Skelter's PET library: list-mode projection, sensitivity images and OSEM on every device of a
 * Skelter context. Link with `pkg-config --libs skelter-pet`.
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
 * the line's attenuation factor. It is estimated from `sample` candidates, or exact if that is
 * skl_pet_pair_count or more. error, unless NULL, becomes an estimate of what sampling costs: the
 * relative error of a voxel, as a root mean square over the voxels, weighted by their sensitivity.
 * It is 0 for all candidates. progress may be NULL. */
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

#ifdef __cplusplus
}
#endif

#endif
