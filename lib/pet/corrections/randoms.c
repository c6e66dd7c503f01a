/* Estimates randoms from delayed events, with far less noise than the delayed events themselves
 * have.
 *
 * Two crystals meet by chance in proportion to their rates of single photons. So the delayed events
 * on the pair of crystals a and b are Poisson, with a mean of x_a x_b. A crystal's partners are
 * those that it can pair with. Its fan sum F_a counts the delayed events with a at either end, and
 * T_a is the sum of x over its partners. The likelihood is at its maximum where x_a T_a = F_a for
 * every a.
 *
 * The fit iterates towards that. Setting x_a to F_a / T_a would overshoot, as T depends on x too:
 * the scale of x would swing back and forth. So each step takes the geometric mean of the two. The
 * fan sums are integers, and every other sum has a fixed order, so no bit depends on the
 * devices. */
#include "pet/corrections/randoms.h"

#include "pet/model.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum { FIT_STEPS = 30 };

struct skl_pet_randoms {
    skl_pet_model *model;
    scanner_tables scanner;
    skl_vector *rows;                        /* an index view */
    skl_vector *detector_links, *ring_links; /* for a scanner of rings: see ring_sums.cl */
    skl_vector *fans;                        /* F */
    skl_vector *singles, *partners;          /* x and T */
    uint64_t counted;
    bool is_fitted;
};

/* ---- Which crystals are partners -------------------------------------------------------- */

static bool rings_may_pair(const skl_pet_scanner *scanner, const pair_sampling *sampling,
                           const uint32_t pair[2])
{
    float first = scanner->crystals[(size_t)pair[0] * scanner->ring_size][2];
    float second = scanner->crystals[(size_t)pair[1] * scanner->ring_size][2];
    return fabsf(first - second) <= sampling->max_axial_difference;
}

static bool detectors_may_pair(const skl_pet_scanner *scanner, const pair_sampling *sampling,
                               const uint32_t pair[2])
{
    double turn = scanner_azimuth(scanner, pair[0]) - scanner_azimuth(scanner, pair[1]);
    return fabs(remainder(turn, 2 * M_PI)) >= sampling->min_angle;
}

/* The matrix of ring_sums.cl, for the rings or for the detectors of a ring. */
static skl_status make_links(skl_pet_randoms *self, const skl_pet_scanner *scanner, bool of_rings)
{
    skl_context *context = self->model->context;
    const uint32_t(*pairs)[2] = of_rings ? scanner->ring_pairs : scanner->detector_pairs;
    uint32_t pair_count = of_rings ? scanner->ring_pair_count : scanner->detector_pair_count;
    uint64_t count = of_rings ? scanner->crystal_count / scanner->ring_size : scanner->ring_size;
    float(*links)[2];
    RETURN_IF_ERROR(ALLOCATE(context, links, count * count));
    for (uint32_t k = 0; k < pair_count; k++)
        if (of_rings ? rings_may_pair(scanner, &self->scanner.sampling, pairs[k])
                     : detectors_may_pair(scanner, &self->scanner.sampling, pairs[k])) {
            links[pairs[k][0] * count + pairs[k][1]][0]++;
            links[pairs[k][1] * count + pairs[k][0]][1]++;
        }
    skl_status status = make_table(context, "float2", count * count, links,
                                   of_rings ? &self->ring_links : &self->detector_links);
    free(links);
    return status;
}

/* This and sum_by_all_pairs leave T in `partners`. This takes rings + ring_size terms for each
 * crystal, and that one a term for every other crystal. */
