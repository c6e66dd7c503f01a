/* The sensitivity: a back projection of the scanner's crystal pairs, or of a sample of them. */
#include "pet/batch.h"
#include "pet/scanner.h"

#include <inttypes.h>
#include <math.h>

/* The longest step of a line is at most 2^STEP_BITS counts, so 2^MAX_SAMPLE_BITS of them fit. */
enum { STEP_BITS = 22, MAX_SAMPLE_BITS = 40 };

/* The least sample sends a few times this many lines through a voxel in mid-scanner. */
enum { LINES_PER_VOXEL = 2000 };

/* Pairs times the grid's longer side across the axis. An H200 takes about 2 s for so many. */
#define CHEAP_CROSSINGS 5e11

/* Rays on each device at a time. */
enum { TILED_BATCH = 1 << 23, LOOP_BATCH = 1 << 16 };

/* ---- How many pairs to take ------------------------------------------------------------- */

uint64_t skl_pet_pair_count(const skl_pet_scanner *scanner)
{
    if (!scanner)
        return 0;
    uint64_t crystals = scanner->crystal_count;
    if (scanner->ring_size)
        return (uint64_t)scanner->detector_pair_count * scanner->ring_pair_count;
    return crystals ? crystals * (crystals - 1) / 2 : 0;
}

uint64_t skl_pet_least_sample(const skl_pet_scanner *scanner, const skl_pet_grid *grid)
{
    if (!scanner || !scanner->crystals || !grid)
        return 0;
    scanner_bounds box = scanner_find_bounds(scanner);
    double across = fmax(box.max[0] - box.min[0], box.max[1] - box.min[1]) /
                    fmin(grid->voxel[0], grid->voxel[1]);
    double along = (box.max[2] - box.min[2]) / grid->voxel[2];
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
    RETURN_IF_ERROR(normaliser_check_scanner(model, scanner));
    job->scanner.rule.counts_per_mm = ldexpf(1, STEP_BITS - 1 - ilogb(longest_step));
    sample = job->scanner.rule.sample;
    if (sample == 0 || sample > UINT64_C(1) << MAX_SAMPLE_BITS)
        return FAIL(model->context, SKL_ERR_ARGUMENT,
                    "a sensitivity takes 1 to 2^%d crystal pairs, not %" PRIu64, MAX_SAMPLE_BITS,
                    sample);

    uint64_t share = divide_up(sample, model->devices.count);
    uint64_t limit = min_of(model->devices.tiled ? TILED_BATCH : LOOP_BATCH,
                            batch_capacity_limit(&model->devices));
    /* Events may hold most of the memory by now. */
    limit = min_of(limit, model_spare_memory(model) / 16 / (BATCH_BYTES + WORK_BYTES) + 1);
    RETURN_IF_ERROR(batch_create(model, divide_up(share, divide_up(share, limit)), &job->rays));
    return workspace_fit(model, &job->rays, &job->work);
}

/* ---- Back-projecting the pairs ---------------------------------------------------------- */

static skl_status add_batch(sensitivity_job *job, uint64_t first)
{
    skl_pet_model *model = job->model;
    lattice grid = model->grid;
    grid.form &= ~FORM_TOF;
    RETURN_IF_ERROR(kernel_map(
        model, model->map_count ? RAY_OF_ATTENUATED_PAIR : RAY_OF_PAIR, job->work.slots,
        SKL_ARGS(skl_uint(first), BY_VALUE(job->scanner.rule), skl_whole(job->scanner.crystals),
                 skl_whole(job->scanner.pairs), BY_VALUE(grid), skl_whole(model->maps),
                 skl_uint(model->map_count), skl_whole(model->mu)),
        job->rays.rays));
    RETURN_IF_ERROR(normalise_rays(model, &job->scanner, first, job->work.slots, job->rays.rays));
    /* For the loops, pairs already come in a good order. */
    if (model->devices.tiled)
        RETURN_IF_ERROR(batch_sort(model, grid.form, false, &job->rays, NULL));
    RETURN_IF_ERROR(batch_find_windows(model, &job->rays));
    RETURN_IF_ERROR(kernel_map(model, TERM_OF_RAY, job->rays.rays, NULL, job->work.amounts));
    return batch_back(model, grid.form, &job->rays, &job->work);
}

/* Back-projects the rule's first `count` pairs into an image. */
static skl_status project_pairs(sensitivity_job *job, uint64_t count, skl_vector *image)
{
    skl_pet_model *model = job->model;
    uint64_t stride = skl_vector_length(job->rays.rays);
    RETURN_IF_ERROR(model_start_sums(model, ADD_COUNTS, model->sums));
    for (uint64_t first = 0; first < count; first += stride) {
        RETURN_IF_ERROR(add_batch(job, first));
        job->done += min_of(stride, count - first);
        if (job->progress && job->progress->report) {
            RETURN_IF_ERROR(skl_wait(model->context));
            job->progress->report(job->progress->state, job->done, job->total);
        }
    }
    RETURN_IF_ERROR(skl_vector_distribute(model->sums, SKL_BLOCK));
    double unit = (double)job->scanner.rule.candidates / (double)job->scanner.rule.sample /
                  job->scanner.rule.counts_per_mm;
    unit *= normaliser_ceiling(model);
    RETURN_IF_ERROR(
        kernel_map(model, COUNTS_TO_FLOAT, model->sums, SKL_ARGS(skl_real(unit)), image));
    return model->has_psf ? gaussian_apply(model, &model->psf, image, image) : SKL_OK;
}

/* The sample is one independent draw from each run of candidates, so a voxel's variance is the sum
 * of the runs' variances. The difference of two new draws from a run has twice that run's variance
 * and a mean of 0. Such differences, from one run in every `step`, therefore make an image whose
 * square is on average 2 / step of the variance. */
static skl_status estimate_error(sensitivity_job *job, uint32_t step, skl_vector *sensitivity,
                                 double *error)
{
    summary found;
    job->scanner.rule.retry_step = step;
    RETURN_IF_ERROR(skl_pet_image_create(job->model, &job->noise));
    RETURN_IF_ERROR(project_pairs(job, job->total - job->done, job->noise));
    RETURN_IF_ERROR(kernel_summarize(job->model, SUMMARY_OF_NOISE, sensitivity,
                                     SKL_ARGS(skl_each(job->noise)), &found));
    *error = found.sums[1] > 0 ? sqrt(step / 2.0 * found.sums[0] / found.sums[1]) : 1;
    return SKL_OK;
}

static skl_status run_job(sensitivity_job *job, skl_vector *sensitivity, double *error)
{
    /* The estimate adds a sixteenth to the work of a large sample. */
    enum { FEWEST_RETRIES = 1 << 15, LONGEST_STEP = 32 };
    uint64_t sample = job->scanner.rule.sample;
    uint32_t step = (uint32_t)min_of(divide_up(sample, FEWEST_RETRIES), LONGEST_STEP);
    bool estimates = error && sample < job->scanner.rule.candidates;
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
