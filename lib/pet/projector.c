/* Forward and back projection between the caller's vectors.
 *
 * Lines stay on the devices on which they were given, so their values never travel. Each device
 * sorts its own, and keeps the tickets that lead from a ray back to its line. */
#include "pet/batch.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct skl_pet_projector {
    skl_pet_model *model;
    batch rays;
    workspace work;
    skl_vector *tickets;

    /* In the lines' order, and with their cuts. */
    skl_vector *terms; /* what a ray's weights must be multiplied by to give a_ij */
    skl_vector *values;
};

/* The most elements that any device holds of a block vector. */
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
    RETURN_IF_ERROR(kernel_map(model, RAY_OF_LINE, lines, SKL_ARGS(BY_VALUE(model->grid)), *rays));
    RETURN_IF_ERROR(skl_vector_create_like(*rays, "float", &self->terms));
    RETURN_IF_ERROR(skl_vector_create_like(*rays, "float", &self->values));
    RETURN_IF_ERROR(kernel_map(model, TERM_OF_RAY, *rays, NULL, self->terms));

    uint64_t longest, limit = batch_capacity_limit(&model->devices);
    RETURN_IF_ERROR(find_longest_part(model->context, *rays, &longest));
    if (longest > limit)
        return FAIL(model->context, SKL_ERR_MEMORY,
                    "skl_pet_projector_create: a device has %" PRIu64 " lines, and a projector "
                    "takes %" PRIu64 " on each; use more devices, or several projectors",
                    longest, limit);
    RETURN_IF_ERROR(batch_create(model, longest, &self->rays));
    return batch_deal(model, *rays, (deal){.stride = 1, .count = self->rays.capacity}, &self->rays);
}

static skl_status set_up(skl_pet_projector *self, skl_vector *lines)
{
    skl_pet_model *model = self->model;
    skl_vector *rays = NULL;
    skl_status status = make_rays(self, lines, &rays);
    discard(&rays);
    RETURN_IF_ERROR(status);
    RETURN_IF_ERROR(batch_sort(model, model->grid.form, false, &self->rays, &self->tickets));
    RETURN_IF_ERROR(batch_find_windows(model, &self->rays));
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
    discard(&projector->tickets);
    discard(&projector->terms);
    discard(&projector->values);
    (void)skl_pet_model_destroy(projector->model);
    free(projector);
    return SKL_OK;
}

static skl_status check_values(const skl_pet_projector *self, const skl_vector *values,
                               const char *what)
{
    RETURN_IF_ERROR(check_type(self->model->context, values, "float", what));
    if (skl_vector_length(values) != skl_vector_length(self->terms))
        return FAIL(self->model->context, SKL_ERR_ARGUMENT,
                    "%s has %" PRIu64 " elements, but the projector has %" PRIu64 " lines", what,
                    skl_vector_length(values), skl_vector_length(self->terms));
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
    RETURN_IF_ERROR(model->has_psf ? gaussian_apply(model, &model->psf, image, model->projected)
                                   : kernel_map(model, COPY_FLOAT, image, NULL, model->projected));
    RETURN_IF_ERROR(skl_vector_distribute(model->projected, SKL_COPY));
    RETURN_IF_ERROR(batch_forward(model, &projector->rays, model->projected, work));
    RETURN_IF_ERROR(kernel_zip(model, STORE_TOTAL, projector->tickets, work->slots,
                               SKL_ARGS(skl_own(work->partial_sums), skl_own_first(work->amounts),
                                        skl_uint(work->capacity), skl_own(projector->values),
                                        skl_own_count(projector->values)),
                               NULL));
    return kernel_zip(model, MULTIPLY_FLOATS, projector->terms, projector->values, NULL, values);
}

/* ---- Back ------------------------------------------------------------------------------- */

/* A back projection adds whole counts, so that its bits do not depend on the order of the adding.
 * The count is sized to make the mean magnitude of the values 2^MEAN_BITS. Their sum then fits in
 * 64 bits for up to 2^42 lines.
 *
 * A few huge values would raise that mean and leave the others no digits. This shows as a geometric
 * mean more than 2^SPREAD_BITS below it. Only the values within that factor of the mean, or above
 * it, are then projected, and the rest in further passes with a count of their own. Both means come
 * from skl_reduce in the lines' order, and so have the same bits for any cuts. */
enum { MEAN_BITS = 20, SPREAD_BITS = 6 };

/* Projects the values with magnitudes from `least` up to, but without, `limit`, and adds the result
 * to model->scratch. A value of 1 is 2^bits counts. */
static skl_status add_pass(skl_pet_projector *self, float least, float limit, int bits)
{
    skl_pet_model *model = self->model;
    RETURN_IF_ERROR(model_start_sums(model, ADD_COUNTS, model->sums));
    RETURN_IF_ERROR(kernel_map(model, AMOUNT_OF_VALUE, self->tickets,
                               SKL_ARGS(skl_each(self->rays.rays), skl_own(self->values),
                                        skl_own_count(self->values), skl_real(least),
                                        skl_real(limit), skl_int(bits), BY_VALUE(model->size),
                                        skl_int(model->grid.form), skl_whole(model->sums)),
                               self->work.amounts));
    RETURN_IF_ERROR(batch_back(model, model->grid.form, &self->rays, &self->work));
    RETURN_IF_ERROR(skl_vector_distribute(model->sums, SKL_BLOCK));
    return kernel_zip(model, ADD_SCALED_COUNTS, model->sums, model->scratch,
                      SKL_ARGS(skl_int(bits)), model->scratch);
}

static skl_status add_passes(skl_pet_projector *self)
{
    for (float limit = INFINITY; limit > 0;) {
        summary found;
        RETURN_IF_ERROR(kernel_summarize(self->model, SUMMARY_OF_MAGNITUDE, self->values,
                                         SKL_ARGS(skl_real(limit)), &found));
        if (isinf(found.max))
            return FAIL(self->model->context, SKL_ERR_ARGUMENT,
                        "skl_pet_back: a value is NaN or infinite, or so large that its "
                        "projection would be");
        float sum = found.sums[0], count = found.sums[1], exponents = found.sums[2];
        if (count == 0)
            break;
        /* The greatest stands in for the mean if their sum has overflowed. */
        int mean_bits = ilogb(isinf(sum) ? found.max : (double)sum / count);
        bool is_spread = exponents / count < (float)(mean_bits - SPREAD_BITS);
        float least = is_spread ? ldexpf(1, mean_bits - SPREAD_BITS) : 0;
        RETURN_IF_ERROR(add_pass(self, least, limit, MEAN_BITS - mean_bits));
        limit = least;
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
    RETURN_IF_ERROR(
        kernel_zip(model, MULTIPLY_FLOATS, projector->terms, values, NULL, projector->values));
    const float zero = 0;
    RETURN_IF_ERROR(skl_vector_fill(model->scratch, &zero, sizeof zero));
    RETURN_IF_ERROR(add_passes(projector));
    return model->has_psf ? gaussian_apply(model, &model->psf, model->scratch, image)
                          : kernel_map(model, COPY_FLOAT, model->scratch, NULL, image);
}
