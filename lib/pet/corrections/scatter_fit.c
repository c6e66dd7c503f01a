/* Fits the scatter of one frame, from an even sample of its prompts. Each round
 *
 *     1. reconstructs the activity coarsely, with the scatter of the round before;
 *     2. simulates its single scatter;
 *     3. scales that to the tails: the lines that miss the object, where a prompt can only be
 *        scattered or random.
 *
 * The scale makes up for multiple scatter, and for activity outside the scanner. It varies along
 * the z axis, linearly between knots, and is fitted by expectation maximisation. A line with
 * scatter s and randoms r gets the weight s / (s + r), the chance that a prompt on it is scattered.
 * Each step multiplies a knot's scale by the weighted sum of the measured prompts, over that of the
 * predicted ones, until the two agree. A line is predicted to have s + r prompts, so the weighted
 * prediction is just the sum of s. Randoms are therefore needed only on the measured prompts'
 * lines, and may come from any source.
 *
 * If r is noisy, prompts on lines where it came out low pass for scatter. So when the randoms of
 * all pairs are known, the weights use the mean r instead, and the prediction then includes the
 * randoms. */
#include "pet/corrections/scatter.h"

#include "pet/corrections/randoms.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

enum {
    SAMPLED_PROMPTS = 1 << 21,
    RECONSTRUCTED_PROMPTS = 1 << 18,
    PROMPTS_PER_SUBSET = 1 << 15,
    ROUNDS = 4,
    UPDATES_PER_ROUND = 8,
    MAX_SUBSETS = 4,
    FIT_STEPS_PER_ROUND = 25
};

/* Priors, in prompts. They hold a knot that has few measured prompts near the mean scale, and the
 * mean scale near 1. */
static const double knot_prior = 100, mean_prior = 10;
static const double min_scale = 0.1, max_scale = 10;

/* ---- The sample ------------------------------------------------------------------------- */

/* A new vector of every stride-th event, counting from `first`, but for those with a factor of 0.
 */
static skl_status thin_out(skl_pet_model *model, skl_vector *events, uint64_t first,
                           uint64_t stride, skl_vector **kept)
{
    skl_function *thin;
    skl_vector *indices, *marked = NULL;
    RETURN_IF_ERROR(kernel_get(&model->kernels, THIN_EVENT, 0, &thin));
    RETURN_IF_ERROR(skl_index_view_like(events, &indices));
    skl_status status =
        skl_zip_view(thin, events, indices, SKL_ARGS(skl_uint(first), skl_uint(stride)), &marked);
    if (status == SKL_OK)
        status = kernel_filter(&model->kernels, IS_RECORDED, marked, NULL, kept);
    discard(&marked);
    discard(&indices);
    return status;
}

skl_status skl_pet_scatter_start(skl_pet_scatter *scatter, uint64_t prompts)
{
    RETURN_IF_ERROR(REQUIRED(NULL, scatter));
    discard(&scatter->sample);
    scatter->is_fitted = false;
    scatter->prompts = prompts;
    scatter->seen = scatter->sampled = 0;
    scatter->stride = max_of(divide_up(prompts, SAMPLED_PROMPTS), 1);
    return skl_vector_create(scatter->coarse->context, "skl_pet_event",
                             divide_up(prompts, scatter->stride), &scatter->sample);
}

skl_status skl_pet_scatter_sample(skl_pet_scatter *scatter, skl_vector *events)
{
    RETURN_IF_ERROR(REQUIRED(NULL, scatter));
    skl_pet_model *model = scatter->coarse;
    RETURN_IF_ERROR(
        check_type(model->context, events, "skl_pet_event", "skl_pet_scatter_sample: the chunk"));
    uint64_t count = skl_vector_length(events);
    if (!scatter->sample || count > scatter->prompts - scatter->seen)
        return FAIL(
            model->context, SKL_ERR_STATE,
            "skl_pet_scatter_sample: skl_pet_scatter_start must announce all prompts first");
    skl_vector *kept = NULL;
    RETURN_IF_ERROR(thin_out(model, events, scatter->seen, scatter->stride, &kept));
    uint64_t kept_count = skl_vector_length(kept);
    skl_status status =
        skl_vector_copy_range(kept, 0, kept_count, scatter->sample, scatter->sampled);
    discard(&kept);
    RETURN_IF_ERROR(status);
    scatter->seen += count;
    scatter->sampled += kept_count;
    return SKL_OK;
}

