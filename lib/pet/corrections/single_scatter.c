/* Watson's single scatter simulation: the photon pairs of which one photon is Compton-scattered
 * once, and both are still detected.
 *
 * The scatter points are the voxels with enough attenuation. What a point adds to a pair of
 * detectors depends on the scattering angle, and on the integrals of mu and of the activity along
 * its paths to the two. There are far fewer paths than pairs of them, so there are three steps:
 *
 *     1. The host tabulates all that depends on the angle.
 *     2. scatter_path.cl integrates along the path from each point to each detector.
 *     3. single_scatter.cl sums over the points, for each pair of detectors.
 *
 * Every device has all paths, and one work-item sums a pair in the order of the voxels. So no bit
 * depends on the devices. */
#include "pet/corrections/single_scatter.h"

#include "pet/model.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

enum { ANGLE_STEPS = 1024 };
static const double annihilation_energy = 511; /* keV */

/* An angle is left out if its photons are detected this much more rarely than unscattered ones.
 * That spares most of the work. */
static const double negligible = 1e-6;

/* Klein and Nishina's total cross-section, up to a constant, for a photon of k times 511 keV. */
static double cross_section(double k)
{
    double logarithm = log1p(2 * k);
    return 2 * M_PI *
           ((1 + k) / (k * k) * (2 * (1 + k) / (1 + 2 * k) - logarithm / k) + logarithm / (2 * k) -
            (1 + 3 * k) / ((1 + 2 * k) * (1 + 2 * k)));
}

/* The chance that a photon is measured within the window. The blur grows with the square root of
 * its energy. */
static double acceptance(const skl_pet_energy *energy_window, double energy)
{
    double width =
        sqrt(2 * annihilation_energy * energy) * energy_window->resolution / FWHM_PER_SIGMA;
    return (erf((energy_window->high - energy) / width) -
            erf((energy_window->low - energy) / width)) /
           2;
}

skl_status check_energy(const skl_context *context, const skl_pet_energy *energy)
{
    if (!(energy->low >= 0 && energy->low < annihilation_energy &&
          energy->high > annihilation_energy && energy->resolution > 0 && energy->resolution <= 1))
        return FAIL(context, SKL_ERR_ARGUMENT,
                    "the energy window is %g to %g keV with a resolution of %g; it must hold 511 "
                    "keV, and the resolution is a fraction above 0, such as 0.145",
                    energy->low, energy->high, energy->resolution);
    return SKL_OK;
}

/* `by_angle` of single_scatter.cl. k is the scattered photon's energy over 511 keV, by Compton's
 * formula, and `turning` is Klein and Nishina's chance of the angle, per solid angle. */
static skl_status make_angle_table(skl_context *context, const skl_pet_energy *energy_window,
                                   skl_vector **table)
{
    float values[ANGLE_STEPS + 1][2];
    for (int step = 0; step <= ANGLE_STEPS; step++) {
        double cosine = 2.0 * step / ANGLE_STEPS - 1, k = 1 / (2 - cosine);
        double turning = k * k * (k + 1 / k - 1 + cosine * cosine) / (2 * cross_section(1));
        double detection = acceptance(energy_window, annihilation_energy * k) /
                           acceptance(energy_window, annihilation_energy);
        values[step][0] = detection > negligible ? (float)(turning * detection) : 0;
        values[step][1] = (float)(cross_section(k) / cross_section(1));
    }
    return make_table(context, "float2", ANGLE_STEPS + 1, values, table);
}

coarse_grid coarse_grid_of(const skl_pet_grid *grid)
{
    coarse_grid made;
    for (int axis = 0; axis < 3; axis++) {
        made.size[axis] = (int32_t)grid->size[axis];
        made.voxel[axis] = (float)grid->voxel[axis];
        made.corner[axis] = (float)(grid->center[axis] - grid->size[axis] * grid->voxel[axis] / 2);
    }
    return made;
}

/* The temporary vectors. All are SKL_COPY, but for the index views. */
enum { MU, ACTIVITY, DETECTORS, ANGLES, VOXELS, POINTS, PATH_INDICES, PATHS, PAIRS, VECTOR_COUNT };

