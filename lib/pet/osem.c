/* List-mode OSEM. An update projects the image forward along a subset's rays, which gives each
 * event's expected count. It back-projects the reciprocals of those, and multiplies the image by
 * the result, the ratio image, over the sensitivity.
 *
 * The back projection is summed in fixed point. Each addend is multiplied by a scale and rounded to
 * an integer by itself. Integers add up alike in any order, so the image does not depend on how
 * events are spread over batches, devices and ranks. That holds as long as every choice of a scale
 * rests only on things that do not depend on the spread either: the image, the number of events,
 * and a maximum over all events.
 *
 * An event's coefficient, the scale over its expected count, must be large enough to keep its
 * digits and small enough not to overflow. The scale is chosen from the image, to make a typical
 * one about 2^TYPICAL_COEFFICIENT_BITS. kernels/pet/event_coefficient.cl takes care of far larger
 * ones. If all are far smaller, the subset is projected again with a larger scale.
 *
 * An update communicates four times: to reduce the image to its summary, to copy it to all devices,
 * to reduce their statistics, and to merge the sums. A PSF adds only messages between neighbours.
 * The summary stays on the devices, so with a single device the host waits only once. */
#include "pet/events.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* If no coefficient of a subset reaches 2^MIN_COEFFICIENT_BITS, too many digits have been lost. */
enum { MIN_COEFFICIENT_BITS = 14 };

struct skl_pet_osem {
    skl_pet_model *model;
    event_list events;
    workspace work;
    skl_vector *fractions;   /* see event_coefficient.cl; all zeros between updates */
    skl_vector *sums32;      /* the model's sums in 32 bits */
    skl_vector *voxel_slots; /* an index view with every voxel on every device */

    skl_vector *image_summary; /* from which the devices choose the scale */

    /* STATISTICS_SLOTS summaries on each device, of the kind `projection`. */
    skl_vector *statistics;
};

/* One subset's back projection. */
typedef struct {
    skl_pet_osem *osem;
    skl_vector *image;  /* as the projectors see it */
    float scale;        /* the integer for a ratio of 1; 0 until the devices have chosen it */
    float addend_limit; /* no sum can overflow if every addend is below this */

    float max_coefficient;
    bool has_fractions, fits_32_bits;
} projection;

/* ---- The object ------------------------------------------------------------------------- */

static skl_status set_up(skl_pet_osem *self)
{
    skl_pet_model *model = self->model;
    skl_context *context = model->context;
    RETURN_IF_ERROR(skl_vector_create_like(model->sums, "ulong", &self->fractions));
    RETURN_IF_ERROR(skl_vector_create_like(model->sums, "uint", &self->sums32));
    RETURN_IF_ERROR(
        skl_index_view(context, model->voxels * model->devices.count, &self->voxel_slots));
    RETURN_IF_ERROR(make_table(context, "float4", 1, NULL, &self->image_summary));
    RETURN_IF_ERROR(
        skl_vector_create_per_device(context, "float4", STATISTICS_SLOTS, &self->statistics));
    return model_start_sums(model, ADD_64, self->fractions);
}

skl_status skl_pet_osem_create(skl_pet_model *model, const skl_pet_osem_settings *settings,
                               skl_pet_osem **osem)
{
    RETURN_IF_ERROR(REQUIRED(NULL, model));
    RETURN_IF_ERROR(REQUIRED(model->context, osem));
    skl_pet_osem *created;
    RETURN_IF_ERROR(ALLOCATE(model->context, created, 1));
    created->model = model_retain(model);
    events_init(&created->events, model, settings, created);
    skl_status status = set_up(created);
    if (status == SKL_OK)
        *osem = created;
    else
        (void)skl_pet_osem_destroy(created);
    return status;
}