/* ---- One round -------------------------------------------------------------------------- */

/* The state of one frame's fit. The activity is reconstructed from every thinning-th event of the
 * sample, so the table, and the table times `scales`, predict those events. A prediction for the
 * sample is `thinning` times as large, and one for the frame `stride` times as large again. */
typedef struct {
    skl_pet_scatter *of;
    uint64_t thinning;
    double scales[MAX_KNOTS];
    double tail_events;  /* in the sample */
    double mean_randoms; /* of a pair, in the sample; 0 unless those of all pairs are known */

    skl_vector *thinned, *corrected; /* the reconstructed events, without and with scatter */
    skl_vector *tail_prompts, *tail_pairs, *activity;
    skl_vector *prompt_terms, *pair_terms; /* as TERMS_OF_LINE gives them */
} fit;

static void scales_times(const fit *job, double factor, float scaled[MAX_KNOTS])
{
    for (int knot = 0; knot < MAX_KNOTS; knot++)
        scaled[knot] = (float)(job->scales[knot] * factor);
}

static skl_status add_scatter(const skl_pet_scatter *self, const float scales[MAX_KNOTS],
                              skl_vector *events, skl_vector *out)
{
    return kernel_map(&self->coarse->kernels, ADD_SCATTER, events,
                      SKL_ARGS(BY_VALUE(self->cylinder), skl_whole(self->table),
                               skl_value(scales, sizeof(float[MAX_KNOTS]))),
                      out);
}

static skl_status update_activity(fit *job, skl_pet_osem *osem, bool is_first)
{
    const skl_pet_scatter *self = job->of;
    uint64_t count = skl_vector_length(job->corrected);
    uint32_t subsets = count >= (uint64_t)MAX_SUBSETS * PROMPTS_PER_SUBSET ? MAX_SUBSETS : 1;
    RETURN_IF_ERROR(skl_pet_osem_add_events(osem, job->corrected));
    RETURN_IF_ERROR(skl_pet_osem_make_subsets(osem, subsets));
    if (is_first) {
        summary found;
        RETURN_IF_ERROR(kernel_summarize(&self->coarse->kernels, SUMMARY_OF_IMAGE,
                                         self->sensitivity, NULL, &found));
        double level = fmin(fmax((double)count / found.image.sum, MIN_VOXEL), MAX_VOXEL);
        RETURN_IF_ERROR(skl_pet_osem_start(osem, self->sensitivity, level, job->activity));
    }
    for (uint32_t update = 0; update < UPDATES_PER_ROUND; update++)
        RETURN_IF_ERROR(
            skl_pet_osem_update(osem, update % subsets, self->sensitivity, job->activity));
    return SKL_OK;
}

static skl_status reconstruct(fit *job, bool is_first)
{
    float scales[MAX_KNOTS];
    skl_pet_osem *osem;
    scales_times(job, is_first ? 0 : 1, scales);
    RETURN_IF_ERROR(add_scatter(job->of, scales, job->thinned, job->corrected));
    RETURN_IF_ERROR(skl_pet_osem_create(job->of->coarse, NULL, &osem));
    skl_status status = update_activity(job, osem, is_first);
    (void)skl_pet_osem_destroy(osem);
    return status;
}

static skl_status find_terms(const skl_pet_scatter *self, skl_vector *lines, skl_vector **terms)
{
    discard(terms);
    RETURN_IF_ERROR(skl_vector_create_like(lines, "float4", terms));
    return kernel_map(&self->coarse->kernels, TERMS_OF_LINE, lines,
                      SKL_ARGS(BY_VALUE(self->cylinder), skl_whole(self->table)), *terms);
}