static skl_status copy_image(skl_pet_model *model, skl_vector *image, skl_vector **copy)
{
    RETURN_IF_ERROR(make_table(model->context, "float", model->voxels, NULL, copy));
    return kernel_map(&model->kernels, COPY_FLOAT, image, NULL, *copy);
}

static skl_status simulate(skl_pet_model *model, uint64_t count, skl_vector *at[VECTOR_COUNT],
                           skl_vector *table)
{
    skl_context *context = model->context;
    assert(skl_vector_length(table) == count * count);
    coarse_grid grid = coarse_grid_of(&model->settings.grid);
    RETURN_IF_ERROR(skl_index_view(context, model->voxels, &at[VOXELS]));
    RETURN_IF_ERROR(kernel_filter(&model->kernels, IS_SCATTER_POINT, at[VOXELS],
                                  SKL_ARGS(skl_whole(at[MU])), &at[POINTS]));
    uint64_t points = skl_vector_length(at[POINTS]);
    if (points == 0)
        return skl_vector_fill(table, &(float){0}, sizeof(float));
    RETURN_IF_ERROR(skl_vector_distribute(at[POINTS], SKL_COPY));

    RETURN_IF_ERROR(skl_index_view(context, count * points, &at[PATH_INDICES]));
    RETURN_IF_ERROR(make_table(context, "float8", count * points, NULL, &at[PATHS]));
    RETURN_IF_ERROR(
        kernel_map(&model->kernels, SCATTER_PATH, at[PATH_INDICES],
                   SKL_ARGS(skl_whole(at[POINTS]), skl_uint(points), skl_whole(at[DETECTORS]),
                            BY_VALUE(grid), skl_whole(at[MU]), skl_whole(at[ACTIVITY])),
                   at[PATHS]));

    RETURN_IF_ERROR(skl_index_view(context, count * count, &at[PAIRS]));
    return kernel_map(&model->kernels, SINGLE_SCATTER, at[PAIRS],
                      SKL_ARGS(skl_whole(at[DETECTORS]), skl_uint(count), skl_whole(at[PATHS]),
                               skl_uint(points), skl_whole(at[ANGLES]), skl_int(ANGLE_STEPS)),
                      table);
}

skl_status skl_pet_single_scatter(skl_pet_model *model, const skl_pet_energy *energy,
                                  const float (*detectors)[3], uint32_t count, skl_vector *mu,
                                  skl_vector *activity, skl_vector *table)
{
    RETURN_IF_ERROR(REQUIRED(NULL, model));
    skl_context *context = model->context;
    RETURN_IF_ERROR(REQUIRED(context, energy));
    RETURN_IF_ERROR(check_energy(context, energy));
    RETURN_IF_ERROR(
        scanner_check(context, &(skl_pet_scanner){.crystals = detectors, .crystal_count = count}));
    RETURN_IF_ERROR(model_check_image(model, mu, "skl_pet_single_scatter: mu"));
    RETURN_IF_ERROR(model_check_image(model, activity, "skl_pet_single_scatter: the activity"));
    RETURN_IF_ERROR(check_type(context, table, "float", "skl_pet_single_scatter: the table"));
    if (skl_vector_length(table) != (uint64_t)count * count)
        return FAIL(context, SKL_ERR_ARGUMENT,
                    "skl_pet_single_scatter: the table has %" PRIu64 " elements, and %" PRIu32
                    " detectors need the square of that number",
                    skl_vector_length(table), count);

    skl_vector *at[VECTOR_COUNT] = {0};
    skl_status status = copy_image(model, mu, &at[MU]);
    if (status == SKL_OK)
        status = copy_image(model, activity, &at[ACTIVITY]);
    if (status == SKL_OK)
        status = make_table(context, "float", 3 * (uint64_t)count, detectors, &at[DETECTORS]);
    if (status == SKL_OK)
        status = make_angle_table(context, energy, &at[ANGLES]);
    if (status == SKL_OK)
        status = simulate(model, count, at, table);
    for (int k = 0; k < VECTOR_COUNT; k++)
        discard(&at[k]);
    return status;
}