skl_status skl_pet_osem_destroy(skl_pet_osem *osem)
{
    if (!osem)
        return SKL_OK;
    events_destroy(&osem->events);
    workspace_destroy(&osem->work);
    discard(&osem->fractions);
    discard(&osem->sums32);
    discard(&osem->voxel_slots);
    discard(&osem->image_summary);
    discard(&osem->statistics);
    (void)skl_pet_model_destroy(osem->model);
    free(osem);
    return SKL_OK;
}

skl_status skl_pet_osem_add_events(skl_pet_osem *osem, skl_vector *events)
{
    RETURN_IF_ERROR(REQUIRED(NULL, osem));
    RETURN_IF_ERROR(check_type(osem->model->context, events, "skl_pet_event",
                               "skl_pet_osem_add_events: the chunk"));
    return events_add(&osem->events, events);
}

skl_status skl_pet_osem_make_subsets(skl_pet_osem *osem, uint32_t subsets)
{
    RETURN_IF_ERROR(REQUIRED(NULL, osem));
    return events_make_subsets(&osem->events, subsets);
}

int skl_pet_osem_is_streaming(const skl_pet_osem *osem)
{
    return osem && osem->events.is_streaming;
}

skl_pet_seconds skl_pet_osem_seconds(const skl_pet_osem *osem)
{
    return osem ? osem->events.seconds : (skl_pet_seconds){0};
}

skl_status skl_pet_osem_start(skl_pet_osem *osem, skl_vector *sensitivity, double level,
                              skl_vector *image)
{
    RETURN_IF_ERROR(REQUIRED(NULL, osem));
    skl_pet_model *model = osem->model;
    RETURN_IF_ERROR(model_check_image(model, sensitivity, "skl_pet_osem_start: the sensitivity"));
    RETURN_IF_ERROR(model_check_image(model, image, "skl_pet_osem_start: the image"));
    if (!(level >= MIN_VOXEL && level <= MAX_VOXEL))
        return FAIL(model->context, SKL_ERR_ARGUMENT,
                    "skl_pet_osem_start: the level is %g, and an image holds 1e-28 to 1e28", level);
    return kernel_map(&model->kernels, START_VOXEL, sensitivity, SKL_ARGS(skl_real(level)), image);
}

/* ---- Projecting a subset ---------------------------------------------------------------- */

static float power_of_two(int exponent)
{
    if (abs(exponent) > MAX_SCALE_BITS)
        exponent = exponent < 0 ? -MAX_SCALE_BITS : MAX_SCALE_BITS;
    return ldexpf(1, exponent);
}

/* An event adds to a voxel once at most, and a subset has fewer than 2^(ilogb + 1) events. So
 * addends below this limit keep every sum below 2^63. */
static float find_addend_limit(const event_list *events)
{
    double subset_events = (double)divide_up(events->count, events->subsets);
    return power_of_two(62 - ilogb(subset_events));
}

static skl_status project_batch(void *state, const batch *rays)
{
    const projection *job = state;
    skl_pet_osem *self = job->osem;
    skl_pet_model *model = self->model;
    workspace *work = &self->work;
    double side = fmax(model->size[0], model->size[1]);
    RETURN_IF_ERROR(workspace_fit(model, rays, work));
    RETURN_IF_ERROR(batch_forward(model, rays, job->image, work));
    RETURN_IF_ERROR(kernel_map(
        &model->kernels, COEFFICIENT_OF_EVENT, work->slots,
        SKL_ARGS(skl_own(rays->rays), skl_own_first(rays->rays), skl_uint(rays->capacity),
                 skl_own(work->partial_sums), BY_VALUE(model->size), skl_int(model->grid.weighting),
                 skl_whole(self->image_summary), skl_real(side * side / (double)model->voxels),
                 skl_real(job->scale), skl_real(job->addend_limit), skl_whole(job->image),
                 skl_whole(model->sums), skl_whole(self->fractions), skl_own(self->statistics)),
        work->coefficients));
    return batch_back(model, model->grid.weighting, rays, work);
}

