/* The sensitivity: a back projection of the scanner's crystal pairs, each weighted by its
 * attenuation and its normalisation.
 *
 * A scanner may have too many pairs to project them all, so a stratified sample can stand in for
 * them: see kernels/pet/pairs.cl. The result is then multiplied by candidates / sample. The pairs
 * are never stored. The devices draw them from their numbers, a batch at a time, and add them to
 * fixed-point sums. A pair's contribution depends on its number alone, so the image has the same
 * bits for any number of devices and any size of batch. */
#include "pet/batch.h"
#include "pet/scanner.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

/* The scale keeps a line's length from plane to plane below 2^STEP_BITS. So 2^MAX_SAMPLE_BITS lines
 * can add to one voxel without overflowing 64 bits. */
enum { STEP_BITS = 22, MAX_SAMPLE_BITS = 40 };

/* skl_pet_least_sample sends a few times this many lines through a voxel in mid-scanner. */
enum { LINES_PER_VOXEL = 2000 };

/* GPUs take all pairs by default if their number, times the grid's longer side across the z axis,
 * is at most this. An H200 takes about 2 s for so many. */
#define CHEAP_CROSSINGS 5e11

/* Rays on each device at a time. */
enum { TILED_BATCH = 1 << 23, LOOP_BATCH = 1 << 16 };

/* ---- How many pairs to take ------------------------------------------------------------- */

uint64_t skl_pet_least_sample(const skl_pet_scanner *scanner, const skl_pet_grid *grid)
{
    if (!scanner || !scanner->crystals || !grid)
        return 0;
    scanner_bounds bounds = scanner_find_bounds(scanner);
    double across = fmax(bounds.max[0] - bounds.min[0], bounds.max[1] - bounds.min[1]) /
                    fmin(grid->voxel[0], grid->voxel[1]);
    double along = (bounds.max[2] - bounds.min[2]) / grid->voxel[2];
    double sample = fmax(LINES_PER_VOXEL * fmax(across, 1) * fmax(along, 1), 1 << 20);
    /* Saving less than half is not worth the noise. */
    uint64_t all = skl_pet_pair_count(scanner);
    return 2 * sample < (double)all ? (uint64_t)sample : all;
}

uint64_t skl_pet_default_sample(const skl_pet_model *model, const skl_pet_scanner *scanner)
{
    if (!model)
        return 0;
    uint64_t all = skl_pet_pair_count(scanner);
    double crossings = (double)all * fmax(model->size[0], model->size[1]);
    return model->devices.are_gpus && crossings <= CHEAP_CROSSINGS
               ? all
               : skl_pet_least_sample(scanner, &model->settings.grid);
}

/* ---- Setting up ------------------------------------------------------------------------- */

typedef struct {
    skl_pet_model *model;
    const skl_pet_progress *progress;
    scanner_tables scanner;
    uint64_t done, total; /* rays */
    batch rays;
    workspace work;
    skl_vector *noise;
} sensitivity_job;

static skl_status start_job(sensitivity_job *job, const skl_pet_scanner *scanner, uint64_t sample)
{
    skl_pet_model *model = job->model;
    const double *voxel = model->settings.grid.voxel;
    double longest_step = hypot(hypot(voxel[0], voxel[1]), voxel[2]);
    RETURN_IF_ERROR(scanner_upload(model->context, scanner, sample, &job->scanner));
    RETURN_IF_ERROR(normaliser_check_scanner(model->context, &model->normaliser, scanner));
    job->scanner.sampling.units_per_mm = ldexpf(1, STEP_BITS - 1 - ilogb(longest_step));
    sample = job->scanner.sampling.sample;
    if (sample == 0 || sample > UINT64_C(1) << MAX_SAMPLE_BITS)
        return FAIL(model->context, SKL_ERR_ARGUMENT,
                    "a sensitivity takes 1 to 2^%d crystal pairs, not %" PRIu64, MAX_SAMPLE_BITS,
                    sample);

    uint64_t share = divide_up(sample, model->devices.count);
    uint64_t limit = min_of(model->devices.tiled ? TILED_BATCH : LOOP_BATCH,
                            batch_capacity_limit(&model->devices));
    /* Events may hold most of the memory by now. */
    limit = min_of(limit, model_spare_memory(model) / 16 / (BATCH_BYTES + WORK_BYTES) + 1);
    RETURN_IF_ERROR(batch_create(model, even_batch_size(share, limit), &job->rays));
    return workspace_fit(model, &job->rays, &job->work);
}

/* ---- Back-projecting the pairs ---------------------------------------------------------- */

