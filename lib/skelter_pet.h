/**
 * @file
 * Skelter's PET library. The rules of skelter.h hold here too.
 */
#ifndef SKELTER_PET_H
#define SKELTER_PET_H

#include "skelter.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup skelter_pet The PET library
 * List-mode projection, sensitivity images, corrections and OSEM on every device of a context.
 *
 * Include skelter_pet.h, and link with `pkg-config --libs skelter-pet`. doc/pet-library.md is an
 * introduction. Lengths are in mm, and angles in radians. On devices of one model, every result has
 * the same bits for any number of ranks and devices, and for any cuts of the vectors.
 *
 * Skelter's rules hold here too: every rank gets the same status from a collective call,
 * skl_error_message() describes a failure, and the option `errors` decides whether it ends the job.
 * These rules are the PET library's own:
 *
 * - Destroy every object before its context is finalized.
 * - Every rank passes the same settings, scanners and host arrays. No call keeps a pointer into a
 *   scanner or an array.
 * - A vector with the wrong element type is SKL_ERR_TYPE. One with the wrong length, such as an
 *   image that has not one element for each voxel, is SKL_ERR_ARGUMENT.
 * - The calls are made of skeletons. So they can return a skeleton's errors, they move elements
 *   whose cuts do not match, and they communicate when they first compile a function. A failure of
 *   one rank may be reported by a later call, and by skl_wait() at the latest.
 *
 * This program reconstructs a point source:
 * @include pet.c
 */

/** The system matrix: `a_ij` is the weight of voxel j on line i.
 * @ingroup skelter_pet_model */
typedef struct skl_pet_model skl_pet_model;

/** Lines that are kept on the devices, for forward and back projection.
 * @ingroup skelter_pet_projection */
typedef struct skl_pet_projector skl_pet_projector;

/** A list of events, in subsets, with which to update an image.
 * @ingroup skelter_pet_osem */
typedef struct skl_pet_osem skl_pet_osem;

/** An estimate of a scan's random coincidences.
 * @ingroup skelter_pet_randoms */
typedef struct skl_pet_randoms skl_pet_randoms;

/** An estimate of a scan's scattered coincidences.
 * @ingroup skelter_pet_scatter */
typedef struct skl_pet_scatter skl_pet_scatter;

/**
 * @defgroup skelter_pet_model The model
 * @ingroup skelter_pet
 * The image's grid, the way that lines are traced through it, and the attenuation.
 * @{
 */

/** The limits on the size of a grid or a mu-map. */
enum {
    SKL_PET_MAX_SIDE = 16384,       /**< The most voxels along one axis. */
    SKL_PET_MAX_VOXELS = 2000000000 /**< The most voxels in all. */
};

/**
 * The voxels of an image.
 *
 * Voxel (x, y, z) has its centre at `center + ((x, y, z) - (size - 1) / 2) * voxel`. An *image* is
 * a vector of `float` that has this voxel at the index `(x * size[1] + y) * size[2] + z`, like the
 * C array `image[x][y][z]`.
 */
typedef struct {
    uint32_t size[3]; /**< The number of voxels along x, y and z. */
    double voxel[3],  /**< A voxel's sides, which are positive. */
        center[3];    /**< The position of the grid's centre. */
} skl_pet_grid;

/** How the weights of the voxels on a line are found. */
typedef enum {
    SKL_PET_JOSEPH, /**< Interpolate between four voxels in each plane across the line's main
                         axis. */
    SKL_PET_SIDDON  /**< Take the line's length within each voxel. */
} skl_pet_method;

/** What a model is made from. All fields but the grid may be left 0. */
typedef struct {
    skl_pet_grid grid;     /**< The voxels of the model's images. */
    skl_pet_method method; /**< How lines are traced. */
    double tof_fwhm;       /**< The FWHM of the time of flight along a line, in mm; 0 for no time of
                                flight. Its sigma is raised, where needed, to half of the line's
                                step from one plane of voxels to the next. */
    double psf_fwhm;       /**< The FWHM of a Gaussian blur of the image; 0 for none. */
} skl_pet_settings;

/**
 * Creates a model.
 *
 * The model also holds the kernels and the working images of everything that is made from it, so
 * make one and keep it. The call registers the types skl_pet_line and skl_pet_event in the context.
 *
 * @param context The context.
 * @param settings The grid and the method, which are copied.
 * @param[out] model The new model, for skl_pet_model_destroy().
 * @retval SKL_ERR_ARGUMENT The grid is empty or past its limits, a voxel has no volume or no finite
 *     place, the method is unknown, a width is negative or not finite, or the blur would reach
 *     past 2^20 voxels.
 * @retval SKL_ERR_MEMORY The devices cannot hold the working images of this grid.
 * @collective It communicates, and may wait for the devices.
 */
