/* Forward and back projection between the caller's vectors.
 *
 * Lines stay on the devices on which they were given, so their values never travel. Each device
 * sorts its own rays, and keeps the permutation that leads from a ray back to its line. */
#include "pet/batch.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct skl_pet_projector {
    skl_pet_model *model;
    batch rays;
    workspace work;
    skl_vector *permutation; /* from batch_sort */

    /* In the lines' order, and with their cuts. */
    skl_vector *multipliers; /* a ray's weights times its multiplier are a_ij */
    skl_vector *values;
};

/* The largest number of elements that any device holds of a block vector. */
static skl_status find_longest_part(skl_context *context, skl_vector *vector, uint64_t *longest)
{
    uint64_t devices = (uint64_t)skl_device_count(context), *cuts;
    RETURN_IF_ERROR(ALLOCATE(context, cuts, devices + 1));
    skl_status status = skl_vector_cuts(vector, cuts);
    *longest = 0;
    for (uint64_t device = 0; device < devices; device++)
        *longest = max_of(*longest, cuts[device + 1] - cuts[device]);
    free(cuts);
    return status;
}

/* Leaves the rays in their batch, in the lines' order. */
static skl_status make_rays(skl_pet_projector *self, skl_vector *lines, skl_vector **rays)
{
    skl_pet_model *model = self->model;
    RETURN_IF_ERROR(skl_vector_create_like(lines, "skl_pet_ray", rays));
    RETURN_IF_ERROR(
        kernel_map(&model->kernels, RAY_OF_LINE, lines, SKL_ARGS(BY_VALUE(model->grid)), *rays));
    RETURN_IF_ERROR(skl_vector_create_like(*rays, "float", &self->multipliers));
    RETURN_IF_ERROR(skl_vector_create_like(*rays, "float", &self->values));
    RETURN_IF_ERROR(kernel_map(&model->kernels, MULTIPLIER_OF_RAY, *rays, NULL, self->multipliers));

    uint64_t longest, limit = batch_capacity_limit(&model->devices);
    RETURN_IF_ERROR(find_longest_part(model->context, *rays, &longest));
    if (longest > limit)
        return FAIL(model->context, SKL_ERR_MEMORY,
                    "skl_pet_projector_create: a device has %" PRIu64 " lines, and a projector "
                    "takes %" PRIu64 " on each; use more devices, or several projectors",
                    longest, limit);
    RETURN_IF_ERROR(batch_create(model, longest, &self->rays));
    return batch_select(model, *rays, (ray_selection){.stride = 1, .count = self->rays.capacity},
                        &self->rays);
}

static skl_status set_up(skl_pet_projector *self, skl_vector *lines)
{
    skl_pet_model *model = self->model;
    skl_vector *rays = NULL;
    skl_status status = make_rays(self, lines, &rays);
    discard(&rays);
    RETURN_IF_ERROR(status);
    RETURN_IF_ERROR(
        batch_sort(model, model->grid.weighting, false, &self->rays, &self->permutation));
    RETURN_IF_ERROR(batch_find_boxes(model, &self->rays));
    RETURN_IF_ERROR(workspace_fit(model, &self->rays, &self->work));
    return skl_wait(model->context);
}

skl_status skl_pet_projector_create(skl_pet_model *model, skl_vector *lines,
                                    skl_pet_projector **projector)
{
    RETURN_IF_ERROR(REQUIRED(NULL, model));
    RETURN_IF_ERROR(
        check_type(model->context, lines, "skl_pet_line", "skl_pet_projector_create: the vector"));
    RETURN_IF_ERROR(REQUIRED(model->context, projector));
    skl_pet_projector *created;
    RETURN_IF_ERROR(ALLOCATE(model->context, created, 1));
    created->model = model_retain(model);
    skl_status status = set_up(created, lines);
    if (status == SKL_OK)
        *projector = created;
    else
        (void)skl_pet_projector_destroy(created);
    return status;
}

skl_status skl_pet_projector_destroy(skl_pet_projector *projector)
{
    if (!projector)
        return SKL_OK;
    batch_destroy(&projector->rays);
    workspace_destroy(&projector->work);
    discard(&projector->permutation);
    discard(&projector->multipliers);
    discard(&projector->values);
    (void)skl_pet_model_destroy(projector->model);
    free(projector);
    return SKL_OK;
}

static skl_status check_values(const skl_pet_projector *self, const skl_vector *values,
                               const char *what)
{
    RETURN_IF_ERROR(check_type(self->model->context, values, "float", what));
    if (skl_vector_length(values) != skl_vector_length(self->multipliers))
        return FAIL(self->model->context, SKL_ERR_ARGUMENT,
                    "%s has %" PRIu64 " elements, but the projector has %" PRIu64 " lines", what,
                    skl_vector_length(values), skl_vector_length(self->multipliers));
    return SKL_OK;
}

/* ---- Forward ---------------------------------------------------------------------------- */