static skl_status sum_by_rings(skl_pet_randoms *self)
{
    const pair_sampling *sampling = &self->scanner.sampling;
    assert(sampling->ring_size > 0 && sampling->crystals % sampling->ring_size == 0);
    skl_vector *around = NULL;
    RETURN_IF_ERROR(skl_vector_distribute(self->singles, SKL_COPY));
    RETURN_IF_ERROR(make_table(self->model->context, "float2", sampling->crystals, NULL, &around));
    skl_status status =
        kernel_map(&self->model->kernels, SUM_RING_PARTNERS, self->rows,
                   SKL_ARGS(skl_whole(self->singles), skl_whole(self->detector_links),
                            skl_uint(sampling->ring_size), skl_uint(1)),
                   around);
    if (status == SKL_OK)
        status = kernel_map(&self->model->kernels, SUM_RING_PARTNERS, self->rows,
                            SKL_ARGS(skl_whole(around), skl_whole(self->ring_links),
                                     skl_uint(sampling->crystals / sampling->ring_size),
                                     skl_uint(sampling->ring_size)),
                            self->partners);
    discard(&around);
    return status;
}

static skl_status sum_by_all_pairs(skl_pet_randoms *self)
{
    skl_pet_model *model = self->model;
    skl_function *partner, *add;
    skl_vector *crystals;
    RETURN_IF_ERROR(kernel_get(&model->kernels, PARTNER_SINGLES, 0, &partner));
    RETURN_IF_ERROR(kernel_get(&model->kernels, ADD_FLOAT2, 0, &add));
    RETURN_IF_ERROR(
        skl_vector_create(model->context, "float8", self->scanner.sampling.crystals, &crystals));
    skl_status status = kernel_zip(&model->kernels, JOIN_CRYSTAL, self->singles, self->rows,
                                   SKL_ARGS(skl_whole(self->scanner.crystals)), crystals);
    if (status == SKL_OK)
        status = skl_all_pairs(partner, add, crystals, crystals,
                               SKL_ARGS(BY_VALUE(self->scanner.sampling)), self->partners);
    discard(&crystals);
    return status;
}

/* ---- The calls -------------------------------------------------------------------------- */

static skl_status set_up(skl_pet_randoms *self, const skl_pet_scanner *scanner)
{
    skl_context *context = self->model->context;
    uint64_t crystals = scanner->crystal_count;
    RETURN_IF_ERROR(scanner_upload(context, scanner, 0, &self->scanner));
    if (scanner->ring_size && (crystals == 0 || crystals % scanner->ring_size != 0))
        return FAIL(context, SKL_ERR_ARGUMENT,
                    "skl_pet_randoms_create: %u crystals are not whole rings of %u",
                    (unsigned)crystals, (unsigned)scanner->ring_size);
    if (scanner->ring_size) {
        RETURN_IF_ERROR(make_links(self, scanner, false));
        RETURN_IF_ERROR(make_links(self, scanner, true));
    }
    RETURN_IF_ERROR(skl_index_view(context, crystals, &self->rows));
    RETURN_IF_ERROR(skl_vector_create(context, "ulong", crystals, &self->fans));
    RETURN_IF_ERROR(skl_vector_create(context, "float2", crystals, &self->singles));
    return skl_vector_create(context, "float2", crystals, &self->partners);
}

skl_status skl_pet_randoms_create(skl_pet_model *model, const skl_pet_scanner *scanner,
                                  skl_pet_randoms **randoms)
{
    RETURN_IF_ERROR(REQUIRED(NULL, model));
    RETURN_IF_ERROR(REQUIRED(model->context, scanner));
    RETURN_IF_ERROR(REQUIRED(model->context, randoms));
    skl_pet_randoms *created;
    RETURN_IF_ERROR(ALLOCATE(model->context, created, 1));
    created->model = model_retain(model);
    skl_status status = set_up(created, scanner);
    if (status == SKL_OK)
        *randoms = created;
    else
        (void)skl_pet_randoms_destroy(created);
    return status;
}

skl_status skl_pet_randoms_destroy(skl_pet_randoms *randoms)
{
    if (!randoms)
        return SKL_OK;
    scanner_tables_destroy(&randoms->scanner);
    skl_vector **vectors[] = {&randoms->rows, &randoms->detector_links, &randoms->ring_links,
                              &randoms->fans, &randoms->singles,        &randoms->partners};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        discard(vectors[k]);
    (void)skl_pet_model_destroy(randoms->model);
    free(randoms);
    return SKL_OK;
}