skl_status skl_pet_model_create(skl_context *context, const skl_pet_settings *settings,
                                skl_pet_model **model);

/**
 * Destroys a model.
 *
 * Projectors, lists of events and estimates that were made from it keep what they need of it.
 *
 * @param model The model, or NULL to do nothing.
 * @return SKL_OK.
 * @collective It sends nothing.
 */
skl_status skl_pet_model_destroy(skl_pet_model *model);

/** A map of attenuation coefficients, on a grid of its own. */
typedef struct {
    uint32_t size[3];    /**< The number of voxels along the map's axes i, j and k. */
    double affine[3][4]; /**< Row r, multiplied by (i, j, k, 1), gives world coordinate r. */
    const float *values; /**< The attenuation in 1/cm, with i varying fastest and k slowest. */
} skl_pet_mu_map;

/**
 * Makes the model's attenuation the sum of some mu-maps.
 *
 * It enters the sensitivities that are computed, and the events that are added, from now on. A
 * projector leaves it out. If the call fails, the model keeps its earlier maps.
 *
 * @param model The model.
 * @param maps The maps, which are copied. It may be NULL if count is 0.
 * @param count The number of maps; 0 takes the attenuation away.
 * @retval SKL_ERR_ARGUMENT A map is empty or past the limits, has no values or a value that is not
 *     finite, or has an affine that cannot be inverted.
 * @retval SKL_ERR_MEMORY The devices cannot hold the maps.
 * @collective It sends no voxels.
 */
skl_status skl_pet_model_set_mu_maps(skl_pet_model *model, const skl_pet_mu_map *maps,
                                     uint32_t count);

/** @} */

/**
 * @defgroup skelter_pet_images Images
 * @ingroup skelter_pet
 * Vectors of `float` with an element for each voxel, in the order that skl_pet_grid gives.
 * @{
 */

/**
 * Creates an image of zeros.
 *
 * @param model The model whose grid it has.
 * @param[out] image An ordinary vector, for skl_vector_destroy().
 * @return The errors of skl_vector_create().
 * @collective It sends no voxels and does not wait.
 */
skl_status skl_pet_image_create(skl_pet_model *model, skl_vector **image);

/**
 * Sets a whole image from an array in the order of NIfTI and Interfile.
 *
 * It is like skl_vector_write(), but for that order.
 *
 * @param model The model.
 * @param values A value for each voxel, with x varying fastest and z slowest.
 * @param[out] image The image to set.
 * @pet_errors
 * @collective It communicates as skl_map() does.
 */
skl_status skl_pet_image_write(skl_pet_model *model, const float *values, skl_vector *image);

/**
 * Copies a whole image, on every rank, to an array in the order of NIfTI and Interfile.
 *
 * It is like skl_vector_read(), but for that order.
 *
 * @param model The model.
 * @param image The image, which is not a view.
 * @param[out] values Room for a value for each voxel, with x varying fastest and z slowest.
 * @pet_errors
 * @collective It sends the image to all devices and ranks, and waits for the devices.
 */
skl_status skl_pet_image_read(skl_pet_model *model, skl_vector *image, float *values);

/**
 * Smooths an image with a Gaussian filter.
 *
 * The filter is cut at three sigma, and takes the voxels outside the grid as zeros.
 *
 * @param model The model.
 * @param image The image to smooth.
 * @param fwhm The filter's full width at half maximum. With 0 the image is copied.
 * @param[out] out The result, which may be the image itself.
 * @retval SKL_ERR_ARGUMENT fwhm is negative or NaN, or the filter would reach past 2^20 voxels.
 * @pet_errors
 * @collective It makes a few small collectives, and exchanges halos as skl_stencil() does.
 */
skl_status skl_pet_image_blur(skl_pet_model *model, skl_vector *image, double fwhm,
                              skl_vector *out);

/**
 * Sets the voxels outside a cylinder around the z axis to 0.
 *
 * @param model The model.
 * @param[in,out] image The image.
 * @param radius A voxel is cleared if its centre is farther than this from the axis.
 * @retval SKL_ERR_ARGUMENT radius is negative or NaN.
 * @pet_errors
 * @collective It makes a small collective, and otherwise communicates as skl_map() does.
 */
skl_status skl_pet_image_mask(skl_pet_model *model, skl_vector *image, double radius);

/** @} */