skl_status skl_pet_forward(skl_pet_projector *projector, skl_vector *image, skl_vector *values)
{
    RETURN_IF_ERROR(REQUIRED(NULL, projector));
    skl_pet_model *model = projector->model;
    const workspace *work = &projector->work;
    RETURN_IF_ERROR(model_check_image(model, image, "skl_pet_forward: the image"));
    RETURN_IF_ERROR(check_values(projector, values, "skl_pet_forward: the vector"));

    RETURN_IF_ERROR(skl_vector_distribute(model->projected, SKL_BLOCK));
    RETURN_IF_ERROR(model->has_psf
                        ? gaussian_apply(&model->kernels, &model->psf, image, model->projected)
                        : kernel_map(&model->kernels, COPY_FLOAT, image, NULL, model->projected));
    RETURN_IF_ERROR(skl_vector_distribute(model->projected, SKL_COPY));
    RETURN_IF_ERROR(batch_forward(model, &projector->rays, model->projected, work));
    RETURN_IF_ERROR(
        kernel_zip(&model->kernels, STORE_TOTAL, projector->permutation, work->slots,
                   SKL_ARGS(skl_own(work->partial_sums), skl_own_first(work->coefficients),
                            skl_uint(work->capacity), skl_own(projector->values),
                            skl_own_count(projector->values)),
                   NULL));
    return kernel_zip(&model->kernels, MULTIPLY_FLOATS, projector->multipliers, projector->values,
                      NULL, values);
}

/* ---- Back ------------------------------------------------------------------------------- */

/* A back projection is summed in fixed point, so that its bits do not depend on the order of the
 * additions. The scale is the power of two that brings the mean magnitude of the values to about
 * 2^MEAN_BITS. Their sum then fits in 64 bits for up to 2^42 lines.
 *
 * A few huge values would raise that mean and leave the others no digits. This shows as a geometric
 * mean that is more than 2^SPREAD_BITS times smaller. A pass then projects only the values above
 * the mean over 2^SPREAD_BITS, and leaves the rest to further passes with scales of their own. Each
 * pass takes at least the largest value that is left, so the passes come to an end. Both means come
 * from skl_reduce in the lines' order, and so have the same bits for any cuts. */
enum { MEAN_BITS = 20, SPREAD_BITS = 6 };

/* Projects the values with magnitudes from min_magnitude up to, but not including, `limit`, and
 * adds the result to model->scratch. The scale is 2^bits. */
static skl_status add_pass(skl_pet_projector *self, float min_magnitude, float limit, int bits)
{
    skl_pet_model *model = self->model;
    RETURN_IF_ERROR(model_start_sums(model, ADD_64, model->sums));
    RETURN_IF_ERROR(kernel_map(&model->kernels, COEFFICIENT_OF_VALUE, self->permutation,
                               SKL_ARGS(skl_each(self->rays.rays), skl_own(self->values),
                                        skl_own_count(self->values), skl_real(min_magnitude),
                                        skl_real(limit), skl_int(bits), BY_VALUE(model->size),
                                        skl_int(model->grid.weighting), skl_whole(model->sums)),
                               self->work.coefficients));
    RETURN_IF_ERROR(batch_back(model, model->grid.weighting, &self->rays, &self->work));
    RETURN_IF_ERROR(skl_vector_distribute(model->sums, SKL_BLOCK));
    return kernel_zip(&model->kernels, ADD_SCALED_SUM, model->sums, model->scratch,
                      SKL_ARGS(skl_int(bits)), model->scratch);
}

static skl_status add_passes(skl_pet_projector *self)
{
    for (float limit = INFINITY; limit > 0;) {
        summary found;
        RETURN_IF_ERROR(kernel_summarize(&self->model->kernels, SUMMARY_OF_MAGNITUDE, self->values,
                                         SKL_ARGS(skl_real(limit)), &found));
        if (isinf(found.magnitudes.max))
            return FAIL(self->model->context, SKL_ERR_ARGUMENT,
                        "skl_pet_back: a value is NaN or infinite, or so large that its "
                        "projection would be");
        float sum = found.magnitudes.sum, count = found.magnitudes.count;
        if (count == 0)
            break;
        /* The maximum stands in for the mean if the sum has overflowed. */
        int mean_bits = ilogb(isinf(sum) ? found.magnitudes.max : (double)sum / count);
        float geometric_mean_bits = found.magnitudes.exponent_sum / count;
        bool is_spread = geometric_mean_bits < (float)(mean_bits - SPREAD_BITS);
        float min_magnitude = is_spread ? ldexpf(1, mean_bits - SPREAD_BITS) : 0;
        RETURN_IF_ERROR(add_pass(self, min_magnitude, limit, MEAN_BITS - mean_bits));
        limit = min_magnitude;
    }
    return SKL_OK;
}

skl_status skl_pet_back(skl_pet_projector *projector, skl_vector *values, skl_vector *image)
{
    RETURN_IF_ERROR(REQUIRED(NULL, projector));
    skl_pet_model *model = projector->model;
    RETURN_IF_ERROR(check_values(projector, values, "skl_pet_back: the vector"));
    RETURN_IF_ERROR(model_check_image(model, image, "skl_pet_back: the image"));

    /* The first input decides the cuts, so the products lie where their lines do. */
    RETURN_IF_ERROR(kernel_zip(&model->kernels, MULTIPLY_FLOATS, projector->multipliers, values,
                               NULL, projector->values));
    const float zero = 0;
    RETURN_IF_ERROR(skl_vector_fill(model->scratch, &zero, sizeof zero));
    RETURN_IF_ERROR(add_passes(projector));
    return model->has_psf ? gaussian_apply(&model->kernels, &model->psf, model->scratch, image)
                          : kernel_map(&model->kernels, COPY_FLOAT, model->scratch, NULL, image);
}
