#include "state.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The longest step of a LOR is at most 2^STEP_BITS counts, so 2^MAX_SAMPLE_BITS of them fit. */
enum { STEP_BITS = 22, MAX_SAMPLE_BITS = 40 };

/* The default sample sends a few times this many LORs through a voxel in mid-scanner. */
enum { LORS_PER_VOXEL = 2000 };

/* Lines on each device at a time. */
enum { TILED_BATCH = 1 << 21, LOOP_BATCH = 1 << 16 };

/* Crystals that are exactly at a limit count, however their floats were rounded. */
#define LIMIT_SLACK 1e-4

uint64_t engine_pair_count(const engine_scanner *scanner)
{
    uint64_t crystals = scanner->crystal_count;
    if (scanner->ring_size)
        return (uint64_t)scanner->detector_pair_count * scanner->ring_pair_count;
    return crystals ? crystals * (crystals - 1) / 2 : 0;
}

static double scanner_extent(const engine_scanner *scanner, int axis)
{
    double least = INFINITY, most = -INFINITY;
    for (uint32_t crystal = 0; crystal < scanner->crystal_count; crystal++) {
        least = fmin(least, scanner->crystals[crystal][axis]);
        most = fmax(most, scanner->crystals[crystal][axis]);
    }
    return most - least;
}

uint64_t engine_default_sample(const engine_scanner *scanner, const engine_grid *grid)
{
    double across = fmax(scanner_extent(scanner, 0), scanner_extent(scanner, 1)) /
                    fmin(grid->voxel[0], grid->voxel[1]);
    double along = scanner_extent(scanner, 2) / grid->voxel[2];
    double sample = fmax(LORS_PER_VOXEL * fmax(across, 1) * fmax(along, 1), 1 << 20);
    /* Saving less than half is not worth the noise. */
    uint64_t all = engine_pair_count(scanner);
    return 2 * sample < (double)all ? (uint64_t)sample : all;
}

/* ---- Masking, and starting the image ---------------------------------------------------- */

static bool make_view_mask(const engine *self, skl_vector **mask)
{
    const engine_grid *grid = &self->settings.grid;
    uint64_t count = (uint64_t)grid->size[0] * grid->size[1];
    uint8_t *in_view = allocate(count, 1, "the field of view");
    for (uint64_t i = 0; in_view && i < count; i++) {
        uint64_t x = i % grid->size[0], y = i / grid->size[0];
        in_view[i] = hypot(grid_position(grid, 0, (double)x), grid_position(grid, 1, (double)y)) <=
                     self->settings.fov_radius;
    }
    bool ok =
        all_ok(in_view != NULL) && make_table(self->devices.context, "uchar", count, in_view, mask);
    free(in_view);
    return ok;
}

static bool mask_sensitivity(engine *self)
{
    skl_vector *mask = NULL, *indices = NULL;
    skl_function *keep;
    bool ok = make_view_mask(self, &mask) &&
              devices_function(&self->devices, MASK_VOXEL, 0, &keep) &&
              skelter_ok(skl_index_view(self->devices.context, skl_vector_length(self->sensitivity),
                                        &indices)) &&
              skelter_ok(skl_zip(keep, self->sensitivity, indices,
                                 SKL_ARGS(skl_whole(mask), skl_int(self->grid.size[2])),
                                 self->sensitivity));
    discard(&indices);
    discard(&mask);
    return ok;
}

static bool finish_sensitivity(engine *self, double start)
{
    if (self->settings.fov_radius > 0)
        REQUIRE(mask_sensitivity(self));
    REQUIRE(devices_map(&self->devices, START_VOXEL, self->sensitivity, NULL, self->image));
    REQUIRE(engine_measure_image(self));
    self->seconds.sensitivity += MPI_Wtime() - start;
    return true;
}

bool engine_set_sensitivity(engine *self, const float *values)
{
    double start = MPI_Wtime();
    const float one = 1;
    REQUIRE(values ? image_write(&self->settings.grid, values, self->sensitivity)
                   : skelter_ok(skl_vector_fill(self->sensitivity, &one, sizeof one)));
    return finish_sensitivity(self, start);
}

bool engine_get_sensitivity(engine *self, float *values)
{
    return image_read(&self->settings.grid, self->sensitivity, values);
}

/* ---- Back-projecting a scanner's pairs -------------------------------------------------- */

typedef struct {
    pairing rule;
    skl_vector *crystals, *pairs;
    projector work;
    batch lines;
} survey;

static bool upload_crystals(skl_context *context, const engine_scanner *scanner, survey *job)
{
    float(*table)[4] = allocate(scanner->crystal_count, sizeof *table, "the crystals");
    for (uint32_t i = 0; table && i < scanner->crystal_count; i++) {
        const float *at = scanner->crystals[i];
        memcpy(table[i], at, sizeof *scanner->crystals);
        table[i][3] = scanner->azimuths ? (float)remainder(scanner->azimuths[i], 2 * M_PI)
                                        : atan2f(at[1], at[0]);
    }
    bool ok = all_ok(table != NULL) &&
              make_table(context, "float4", scanner->crystal_count, table, &job->crystals);
    free(table);
    return ok;
}