/**
 * @defgroup skelter_pet_projection Projection
 * @ingroup skelter_pet
 * The system matrix and its transpose, for algorithms of the program's own.
 *
 * Both include the model's time of flight and blur, but neither attenuation nor normalisation.
 * @{
 */

/** A line of response. A line with a number that is not finite misses the image. */
SKL_STRUCT(skl_pet_line, {
    float from[3], /**< The position of one end. */
        to[3];     /**< The position of the other end. */
    float tof;     /**< The distance from the line's middle towards `to`. It counts only if the
                        model has time of flight. */
});

/**
 * Creates a projector for a set of lines.
 *
 * Each device keeps its own part of the lines, in the order in which it projects them fastest. So
 * the vector is not needed afterwards.
 *
 * @param model The model.
 * @param lines A vector or a view of skl_pet_line, of any length.
 * @param[out] projector The new projector, for skl_pet_projector_destroy().
 * @retval SKL_ERR_MEMORY A device has more lines than one projector can take.
 * @pet_errors
 * @collective It communicates, and waits for the devices. The lines stay on their devices.
 * @example_of{projector}
 */
skl_status skl_pet_projector_create(skl_pet_model *model, skl_vector *lines,
                                    skl_pet_projector **projector);

/**
 * Destroys a projector.
 *
 * @param projector The projector, or NULL to do nothing.
 * @return SKL_OK.
 * @collective It sends nothing.
 */
skl_status skl_pet_projector_destroy(skl_pet_projector *projector);

/**
 * Projects an image forward: `values[i]` becomes the sum over the voxels of `a_ij * image[j]`.
 *
 * @param projector The projector.
 * @param image An image of the projector's model. It may be a view.
 * @param[out] values A `float` for each line, in the order in which the lines were given.
 * @pet_errors
 * @collective It sends the image to every device, as skl_vector_distribute() does for SKL_COPY.
 */
skl_status skl_pet_forward(skl_pet_projector *projector, skl_vector *image, skl_vector *values);

/**
 * Projects values back: `image[j]` becomes the sum over all ranks' lines of `a_ij * values[i]`.
 *
 * This is the adjoint of skl_pet_forward().
 *
 * @param projector The projector.
 * @param values A `float` for each line, of any sign and scale. It may be a view.
 * @param[out] image An image of the projector's model.
 * @retval SKL_ERR_ARGUMENT A value is not finite, or is so large that its projection would not be.
 *     The image is then unchanged.
 * @pet_errors
 * @collective It reduces the values, waits for the devices, and merges their images. Values of very
 *     different magnitudes take several such passes.
 */
skl_status skl_pet_back(skl_pet_projector *projector, skl_vector *values, skl_vector *image);

/** @} */

/**
 * @defgroup skelter_pet_sensitivity Sensitivity
 * @ingroup skelter_pet
 * The scanner's crystal pairs, and how likely they are to detect a decay in each voxel.
 * @{
 */

/**
 * The lines that a scanner can record, with each pair of crystals once.
 *
 * The *candidates* are the pairs that are considered. With a ring_size of 0, they are all pairs of
 * different crystals. Otherwise they are every detector pair combined with every ring pair: the
 * first detector in the first ring, with the second detector in the second ring. A candidate counts
 * if it passes both max_axial_difference and min_angle.
 *
 * A call that returns a status refuses a scanner with SKL_ERR_ARGUMENT if it has no crystals, if a
 * position or an azimuth is not finite, if a limit is NaN, or if a pair names a detector or a ring
 * that does not exist.
 */
typedef struct {
    const float (*crystals)[3]; /**< The position of each crystal. Its index here is its *row*. */
    uint32_t crystal_count;     /**< The number of crystals. */

    /** The detectors in a ring, or 0. A crystal's row is `ring * ring_size + detector`. */
    uint32_t ring_size;
    const uint32_t (*detector_pairs)[2], /**< Pairs of detectors, if there is a ring_size. */
        (*ring_pairs)[2];                /**< Pairs of rings, if there is a ring_size. */
    uint32_t detector_pair_count,        /**< The number of detector_pairs. */
        ring_pair_count;                 /**< The number of ring_pairs. */

    double max_axial_difference, /**< The most that a pair's ends differ in z; 0 for no limit. */
        min_angle;               /**< The least that the azimuths of a pair's crystals differ. */

    /** The azimuth of each crystal, or NULL for the azimuths of their positions. */
    const float *azimuths;
} skl_pet_scanner;

/**
 * Counts a scanner's candidate pairs, before its limits on z and on the angle are applied.
 *
 * @param scanner A scanner, or NULL.
 * @return The number, or 0 for NULL.
 * @local
 */