/* Merging is what limits a job of several devices, so the sums travel in 32 bits whenever they can.
 * That is safe if no device has a sum above UINT32_MAX over the number of devices. */
static skl_status copy_sums_to_32_bits(skl_pet_osem *self)
{
    skl_pet_model *model = self->model;
    RETURN_IF_ERROR(model_start_sums(model, ADD_32, self->sums32));
    return kernel_map(&model->kernels, COPY_TO_32_BITS, self->voxel_slots,
                      SKL_ARGS(skl_own_first(self->statistics), skl_uint(model->voxels),
                               skl_whole(model->sums), skl_uint(UINT32_MAX / model->devices.count),
                               skl_whole(self->sums32), skl_own(self->statistics)),
                      NULL);
}

static skl_status project_subset(projection *job, uint32_t subset)
{
    skl_pet_osem *self = job->osem;
    skl_pet_model *model = self->model;
    summary found = {.magnitudes = {0}};
    RETURN_IF_ERROR(skl_vector_fill(self->statistics, &found, sizeof found));
    RETURN_IF_ERROR(model_start_sums(model, ADD_64, model->sums));
    RETURN_IF_ERROR(events_visit(&self->events, subset, &(batch_visitor){project_batch, job}));
    if (model->devices.count > 1)
        RETURN_IF_ERROR(copy_sums_to_32_bits(self));

    RETURN_IF_ERROR(summaries_join(&model->kernels, self->statistics, &found));
    job->scale = found.projection.scale;
    if (job->scale == 0)
        return FAIL(model->context, SKL_ERR_ARGUMENT,
                    "skl_pet_osem_update: a voxel of the image is negative, infinite or NaN");
    job->max_coefficient = found.projection.max_coefficient;
    job->has_fractions = isinf(job->max_coefficient);
    job->fits_32_bits = model->devices.count > 1 && found.projection.wide_devices == 0;
    return SKL_OK;
}

static skl_status project_precisely(projection *job, uint32_t subset)
{
    RETURN_IF_ERROR(project_subset(job, subset));
    if (job->max_coefficient == 0 || job->max_coefficient >= power_of_two(MIN_COEFFICIENT_BITS))
        return SKL_OK;
    /* Additive terms dwarf the image, so the ratios were lost in rounding. The new scale makes the
     * largest coefficient a typical one. */
    assert(!job->has_fractions); /* so the second projection finds the fractions still empty */
    job->scale =
        power_of_two(ilogbf(job->scale) + TYPICAL_COEFFICIENT_BITS - ilogbf(job->max_coefficient));
    return project_subset(job, subset);
}

/* ---- Updating the image ----------------------------------------------------------------- */

/* Merges the devices' sums into the ratio image, which is the same from 32 bits as from 64. It is
 * made of one or two views, which the caller destroys. */
static skl_status merge_ratios(const projection *job, skl_vector *views[2], skl_vector **ratios)
{
    skl_pet_osem *self = job->osem;
    skl_pet_model *model = self->model;
    skl_vector *sums = job->fits_32_bits ? self->sums32 : model->sums;
    RETURN_IF_ERROR(skl_vector_distribute(sums, SKL_BLOCK));
    RETURN_IF_ERROR(kernel_view(&model->kernels,
                                job->fits_32_bits ? SUM32_TO_FLOAT : SUM64_TO_FLOAT, sums,
                                SKL_ARGS(skl_real(1 / job->scale)), &views[0]));
    *ratios = views[0];
    if (job->has_fractions) {
        RETURN_IF_ERROR(skl_vector_distribute(self->fractions, SKL_BLOCK));
        RETURN_IF_ERROR(kernel_view(&model->kernels, ADD_FRACTIONS, views[0],
                                    SKL_ARGS(skl_each(self->fractions), skl_each(job->image),
                                             skl_real(1 / job->addend_limit)),
                                    &views[1]));
        *ratios = views[1];
    }
    if (model->has_psf) {
        RETURN_IF_ERROR(gaussian_apply(&model->kernels, &model->psf, *ratios, model->scratch));
        *ratios = model->scratch;
    }
    return SKL_OK;
}