skl_status skl_pet_randoms_count(skl_pet_randoms *randoms, skl_vector *pairs)
{
    RETURN_IF_ERROR(REQUIRED(NULL, randoms));
    skl_pet_model *model = randoms->model;
    RETURN_IF_ERROR(
        check_type(model->context, pairs, "uint2", "skl_pet_randoms_count: the vector of pairs"));
    if (skl_vector_distribution(randoms->fans) != SKL_REDUCE) {
        skl_function *add;
        RETURN_IF_ERROR(kernel_get(&model->kernels, ADD_64, 0, &add));
        RETURN_IF_ERROR(skl_vector_accumulate(randoms->fans, add));
    }
    randoms->counted += skl_vector_length(pairs);
    return kernel_map(
        &model->kernels, COUNT_DELAYED, pairs,
        SKL_ARGS(skl_uint(randoms->scanner.sampling.crystals), skl_whole(randoms->fans)), NULL);
}

double randoms_mean_per_pair(const skl_pet_randoms *randoms)
{
    return (double)randoms->counted / (double)max_of(randoms->scanner.sampling.candidates, 1);
}

/* x starts at 1 everywhere. The first step makes it 0 for a crystal without delayed events. */
skl_status skl_pet_randoms_fit(skl_pet_randoms *randoms, float *singles)
{
    RETURN_IF_ERROR(REQUIRED(NULL, randoms));
    skl_pet_model *model = randoms->model;
    const float ones[2] = {1, 1};
    randoms->is_fitted = false;
    RETURN_IF_ERROR(skl_vector_distribute(randoms->fans, SKL_BLOCK));
    RETURN_IF_ERROR(skl_vector_fill(randoms->singles, ones, sizeof ones));
    for (int step = 0; step < FIT_STEPS; step++) {
        RETURN_IF_ERROR(randoms->ring_links ? sum_by_rings(randoms) : sum_by_all_pairs(randoms));
        RETURN_IF_ERROR(skl_vector_distribute(randoms->singles, SKL_BLOCK));
        RETURN_IF_ERROR(kernel_zip(&model->kernels, NEXT_SINGLES, randoms->singles,
                                   randoms->partners, SKL_ARGS(skl_each(randoms->fans)),
                                   randoms->singles));
    }
    RETURN_IF_ERROR(skl_vector_distribute(randoms->singles, SKL_COPY));

    float(*fitted)[2];
    uint32_t crystals = randoms->scanner.sampling.crystals;
    RETURN_IF_ERROR(ALLOCATE(model->context, fitted, crystals));
    skl_status status = skl_vector_read(randoms->singles, 0, crystals, fitted);
    for (uint32_t row = 0; singles && status == SKL_OK && row < crystals; row++)
        singles[row] = fitted[row][0];
    free(fitted);
    randoms->is_fitted = status == SKL_OK;
    return status;
}

skl_status skl_pet_randoms_add(skl_pet_randoms *randoms, double share, skl_vector *pairs,
                               skl_vector *events)
{
    RETURN_IF_ERROR(REQUIRED(NULL, randoms));
    skl_pet_model *model = randoms->model;
    RETURN_IF_ERROR(check_events_and_pairs(model->context, __func__, pairs, events));
    if (!randoms->is_fitted)
        return FAIL(model->context, SKL_ERR_STATE,
                    "skl_pet_randoms_add: skl_pet_randoms_fit must succeed first");
    if (!(share >= 0 && isfinite(share)))
        return FAIL(model->context, SKL_ERR_ARGUMENT,
                    "skl_pet_randoms_add: the share is %g, and must be 0 or more", share);
    return kernel_zip(&model->kernels, ADD_RANDOMS, events, pairs,
                      SKL_ARGS(skl_real(share), skl_uint(randoms->scanner.sampling.crystals),
                               skl_whole(randoms->singles)),
                      events);
}