uint64_t skl_pet_pair_count(const skl_pet_scanner *scanner);

/**
 * Gives the smallest sample of pairs that is advisable for skl_pet_sensitivity().
 *
 * @param scanner A scanner, or NULL.
 * @param grid The image's grid, or NULL.
 * @return A sample that sends a few thousand lines through each voxel in the middle of the scanner,
 *     or all candidates if that would be half of them or more. It is 0 for NULL.
 * @local
 */
uint64_t skl_pet_least_sample(const skl_pet_scanner *scanner, const skl_pet_grid *grid);

/**
 * Chooses a sample of pairs for skl_pet_sensitivity() that suits the kind of devices.
 *
 * @param model A model, or NULL.
 * @param scanner A scanner, or NULL.
 * @return All candidates if the devices are GPUs and one GPU would take a few seconds at most, and
 *     otherwise skl_pet_least_sample(). It does not depend on the number of devices. It is 0 for
 *     NULL.
 * @local
 */
uint64_t skl_pet_default_sample(const skl_pet_model *model, const skl_pet_scanner *scanner);

/** A function that is told how far skl_pet_sensitivity() has come. */
typedef struct {
    /** Called now and then, equally often on every rank, with the lines that have been projected
     * and the lines in all. */
    void (*report)(void *state, uint64_t done, uint64_t total);
    void *state; /**< Passed to report. */
} skl_pet_progress;

/**
 * Computes the sensitivity image, by which OSEM divides.
 *
 * `sensitivity[j]` becomes the sum, over the scanner's lines, of `a_ij` times the line's
 * attenuation factor and its normalisation. Time of flight is left out.
 *
 * @param model The model, with its mu-maps and normalisation already set.
 * @param scanner The scanner.
 * @param sample The number of candidates from which the sum is estimated. With skl_pet_pair_count()
 *     or more, the sum is exact.
 * @param progress A function to tell of the progress, or NULL.
 * @param[out] sensitivity An image of the model.
 * @param[out] error NULL, or the place for an estimate of what sampling costs: the relative error
 *     of a voxel, as a root mean square over the voxels, weighted by their sensitivity. It is 0 if
 *     all candidates are used.
 * @retval SKL_ERR_ARGUMENT The scanner is not valid, or has another number of crystals than the
 *     model's normalisation; or the pairs to project are none, or more than 2^40.
 * @pet_errors
 * @collective It merges the devices' images, and waits for the devices.
 */
skl_status skl_pet_sensitivity(skl_pet_model *model, const skl_pet_scanner *scanner,
                               uint64_t sample, const skl_pet_progress *progress,
                               skl_vector *sensitivity, double *error);

/** @} */

/**
 * @defgroup skelter_pet_osem OSEM
 * @ingroup skelter_pet
 * List-mode reconstruction with ordered subsets.
 *
 * Create a list, add its events, and make its subsets. Then make a first image, and update it with
 * each subset in turn. The example on the page of the PET library does so.
 * @{
 */

/**
 * A recorded coincidence.
 *
 * The model expects it `multiplicative * attenuation * projection + additive` times, where
 * attenuation is its line's attenuation factor, and projection its line's forward projection. An
 * event is left out, as if it missed the image, if a field is not finite, or if multiplicative or
 * additive is negative.
 */
SKL_STRUCT(skl_pet_event, {
    float from[3],        /**< The position of one end. */
        to[3];            /**< The position of the other end. */
    float tof;            /**< The distance from the line's middle towards `to`. It counts only if
                               the model has time of flight. */
    float multiplicative, /**< A factor such as the normalisation; 1 without corrections. */
        additive;         /**< The expected randoms and scatter; 0 without corrections. */
});

/** How a list keeps its events. Any of the fields may be left 0. */
typedef struct {
    /** Not 0 if the events' multiplicative factors hold their attenuation already. The model's
     * mu-maps are then not applied to them. */
    int events_hold_attenuation;

    /** How many iterations are to come. It only decides how much preparation is worth its time. */
    uint64_t iterations;

    /** The most bytes of each device to use for events; 0 for all that it can spare. */
    uint64_t event_memory;

    /**
     * Supplies the events again if they do not fit on the devices, which without this function is
     * SKL_ERR_MEMORY.
     *
     * Each update then calls it on all ranks. It must give all events to skl_pet_osem_add_events()
     * again, in the same order but in any chunks. If it fails on any rank, the update returns that
     * failure on all ranks.
     */
    skl_status (*replay)(void *state, skl_pet_osem *osem);
    void *state; /**< Passed to replay. */
} skl_pet_osem_settings;