static bool upload_pairs(skl_context *context, const engine_scanner *scanner, survey *job)
{
    if (scanner->ring_size == 0)
        return make_table(context, "uint2", 1, NULL, &job->pairs);
    uint64_t detectors = scanner->detector_pair_count, rings = scanner->ring_pair_count;
    REQUIRE(make_table(context, "uint2", detectors + rings, NULL, &job->pairs));
    SKL(skl_vector_write(job->pairs, 0, detectors, scanner->detector_pairs));
    SKL(skl_vector_write(job->pairs, detectors, rings, scanner->ring_pairs));
    return true;
}

static bool start_survey(engine *self, const engine_scanner *scanner, uint64_t sample, survey *job)
{
    device_set *devices = &self->devices;
    const double *voxel = self->settings.grid.voxel;
    double longest_step = hypot(hypot(voxel[0], voxel[1]), voxel[2]);
    double rise = scanner->max_axial_difference;
    job->rule = (pairing){.candidates = engine_pair_count(scanner),
                          .sample = lesser(sample, engine_pair_count(scanner)),
                          .crystals = scanner->crystal_count,
                          .ring_size = scanner->ring_size,
                          .detector_pairs = scanner->detector_pair_count,
                          .max_rise = rise > 0 ? (float)(rise + LIMIT_SLACK) : FLT_MAX,
                          .min_angle = (float)(scanner->min_angle - LIMIT_SLACK),
                          .per_mm = ldexpf(1, STEP_BITS - 1 - ilogb(longest_step))};
    if (job->rule.sample == 0 || job->rule.sample > UINT64_C(1) << MAX_SAMPLE_BITS)
        return FAIL("a sensitivity takes 1 to 2^%d crystal pairs, not %" PRIu64, MAX_SAMPLE_BITS,
                    job->rule.sample);

    lattice grid = self->grid;
    grid.form &= ~FORM_TOF;
    uint64_t share = divide_up(job->rule.sample, (uint64_t)skl_device_count(devices->context));
    uint64_t most = lesser(devices->tiled ? TILED_BATCH : LOOP_BATCH,
                           engine_spare_memory(self) / (BATCH_BYTES + PROJECTOR_BYTES) + 1);
    return upload_crystals(devices->context, scanner, job) &&
           upload_pairs(devices->context, scanner, job) &&
           projector_create(devices, &grid, divide_up(share, divide_up(share, most)), &job->work) &&
           batch_create(&job->work, &job->lines);
}

static bool add_batch(engine *self, survey *job, uint64_t done)
{
    projector *work = &job->work;
    batch *lines = &job->lines;
    REQUIRE(projector_each_line(work, LINES_FROM_PAIRS,
                                SKL_ARGS(BY_VALUE(job->rule), skl_whole(job->crystals),
                                         skl_whole(job->pairs), skl_uint(done),
                                         BY_VALUE(work->grid), skl_whole(self->maps),
                                         skl_uint(self->map_count), skl_whole(self->mu),
                                         skl_own(lines->lines), skl_own_first(lines->lines))));
    /* For the loops, pairs already come in a good order. */
    if (self->devices.tiled)
        REQUIRE(projector_sort(work, lines));
    return projector_frame(work, lines) &&
           devices_map(&self->devices, TERM_OF_LINE, lines->lines, NULL, work->amounts) &&
           projector_back(work, lines, self->sums);
}

static bool run_survey(engine *self, survey *job, const engine_progress *progress)
{
    uint64_t sample = job->rule.sample, stride = skl_vector_length(job->lines.lines);
    REQUIRE(start_sums(&self->devices, ADD_COUNTS, self->sums));
    for (uint64_t done = 0; done < sample; done += stride) {
        REQUIRE(add_batch(self, job, done));
        SKL(skl_wait(self->devices.context));
        if (progress)
            progress->report(progress->state, lesser(done + stride, sample), sample);
    }
    SKL(skl_vector_distribute(self->sums, SKL_BLOCK));

    double unit = (double)job->rule.candidates / (double)sample / job->rule.per_mm;
    skl_vector *sharp = self->blurred_errors ? self->blurred_errors : self->sensitivity;
    REQUIRE(
        devices_map(&self->devices, COUNTS_TO_FLOAT, self->sums, SKL_ARGS(skl_real(unit)), sharp));
    return !self->blurred_errors ||
           gaussian_apply(&self->devices, &self->psf, sharp, self->sensitivity);
}

bool engine_compute_sensitivity(engine *self, const engine_scanner *scanner, uint64_t sample,
                                const engine_progress *progress)
{
    double start = MPI_Wtime();
    survey job = {0};
    bool ok = start_survey(self, scanner, sample, &job) && run_survey(self, &job, progress);
    batch_destroy(&job.lines);
    projector_destroy(&job.work);
    discard(&job.pairs);
    discard(&job.crystals);
    return ok && finish_sensitivity(self, start);
}