static skl_status update_image(const projection *job, skl_vector *sensitivity, skl_vector *image)
{
    skl_pet_osem *self = job->osem;
    RETURN_IF_ERROR(skl_vector_distribute(job->image, SKL_BLOCK));
    skl_vector *views[2] = {0}, *ratios = NULL;
    skl_status status = merge_ratios(job, views, &ratios);
    if (status == SKL_OK)
        status = kernel_zip(&self->model->kernels, UPDATE_VOXEL, image, ratios,
                            SKL_ARGS(skl_each(sensitivity), skl_uint(self->events.subsets)), image);
    discard(&views[1]);
    discard(&views[0]);
    return status;
}

/* Gives every device the image that is to be projected. */
static skl_status broadcast_image(projection *job, skl_vector *image)
{
    skl_pet_model *model = job->osem->model;
    job->image = model->has_psf ? model->projected : image;
    if (model->has_psf) {
        RETURN_IF_ERROR(skl_vector_distribute(job->image, SKL_BLOCK));
        RETURN_IF_ERROR(gaussian_apply(&model->kernels, &model->psf, image, job->image));
    }
    return skl_vector_distribute(job->image, SKL_COPY);
}

static skl_status run_update(projection *job, uint32_t subset, skl_vector *sensitivity,
                             skl_vector *image)
{
    skl_pet_seconds *seconds = &job->osem->events.seconds;
    double start = MPI_Wtime();
    RETURN_IF_ERROR(kernel_summarize_into(&job->osem->model->kernels, SUMMARY_OF_IMAGE, image,
                                          job->osem->image_summary));
    RETURN_IF_ERROR(broadcast_image(job, image));
    double shared = MPI_Wtime(), replay_before = seconds->replay;
    RETURN_IF_ERROR(project_precisely(job, subset));
    double projected = MPI_Wtime();
    RETURN_IF_ERROR(update_image(job, sensitivity, image));
    seconds->project += projected - shared - (seconds->replay - replay_before);
    seconds->update += shared - start + MPI_Wtime() - projected;
    return SKL_OK;
}

skl_status skl_pet_osem_update(skl_pet_osem *osem, uint32_t subset, skl_vector *sensitivity,
                               skl_vector *image)
{
    RETURN_IF_ERROR(REQUIRED(NULL, osem));
    skl_pet_model *model = osem->model;
    const event_list *events = &osem->events;
    RETURN_IF_ERROR(model_check_image(model, sensitivity, "skl_pet_osem_update: the sensitivity"));
    RETURN_IF_ERROR(model_check_image(model, image, "skl_pet_osem_update: the image"));
    if (image == sensitivity)
        return FAIL(model->context, SKL_ERR_ARGUMENT,
                    "skl_pet_osem_update: the image and the sensitivity are the same vector");
    if (events->subsets == 0 || events->is_broken || events->is_replaying)
        return FAIL(model->context, SKL_ERR_STATE, "skl_pet_osem_update: %s",
                    events->is_replaying ? "it cannot be called from replay"
                                         : "skl_pet_osem_make_subsets must succeed first");
    if (subset >= events->subsets)
        return FAIL(model->context, SKL_ERR_ARGUMENT,
                    "skl_pet_osem_update: there is no subset %" PRIu32 " among %" PRIu32, subset,
                    events->subsets);

    projection job = {.osem = osem, .addend_limit = find_addend_limit(events)};
    skl_status status = run_update(&job, subset, sensitivity, image);
    if (status == SKL_OK && !job.has_fractions)
        return SKL_OK;
    /* The fractions are rarely used, so they are cleared only when they may have been. */
    skl_status cleared = model_start_sums(model, ADD_64, osem->fractions);
    return status != SKL_OK ? status : cleared;
}