/**
 * Creates an empty list of events.
 *
 * Make one list for each frame of a scan.
 *
 * @param model The model.
 * @param settings The settings, which are copied; or NULL for all zeros.
 * @param[out] osem The new list, for skl_pet_osem_destroy().
 * @pet_errors
 * @collective It communicates, but sends no voxels.
 */
skl_status skl_pet_osem_create(skl_pet_model *model, const skl_pet_osem_settings *settings,
                               skl_pet_osem **osem);

/**
 * Destroys a list of events.
 *
 * @param osem The list, or NULL to do nothing.
 * @return SKL_OK.
 * @collective It sends nothing.
 */
skl_status skl_pet_osem_destroy(skl_pet_osem *osem);

/**
 * Appends a chunk of events to a list.
 *
 * Inside the list's replay function, it supplies the chunk to the running update instead.
 *
 * @param osem The list.
 * @param events A vector or a view of skl_pet_event, of any length and with any cuts. It may be
 *     changed or destroyed as soon as the call returns.
 * @retval SKL_ERR_MEMORY The events do not fit on the devices, and the list has no replay function.
 *     The list stays as it was.
 * @retval SKL_ERR_STATE The list has been ended by skl_pet_osem_make_subsets().
 * @pet_errors
 * @collective It spreads the chunk evenly over the devices, as skl_vector_balance() does.
 */
skl_status skl_pet_osem_add_events(skl_pet_osem *osem, skl_vector *events);

/**
 * Ends a list, and puts event i in subset `i % subsets`.
 *
 * After a failure other than a wrong number of subsets or a second call, the list has lost events
 * and can only be destroyed.
 *
 * @param osem The list.
 * @param subsets The number of subsets, from 1 to the number of events.
 * @retval SKL_ERR_ARGUMENT subsets is out of that range.
 * @retval SKL_ERR_STATE The list has been ended already.
 * @retval SKL_ERR_MEMORY The subsets do not fit on the devices, and the list has no replay
 *     function.
 * @pet_errors
 * @collective It communicates, and waits for the devices unless the events are to be replayed.
 */
skl_status skl_pet_osem_make_subsets(skl_pet_osem *osem, uint32_t subsets);

/**
 * Makes a first image, which is uniform where the sensitivity is positive and 0 elsewhere.
 *
 * @param osem The list.
 * @param sensitivity The image from skl_pet_sensitivity().
 * @param level The uniform value, from 1e-28 to 1e28.
 * @param[out] image The image.
 * @retval SKL_ERR_ARGUMENT level is out of that range.
 * @pet_errors
 * @collective It communicates as skl_map() does.
 */
skl_status skl_pet_osem_start(skl_pet_osem *osem, skl_vector *sensitivity, double level,
                              skl_vector *image);

/**
 * Updates an image in place with one subset of the events.
 *
 * The image is the only state that passes from one update to the next, so a reconstruction resumes
 * exactly from a saved image.
 *
 * @param osem The list.
 * @param subset The subset, counted from 0.
 * @param sensitivity The image from skl_pet_sensitivity().
 * @param[in,out] image The image, which must not wrap an array. Each voxel comes back as 0, or as a
 *     value from 1e-28 to 1e28.
 * @retval SKL_ERR_ARGUMENT There is no such subset; a voxel of the image is negative or not finite;
 *     or the image is the sensitivity.
 * @retval SKL_ERR_STATE The subsets have not been made; the call comes from the replay function; or
 *     that function gave another number of events than the list has.
 * @pet_errors
 * @collective It makes two reductions, sends the image to every device, and merges the devices'
 *     sums. It waits for the devices.
 */
skl_status skl_pet_osem_update(skl_pet_osem *osem, uint32_t subset, skl_vector *sensitivity,
                               skl_vector *image);

/**
 * Tells whether a list's updates call its replay function.
 *
 * @param osem A list, or NULL.
 * @return 1 if they do, and otherwise 0. The answer is final once the subsets are made.
 * @local
 */
int skl_pet_osem_is_streaming(const skl_pet_osem *osem);

/** Where a list has spent this rank's wall time so far, in seconds. */
typedef struct {
    double replay;  /**< Inside the replay function, except in skl_pet_osem_add_events(). */
    double prepare; /**< Adding events that stay on the devices, and making their subsets. */
    double project; /**< Projecting forward and back. */
    double update;  /**< Merging the devices' sums, and blurring, updating and sharing the image. */
} skl_pet_seconds;

/**
 * Gives a list's running totals of wall time on this rank.
 *
 * @param osem A list, or NULL.
 * @return The totals, which are all 0 for NULL.
 * @local
 */
