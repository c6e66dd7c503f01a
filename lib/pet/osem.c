/* List-mode OSEM. An update projects the image forward along a subset's rays, back-projects the
 * reciprocals, and multiplies the image by the result over the sensitivity. Most of this file keeps
 * that back projection exact in whole counts; doc/projector.md explains the units.
 *
 * An update communicates four times: to reduce the image's level, to copy the image to all devices,
 * to reduce their outcomes, and to merge the sums. A PSF adds only messages between neighbours. The
 * level stays on the devices, so the host waits for a single device only once. */
#include "pet/events.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The least that the greatest amount of a subset may be, as a power of two. */
enum { FAINTEST_PEAK = 14 };

struct skl_pet_osem {
    skl_pet_model *model;
    event_list events;
    workspace work;
    skl_vector *shares;      /* see event_amount.cl; all zeros between updates */
    skl_vector *narrow_sums; /* the model's sums in 32 bits */
    skl_vector *voxel_slots; /* an index view with every voxel on every device */

    skl_vector *level; /* the image's summary */

    /* OUTCOME_SLOTS summaries on each device. Joined, they have the greatest amount, which is
     * infinite if shares were used; the scale; and more than 0 if a device's sums are too great for
     * narrow_sums. */
    skl_vector *outcomes;
};

/* One subset's back projection. */
typedef struct {
    skl_pet_osem *osem;
    skl_vector *image; /* as the projectors see it */
    float scale;       /* an error image's value of 1 is this many counts; 0 until it is known */
    float ceiling;     /* no sum can overflow if every addend is below this */

    float peak; /* the greatest amount */
    bool has_shares, is_narrow;
} projection;

/* ---- The object ------------------------------------------------------------------------- */

static skl_status set_up(skl_pet_osem *self)
{
    skl_pet_model *model = self->model;
    skl_context *context = model->context;
    RETURN_IF_ERROR(skl_vector_create_like(model->sums, "ulong", &self->shares));
    RETURN_IF_ERROR(skl_vector_create_like(model->sums, "uint", &self->narrow_sums));
    RETURN_IF_ERROR(
        skl_index_view(context, model->voxels * model->devices.count, &self->voxel_slots));
    RETURN_IF_ERROR(make_table(context, "float4", 1, NULL, &self->level));
    RETURN_IF_ERROR(
        skl_vector_create_per_device(context, "float4", OUTCOME_SLOTS, &self->outcomes));
    return model_start_sums(model, ADD_COUNTS, self->shares);
}

skl_status skl_pet_osem_create(skl_pet_model *model, const skl_pet_osem_settings *settings,
                               skl_pet_osem **osem)
{
    RETURN_IF_ERROR(REQUIRED(NULL, model));
    RETURN_IF_ERROR(REQUIRED(model->context, osem));
    skl_pet_osem *created;
    RETURN_IF_ERROR(ALLOCATE(model->context, created, 1));
    created->model = model_retain(model);
    created->events = (event_list){.model = model, .owner = created};
    if (settings)
        created->events.settings = *settings;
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
    discard(&osem->shares);
    discard(&osem->narrow_sums);
    discard(&osem->voxel_slots);
    discard(&osem->level);
    discard(&osem->outcomes);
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
    if (!(level >= 1e-28 && level <= 1e28))
        return FAIL(model->context, SKL_ERR_ARGUMENT,
                    "skl_pet_osem_start: the level is %g, and an image holds 1e-28 to 1e28", level);
    return kernel_map(model, START_VOXEL, sensitivity, SKL_ARGS(skl_real(level)), image);
}

/* ---- Projecting a subset ---------------------------------------------------------------- */

static float power_of_two(int exponent)
{
    return ldexpf(1, exponent < -120 ? -120 : exponent > 120 ? 120 : exponent);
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
        model, AMOUNT_OF_EVENT, work->slots,
        SKL_ARGS(skl_own(rays->rays), skl_own_first(rays->rays), skl_uint(rays->capacity),
                 skl_own(work->partial_sums), BY_VALUE(model->size), skl_int(model->grid.form),
                 skl_whole(self->level), skl_real(side * side / (double)model->voxels),
                 skl_real(job->scale), skl_real(job->ceiling), skl_whole(job->image),
                 skl_whole(model->sums), skl_whole(self->shares), skl_own(self->outcomes)),
        work->amounts));
    return batch_back(model, model->grid.form, rays, work);
}

/* Merging bounds a job of several devices, so sums travel in 32 bits whenever they can. */
static skl_status narrow_sums(skl_pet_osem *self)
{
    skl_pet_model *model = self->model;
    RETURN_IF_ERROR(model_start_sums(model, ADD_NARROW, self->narrow_sums));
    return kernel_map(model, NARROW_COUNTS, self->voxel_slots,
                      SKL_ARGS(skl_own_first(self->outcomes), skl_uint(model->voxels),
                               skl_whole(model->sums), skl_uint(UINT32_MAX / model->devices.count),
                               skl_whole(self->narrow_sums), skl_own(self->outcomes)),
                      NULL);
}