static skl_status add_batch(sensitivity_job *job, uint64_t first)
{
    skl_pet_model *model = job->model;
    image_geometry grid = model->grid;
    grid.weighting &= ~WEIGHTING_TOF;
    RETURN_IF_ERROR(kernel_map(
        &model->kernels, model->map_count ? RAY_OF_ATTENUATED_PAIR : RAY_OF_PAIR, job->work.slots,
        SKL_ARGS(skl_uint(first), BY_VALUE(job->scanner.sampling), skl_whole(job->scanner.crystals),
                 skl_whole(job->scanner.pairs), BY_VALUE(grid), skl_whole(model->maps),
                 skl_uint(model->map_count), skl_whole(model->mu)),
        job->rays.rays));
    RETURN_IF_ERROR(normalise_rays(&model->kernels, &model->normaliser, &job->scanner, first,
                                   job->work.slots, job->rays.rays));
    /* For the loops, pairs already come in a good order. */
    if (model->devices.tiled)
        RETURN_IF_ERROR(batch_sort(model, grid.weighting, false, &job->rays, NULL));
    RETURN_IF_ERROR(batch_find_boxes(model, &job->rays));
    RETURN_IF_ERROR(kernel_map(&model->kernels, MULTIPLIER_OF_RAY, job->rays.rays, NULL,
                               job->work.coefficients));
    return batch_back(model, grid.weighting, &job->rays, &job->work);
}

/* Back-projects the pairs with the first `count` numbers into an image. The last batch may reach
 * past them, where every draw is a miss. */
static skl_status project_pairs(sensitivity_job *job, uint64_t count, skl_vector *image)
{
    skl_pet_model *model = job->model;
    uint64_t stride = skl_vector_length(job->rays.rays);
    RETURN_IF_ERROR(model_start_sums(model, ADD_64, model->sums));
    for (uint64_t first = 0; first < count; first += stride) {
        RETURN_IF_ERROR(add_batch(job, first));
        job->done += min_of(stride, count - first);
        assert(job->done <= job->total);
        if (job->progress && job->progress->report) {
            RETURN_IF_ERROR(skl_wait(model->context));
            job->progress->report(job->progress->state, job->done, job->total);
        }
    }
    RETURN_IF_ERROR(skl_vector_distribute(model->sums, SKL_BLOCK));
    double unit = (double)job->scanner.sampling.candidates / (double)job->scanner.sampling.sample /
                  job->scanner.sampling.units_per_mm;
    unit *= normaliser_upper_bound(&model->normaliser);
    RETURN_IF_ERROR(
        kernel_map(&model->kernels, SUM64_TO_FLOAT, model->sums, SKL_ARGS(skl_real(unit)), image));
    return model->has_psf ? gaussian_apply(&model->kernels, &model->psf, image, image) : SKL_OK;
}

/* Estimates the error of sampling, by sampling a little more.
 *
 * The sample is one independent draw from each stratum, so a voxel's variance is the sum of the
 * strata's variances. The difference of two new draws from a stratum has a mean of 0, and twice
 * that stratum's variance. Such differences, from one stratum in every `step`, therefore make a
 * noise image whose square is on average 2 / step of the variance. */
static skl_status estimate_error(sensitivity_job *job, uint32_t step, skl_vector *sensitivity,
                                 double *error)
{
    assert(step > 0 && job->done == job->scanner.sampling.sample);
    summary found;
    job->scanner.sampling.redraw_step = step;
    RETURN_IF_ERROR(skl_pet_image_create(job->model, &job->noise));
    RETURN_IF_ERROR(project_pairs(job, job->total - job->done, job->noise));
    RETURN_IF_ERROR(kernel_summarize(&job->model->kernels, SUMMARY_OF_NOISE, sensitivity,
                                     SKL_ARGS(skl_each(job->noise)), &found));
    *error =
        found.noise.sum > 0 ? sqrt(step / 2.0 * found.noise.weighted_squares / found.noise.sum) : 1;
    return SKL_OK;
}

static skl_status run_job(sensitivity_job *job, skl_vector *sensitivity, double *error)
{
    /* The estimate adds a sixteenth to the work of a large sample. */
    enum { MIN_REDRAWS = 1 << 15, MAX_STEP = 32 };
    uint64_t sample = job->scanner.sampling.sample;
    uint32_t step = (uint32_t)min_of(divide_up(sample, MIN_REDRAWS), MAX_STEP);
    bool estimates = error && sample < job->scanner.sampling.candidates;
    job->total = sample + (estimates ? 2 * divide_up(sample, step) : 0);
    RETURN_IF_ERROR(project_pairs(job, sample, sensitivity));
    if (estimates)
        RETURN_IF_ERROR(estimate_error(job, step, sensitivity, error));
    return skl_wait(job->model->context);
}

skl_status skl_pet_sensitivity(skl_pet_model *model, const skl_pet_scanner *scanner,
                               uint64_t sample, const skl_pet_progress *progress,
                               skl_vector *sensitivity, double *error)
{
    RETURN_IF_ERROR(REQUIRED(NULL, model));
    RETURN_IF_ERROR(REQUIRED(model->context, scanner));
    RETURN_IF_ERROR(model_check_image(model, sensitivity, "skl_pet_sensitivity: the sensitivity"));

    sensitivity_job job = {.model = model, .progress = progress};
    double estimate = 0;
    skl_status status = start_job(&job, scanner, sample);
    if (status == SKL_OK)
        status = run_job(&job, sensitivity, error ? &estimate : NULL);
    if (status == SKL_OK && error)
        *error = estimate;
    batch_destroy(&job.rays);
    workspace_destroy(&job.work);
    discard(&job.noise);
    scanner_tables_destroy(&job.scanner);
    return status;
}