skl_pet_seconds skl_pet_osem_seconds(const skl_pet_osem *osem);

/** @} */

/**
 * @defgroup skelter_pet_normalisation Normalisation
 * @ingroup skelter_pet
 * The differences in efficiency between pairs of crystals.
 *
 * This correction, and those for randoms and scatter, change a vector of skl_pet_event in place.
 * Some of them also need each event's crystals. Their `pairs` is a vector with a `uint2` for each
 * event, which holds two rows of skl_pet_scanner::crystals.
 * @{
 */

/** The size of a Siemens mMR's normalisation file. */
enum {
    SKL_PET_MMR_FLOATS = 80851 /**< The number of floats in it. */
};

/**
 * The factors whose product is a pair's normalisation.
 *
 * A field that is NULL or 0 adds no factor. All factors are finite and not negative. At most one of
 * mmr and pair_factors is given.
 */
typedef struct {
    /** One number for each crystal. A pair gets the product of its two. */
    const float *efficiencies;

    const float *mmr,  /**< The #SKL_PET_MMR_FLOATS of a Siemens mMR's normalisation file. It is for
                            64 rings of 504 crystals, gaps included. */
        *pair_factors; /**< One number for each pair. That of the crystals a > b has the index
                            `a * (a - 1) / 2 + b`. */

    /** Not 0 for the factor `cos(t1) cos(t2) / L^2`, where the crystals are L apart, and their
     * normals make the angles t1 and t2 with their line. The factor is scaled to 1 across the
     * scanner's smallest diameter, and is 4 at most. A measured normalisation holds it already. */
    int solid_angle;

    /** Each crystal's normal, for solid_angle. With NULL, the crystals face the z axis. */
    const float (*normals)[3];
} skl_pet_normalisation;

/**
 * Sets or removes the model's normalisation.
 *
 * From now on it enters skl_pet_normalise(), and the sensitivities of this scanner. If the call
 * fails, the model keeps its earlier normalisation.
 *
 * @param model The model.
 * @param scanner The scanner that the factors are for. It may be NULL if normalisation is.
 * @param normalisation The factors, which are copied; or NULL to take them away.
 * @retval SKL_ERR_ARGUMENT The scanner is not valid; a factor is negative or not finite; an array
 *     is all zeros; the largest factors multiply to a number outside 1e-18 to 1e18; mmr comes with
 *     pair_factors or with another scanner than an mMR; or solid_angle is set, and a crystal lies
 *     on the z axis or has a normal of length 0.
 * @retval SKL_ERR_MEMORY The devices cannot spare the memory for the factors.
 * @collective It makes a small collective, but sends no factors.
 */
skl_status skl_pet_model_set_normalisation(skl_pet_model *model, const skl_pet_scanner *scanner,
                                           const skl_pet_normalisation *normalisation);

/**
 * Multiplies each event's multiplicative factor by its pair's normalisation.
 *
 * It does nothing if the model has no normalisation. An event may have a row that the scanner
 * lacks. Its normalisation is then the solid angle of its ends if that is the only factor, and
 * otherwise 0.
 *
 * @param model The model.
 * @param pairs A `uint2` for each event, with the rows of its crystals.
 * @param[in,out] events A vector of skl_pet_event.
 * @pet_errors
 * @collective It communicates as skl_zip() does.
 */
skl_status skl_pet_normalise(skl_pet_model *model, skl_vector *pairs, skl_vector *events);

/** @} */

/**
 * @defgroup skelter_pet_randoms Randoms
 * @ingroup skelter_pet
 * Random coincidences, estimated from the delayed events.
 *
 * The estimate has a number x for each crystal, and expects `x[a] * x[b]` randoms on the pair of
 * the crystals a and b.
 * @snippet snippets.c randoms
 * @{
 */

/**
 * Creates an estimate of randoms that has counted no events yet.
 *
 * @param model The model.
 * @param scanner The scanner. If it has a ring_size, its rings must be alike, and each must lie at
 *     one z.
 * @param[out] randoms The new estimate, for skl_pet_randoms_destroy().
 * @retval SKL_ERR_ARGUMENT The scanner is not valid, or has a ring_size and its crystals do not
 *     make whole rings.
 * @collective It makes a few small collectives.
 */
skl_status skl_pet_randoms_create(skl_pet_model *model, const skl_pet_scanner *scanner,
                                  skl_pet_randoms **randoms);

/**
 * Destroys an estimate of randoms.
 *
 * @param randoms The estimate, or NULL to do nothing.
 * @return SKL_OK.
 * @collective It sends nothing.
 */