/* For each knot, the weighted sum of the measured prompts, or of those that the pairs predict. */
static skl_status sum_terms(const fit *job, bool are_prompts, double sums[MAX_KNOTS])
{
    skl_pet_model *model = job->of->coarse;
    float scales[MAX_KNOTS], found[MAX_KNOTS];
    skl_function *add;
    skl_vector *weighted;
    scales_times(job, (double)job->thinning, scales);
    RETURN_IF_ERROR(kernel_get(&model->kernels, ADD_FLOAT8, 0, &add));
    RETURN_IF_ERROR(kernel_view(
        &model->kernels, WEIGHTED_COUNTS, are_prompts ? job->prompt_terms : job->pair_terms,
        SKL_ARGS(BY_VALUE(scales), skl_real(job->mean_randoms), skl_int(are_prompts)), &weighted));
    skl_status status = skl_reduce(add, weighted, NULL, sizeof found, found);
    discard(&weighted);
    for (int knot = 0; status == SKL_OK && knot < MAX_KNOTS; knot++)
        sums[knot] = found[knot] * (are_prompts ? 1 : job->of->pair_weight);
    return status;
}

static double total(const double values[MAX_KNOTS])
{
    double sum = 0;
    for (int knot = 0; knot < MAX_KNOTS; knot++)
        sum += values[knot];
    return sum;
}

static skl_status fit_scales(fit *job)
{
    RETURN_IF_ERROR(find_terms(job->of, job->tail_pairs, &job->pair_terms));
    RETURN_IF_ERROR(find_terms(job->of, job->tail_prompts, &job->prompt_terms));
    for (int step = 0; step < FIT_STEPS_PER_ROUND; step++) {
        double found[MAX_KNOTS], per_scale[MAX_KNOTS];
        RETURN_IF_ERROR(sum_terms(job, true, found));
        RETURN_IF_ERROR(sum_terms(job, false, per_scale));
        for (int knot = 0; knot < MAX_KNOTS; knot++)
            per_scale[knot] /= job->scales[knot];
        job->tail_events = total(found);
        double mean = (total(found) + mean_prior) / (total(per_scale) + mean_prior);
        for (int knot = 0; knot < MAX_KNOTS; knot++) {
            double scale = (found[knot] + knot_prior) / (per_scale[knot] + knot_prior / mean);
            job->scales[knot] = fmin(fmax(scale, min_scale), max_scale);
            assert(job->scales[knot] > 0); /* the next step divides by it */
        }
    }
    return SKL_OK;
}

/* ---- The fit ---------------------------------------------------------------------------- */

static skl_status pick_tails(const skl_pet_scatter *self, skl_vector *events, skl_vector **tails)
{
    RETURN_IF_ERROR(
        kernel_filter(&self->coarse->kernels, IS_IN_TAIL, events,
                      SKL_ARGS(BY_VALUE(self->object_grid), skl_whole(self->object_mask)), tails));
    return skl_vector_balance(*tails);
}

static skl_status add_randoms(fit *job, skl_pet_randoms *randoms, double share, skl_vector *pairs)
{
    const skl_pet_scatter *self = job->of;
    share /= (double)self->stride;
    RETURN_IF_ERROR(skl_pet_randoms_add(randoms, share, self->rows, pairs));
    job->mean_randoms = share * randoms_mean_per_pair(randoms);
    return SKL_OK;
}

static skl_status find_tails(fit *job, skl_pet_randoms *randoms, double share)
{
    const skl_pet_scatter *self = job->of;
    skl_vector *pairs;
    RETURN_IF_ERROR(pick_tails(self, self->sample, &job->tail_prompts));
    RETURN_IF_ERROR(skl_vector_create_like(self->pairs, "skl_pet_event", &pairs));
    skl_status status = skl_vector_copy(self->pairs, pairs);
    if (status == SKL_OK && randoms)
        status = add_randoms(job, randoms, share, pairs);
    if (status == SKL_OK)
        status = pick_tails(self, pairs, &job->tail_pairs);
    discard(&pairs);
    return status;
}