static skl_status project_subset(projection *job, uint32_t subset)
{
    skl_pet_osem *self = job->osem;
    skl_pet_model *model = self->model;
    summary outcome = {0};
    RETURN_IF_ERROR(skl_vector_fill(self->outcomes, &outcome, sizeof outcome));
    RETURN_IF_ERROR(model_start_sums(model, ADD_COUNTS, model->sums));
    RETURN_IF_ERROR(events_visit(&self->events, subset, &(batch_visitor){project_batch, job}));
    if (model->devices.count > 1)
        RETURN_IF_ERROR(narrow_sums(self));

    RETURN_IF_ERROR(summaries_join(model, self->outcomes, &outcome));
    job->scale = outcome.sums[0];
    if (job->scale == 0)
        return FAIL(model->context, SKL_ERR_ARGUMENT,
                    "skl_pet_osem_update: a voxel of the image is negative, infinite or NaN");
    job->peak = outcome.max;
    job->has_shares = isinf(outcome.max);
    job->is_narrow = model->devices.count > 1 && outcome.sums[1] == 0;
    return SKL_OK;
}

static skl_status project_precisely(projection *job, uint32_t subset)
{
    RETURN_IF_ERROR(project_subset(job, subset));
    if (job->peak == 0 || job->peak >= power_of_two(FAINTEST_PEAK))
        return SKL_OK;
    /* Additive terms dwarf the image, and every ratio was lost in rounding. */
    job->scale = power_of_two(ilogbf(job->scale) + USUAL_AMOUNT - ilogbf(job->peak));
    return project_subset(job, subset);
}

/* ---- Updating the image ----------------------------------------------------------------- */

/* The error image is the same from narrow sums as from wide ones. It is made of one or two views,
 * which the caller destroys. */
static skl_status merge_errors(const projection *job, skl_vector *views[2], skl_vector **errors)
{
    skl_pet_osem *self = job->osem;
    skl_pet_model *model = self->model;
    skl_vector *sums = job->is_narrow ? self->narrow_sums : model->sums;
    RETURN_IF_ERROR(skl_vector_distribute(sums, SKL_BLOCK));
    RETURN_IF_ERROR(kernel_view(model, job->is_narrow ? NARROW_TO_FLOAT : COUNTS_TO_FLOAT, sums,
                                SKL_ARGS(skl_real(1 / job->scale)), &views[0]));
    *errors = views[0];
    if (job->has_shares) {
        RETURN_IF_ERROR(skl_vector_distribute(self->shares, SKL_BLOCK));
        RETURN_IF_ERROR(kernel_view(
            model, ADD_SHARES, views[0],
            SKL_ARGS(skl_each(self->shares), skl_each(job->image), skl_real(1 / job->ceiling)),
            &views[1]));
        *errors = views[1];
    }
    if (model->has_psf) {
        RETURN_IF_ERROR(gaussian_apply(model, &model->psf, *errors, model->scratch));
        *errors = model->scratch;
    }
    return SKL_OK;
}

static skl_status update_image(const projection *job, skl_vector *sensitivity, skl_vector *image)
{
    skl_pet_osem *self = job->osem;
    RETURN_IF_ERROR(skl_vector_distribute(job->image, SKL_BLOCK));
    skl_vector *views[2] = {0}, *errors = NULL;
    skl_status status = merge_errors(job, views, &errors);
    if (status == SKL_OK)
        status = kernel_zip(self->model, UPDATE_VOXEL, image, errors,
                            SKL_ARGS(skl_each(sensitivity), skl_uint(self->events.subsets)), image);
    discard(&views[1]);
    discard(&views[0]);
    return status;
}

/* Gives every device the image that is to be projected. */
static skl_status share_image(projection *job, skl_vector *image)
{
    skl_pet_model *model = job->osem->model;
    job->image = model->has_psf ? model->projected : image;
    if (model->has_psf) {
        RETURN_IF_ERROR(skl_vector_distribute(job->image, SKL_BLOCK));
        RETURN_IF_ERROR(gaussian_apply(model, &model->psf, image, job->image));
    }
    return skl_vector_distribute(job->image, SKL_COPY);
}

static skl_status run_update(projection *job, uint32_t subset, skl_vector *sensitivity,
                             skl_vector *image)
{
    skl_pet_seconds *seconds = &job->osem->events.seconds;
    double start = MPI_Wtime();
    RETURN_IF_ERROR(
        kernel_summarize_into(job->osem->model, SUMMARY_OF_LEVEL, image, job->osem->level));
    RETURN_IF_ERROR(share_image(job, image));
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
    if (events->subsets == 0 || events->is_broken || events->replay.visitor)
        return FAIL(model->context, SKL_ERR_STATE, "skl_pet_osem_update: %s",
                    events->replay.visitor ? "it cannot be called from replay"
                                           : "skl_pet_osem_make_subsets must succeed first");
    if (subset >= events->subsets)
        return FAIL(model->context, SKL_ERR_ARGUMENT,
                    "skl_pet_osem_update: there is no subset %" PRIu32 " among %" PRIu32, subset,
                    events->subsets);

    double subset_events = (double)divide_up(events->count, events->subsets);
    projection job = {.osem = osem, .ceiling = power_of_two(62 - ilogb(subset_events))};
    skl_status status = run_update(&job, subset, sensitivity, image);
    if (status == SKL_OK && !job.has_shares)
        return SKL_OK;
    skl_status cleared = model_start_sums(model, ADD_COUNTS, osem->shares);
    return status != SKL_OK ? status : cleared;
}