skl_status skl_pet_randoms_destroy(skl_pet_randoms *randoms);

/**
 * Counts a chunk of delayed events.
 *
 * @param randoms The estimate.
 * @param pairs A `uint2` for each delayed event, with the rows of its crystals. An event with a row
 *     that the scanner lacks is left out.
 * @pet_errors
 * @collective It communicates as skl_map() does.
 */
skl_status skl_pet_randoms_count(skl_pet_randoms *randoms, skl_vector *pairs);

/**
 * Fits x to all delayed events that have been counted.
 *
 * The randoms of all of the scanner's pairs then add up to the number of those events. If the call
 * fails, an earlier fit is lost.
 *
 * @param randoms The estimate.
 * @param[out] singles NULL, or room for x: a float for each crystal.
 * @pet_errors
 * @collective It merges the devices' counts, shares x at each step of the fit, and waits for the
 *     devices.
 */
skl_status skl_pet_randoms_fit(skl_pet_randoms *randoms, float *singles);

/**
 * Adds `share * x[a] * x[b]` to each event's additive term.
 *
 * @param randoms The estimate.
 * @param share 1 for the whole scan, and for a frame its part of the delayed events. With time of
 *     flight, divide it by the coincidence window in mm.
 * @param pairs A `uint2` for each event, with the rows a and b of its crystals. An event with a row
 *     that the scanner lacks stays as it is.
 * @param[in,out] events A vector of skl_pet_event.
 * @retval SKL_ERR_STATE skl_pet_randoms_fit() has not succeeded.
 * @retval SKL_ERR_ARGUMENT share is negative or not finite.
 * @pet_errors
 * @collective It communicates as skl_zip() does.
 */
skl_status skl_pet_randoms_add(skl_pet_randoms *randoms, double share, skl_vector *pairs,
                               skl_vector *events);

/** @} */

/**
 * @defgroup skelter_pet_scatter Scatter
 * @ingroup skelter_pet
 * Scattered coincidences, estimated from the prompts and the mu-maps.
 *
 * The estimate simulates single scatter from a coarse reconstruction, and scales that to the
 * *tails*: the prompts whose lines miss the object. For a scan, or for one frame after another:
 *
 * 1. Call skl_pet_scatter_start().
 * 2. Give each chunk of prompts to skl_pet_scatter_sample().
 * 3. Call skl_pet_scatter_fit().
 * 4. Give each chunk to skl_pet_scatter_add().
 *
 * In these chunks, the events' multiplicative factors are the model's normalisation alone, and
 * their additive terms are the randoms.
 * @{
 */

/**
 * The energies of the photons that a scanner accepts.
 *
 * The window must hold 511 keV. An mMR's values are 430, 610 and 0.145.
 */
typedef struct {
    double low,     /**< The window's lower end in keV, which is 0 or more. */
        high,       /**< The window's upper end in keV. */
        resolution; /**< The FWHM of a measured energy over 511 keV: above 0, and 1 at most. */
} skl_pet_energy;

/**
 * Simulates Watson's single scatter between all pairs of some detectors.
 *
 * skl_pet_scatter_fit() calls it. Call it yourself only for an estimate of your own.
 *
 * @param model The model of the two images. Its grid should be coarse, since each voxel with a mu
 *     of 0.01 or more is a scatter point.
 * @param energy The energy window.
 * @param detectors The positions of the detectors, which face the z axis.
 * @param count The number of detectors.
 * @param mu An image of the attenuation, in 1/cm.
 * @param activity An image of the activity.
 * @param[out] table A vector of `count * count` floats. For a > b, element `a * count + b` becomes
 *     the scatter of the detectors a and b, in the units of the activity's line integrals. The
 *     other elements become 0.
 * @retval SKL_ERR_ARGUMENT The energy window is not valid, or a position is not finite.
 * @pet_errors
 * @collective It sends both images, and the paths from the scatter points to the detectors, to
 *     every device. It waits for the devices.
 */
skl_status skl_pet_single_scatter(skl_pet_model *model, const skl_pet_energy *energy,
                                  const float (*detectors)[3], uint32_t count, skl_vector *mu,
                                  skl_vector *activity, skl_vector *table);

/**
 * Creates an estimate of scatter, which serves all frames of a scan.
 *
 * @param model A model without time of flight. It has its mu-maps, and any normalisation, already;
 *     later changes do not reach the estimate.
 * @param scanner The scanner, whose crystals surround the z axis.
 * @param energy The energy window, which is copied.
 * @param[out] scatter The new estimate, for skl_pet_scatter_destroy().
 * @retval SKL_ERR_STATE The model has no mu-map, or has time of flight.
 * @retval SKL_ERR_ARGUMENT The scanner or the energy window is not valid; the crystals are far from
 *     a cylinder around the z axis; or the mu-maps have no matter inside the scanner.
 * @collective It computes a coarse sensitivity, so it communicates and waits for the devices.
 */