static skl_status sum_up(fit *job, skl_pet_scatter_outcome *outcome)
{
    double fitted[MAX_KNOTS], single = 0;
    job->mean_randoms = 0;
    RETURN_IF_ERROR(find_terms(job->of, job->of->pairs, &job->pair_terms));
    RETURN_IF_ERROR(sum_terms(job, false, fitted));
    for (int knot = 0; knot < MAX_KNOTS; knot++)
        single += fitted[knot] / job->scales[knot];
    *outcome = (skl_pet_scatter_outcome){.events = total(fitted) * (double)job->of->stride,
                                         .scale = single > 0 ? total(fitted) / single : 1,
                                         .tail_events = job->tail_events};
    return SKL_OK;
}

static skl_status run_fit(fit *job, skl_pet_scatter_outcome *outcome)
{
    skl_pet_scatter *self = job->of;
    const uint32_t detectors = (uint32_t)(self->cylinder.rings * self->cylinder.around);
    RETURN_IF_ERROR(skl_vector_fill(self->table, &(float){0}, sizeof(float)));
    if (self->sampled == 0)
        return SKL_OK;
    RETURN_IF_ERROR(thin_out(self->coarse, self->sample, 0, job->thinning, &job->thinned));
    RETURN_IF_ERROR(skl_vector_create_like(job->thinned, "skl_pet_event", &job->corrected));
    RETURN_IF_ERROR(skl_pet_image_create(self->coarse, &job->activity));
    for (int round = 0; round < ROUNDS; round++) {
        RETURN_IF_ERROR(reconstruct(job, round == 0));
        RETURN_IF_ERROR(skl_pet_single_scatter(self->coarse, &self->energy,
                                               (const float(*)[3])self->detectors, detectors,
                                               self->mu, job->activity, self->table));
        RETURN_IF_ERROR(fit_scales(job));
    }
    return sum_up(job, outcome);
}

skl_status skl_pet_scatter_fit(skl_pet_scatter *scatter, skl_pet_randoms *randoms, double share,
                               skl_pet_scatter_outcome *outcome)
{
    RETURN_IF_ERROR(REQUIRED(NULL, scatter));
    if (!scatter->sample || scatter->seen != scatter->prompts)
        return FAIL(scatter->coarse->context, SKL_ERR_STATE,
                    "skl_pet_scatter_fit: it needs skl_pet_scatter_start and then all prompts, but "
                    "has seen %" PRIu64 " of %" PRIu64,
                    scatter->seen, scatter->prompts);
    fit job = {.of = scatter,
               .thinning = max_of(divide_up(scatter->sampled, RECONSTRUCTED_PROMPTS), 1)};
    for (int knot = 0; knot < MAX_KNOTS; knot++)
        job.scales[knot] = 1;
    skl_pet_scatter_outcome found = {.scale = 1};
    skl_status status = find_tails(&job, randoms, share);
    if (status == SKL_OK)
        status = run_fit(&job, &found);
    skl_vector **vectors[] = {&job.thinned,  &job.corrected,    &job.tail_prompts, &job.tail_pairs,
                              &job.activity, &job.prompt_terms, &job.pair_terms};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        discard(vectors[k]);

    scales_times(&job, (double)(job.thinning * scatter->stride), scatter->scales);
    scatter->is_fitted = status == SKL_OK;
    if (status == SKL_OK && outcome)
        *outcome = found;
    return status;
}

skl_status skl_pet_scatter_add(skl_pet_scatter *scatter, skl_vector *events)
{
    RETURN_IF_ERROR(REQUIRED(NULL, scatter));
    skl_context *context = scatter->coarse->context;
    RETURN_IF_ERROR(check_type(context, events, "skl_pet_event", "skl_pet_scatter_add: the chunk"));
    if (!scatter->is_fitted)
        return FAIL(context, SKL_ERR_STATE,
                    "skl_pet_scatter_add: skl_pet_scatter_fit must succeed first");
    return add_scatter(scatter, scatter->scales, events, events);
}