skl_status skl_pet_scatter_create(skl_pet_model *model, const skl_pet_scanner *scanner,
                                  const skl_pet_energy *energy, skl_pet_scatter **scatter);

/**
 * Destroys an estimate of scatter.
 *
 * @param scatter The estimate, or NULL to do nothing.
 * @return SKL_OK.
 * @collective It sends nothing.
 */
skl_status skl_pet_scatter_destroy(skl_pet_scatter *scatter);

/**
 * Starts a frame, and forgets any earlier frame and its fit.
 *
 * @param scatter The estimate.
 * @param prompts The number of events in all the chunks that will follow, over all ranks.
 * @pet_errors
 * @collective It sends no events.
 */
skl_status skl_pet_scatter_start(skl_pet_scatter *scatter, uint64_t prompts);

/**
 * Keeps an evenly spaced sample of a chunk of the frame's prompts, for the fit.
 *
 * @param scatter The estimate.
 * @param events A vector or a view of skl_pet_event, which is not needed afterwards.
 * @retval SKL_ERR_STATE No frame has been started, or this chunk goes past its number of prompts.
 * @pet_errors
 * @collective It waits for the devices, and sends the sampled events that change device.
 */
skl_status skl_pet_scatter_sample(skl_pet_scatter *scatter, skl_vector *events);

/** What a fit of the scatter has found. */
typedef struct {
    double events;      /**< The scattered prompts on all of the scanner's pairs. */
    double scale;       /**< The fitted scatter over the simulated single scatter, in the mean. The
                             fit keeps it between 0.1 and 10. */
    double tail_events; /**< The scattered prompts in the tails, on which the fit rests. */
} skl_pet_scatter_outcome;

/**
 * Fits the frame's scatter to the prompts that have been sampled.
 *
 * If the fit itself fails, an earlier fit is lost.
 *
 * @param scatter The estimate.
 * @param randoms If the events' additive terms came from skl_pet_randoms_add() alone, the estimate
 *     that gave them. That keeps their noise from raising the fit. Otherwise NULL.
 * @param share The share that skl_pet_randoms_add() was given. It is ignored without randoms.
 * @param[out] outcome What the fit has found. It may be NULL.
 * @retval SKL_ERR_STATE No frame has been started, or not all of its prompts have been sampled; or
 *     randoms has not been fitted.
 * @retval SKL_ERR_ARGUMENT There are randoms, and share is negative or not finite.
 * @pet_errors
 * @collective It runs several coarse reconstructions, so it communicates and waits many times.
 */
skl_status skl_pet_scatter_fit(skl_pet_scatter *scatter, skl_pet_randoms *randoms, double share,
                               skl_pet_scatter_outcome *outcome);

/**
 * Adds each event's scatter to its additive term.
 *
 * @param scatter The estimate.
 * @param[in,out] events A vector of skl_pet_event.
 * @retval SKL_ERR_STATE skl_pet_scatter_fit() has not succeeded for this frame.
 * @pet_errors
 * @collective It communicates as skl_map() does.
 */
skl_status skl_pet_scatter_add(skl_pet_scatter *scatter, skl_vector *events);

/** @} */

/**
 * @defgroup skelter_pet_decay Decay
 * @ingroup skelter_pet
 * Isotopes, and the factor from a frame's counts to activity.
 * @{
 */

/** A radioactive isotope. */
typedef struct {
    const char *name; /**< Such as `"F-18"`. */
    double half_life; /**< In seconds. */
    double branching; /**< The share of its decays that give a positron. */
} skl_pet_isotope;

/**
 * Lists the isotopes that the library knows.
 *
 * @param index The isotope's number, from 0.
 * @return A constant isotope, or NULL past the last one.
 * @local
 */
const skl_pet_isotope *skl_pet_isotope_at(uint32_t index);

/**
 * Gives the factor that turns a frame's counts into decays per second at a reference time.
 *
 * @param isotope The isotope, or NULL to ignore decay and branching.
 * @param start The seconds from the reference time to the start of the frame.
 * @param duration The frame's length in seconds, which must be positive.
 * @return The factor. With a NULL isotope it is 1 / duration.
 * @local
 */
double skl_pet_rate_factor(const skl_pet_isotope *isotope, double start, double duration);

/** @} */

#ifdef __cplusplus
}
#endif

#endif
