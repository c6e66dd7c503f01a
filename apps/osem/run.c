#include "run.h"

#include "checks/sample.h"
#include "common/job.h"
#include "progress.h"
#include "resume.h"

#include <inttypes.h>
#include <stdlib.h>

static bool read_sensitivity(const char *path, const engine_grid *grid, float *values)
{
    uint64_t nan_count = 0;
    if (!volume_read_on_grid(path, grid, values, &nan_count))
        return false;
    if (nan_count > 0)
        warn("--sensitivity %s is NaN in %" PRIu64 " voxel%s; NaN counts as 0", path, nan_count,
             plural(nan_count));
    for (uint64_t k = 0; k < voxel_count(grid->size); k++)
        if (values[k] < 0)
            return FAIL("%s: a sensitivity of %g is negative", path, (double)values[k]);
    return true;
}

static bool read_images(run *self)
{
    const settings *given = &self->given;
    checkpoint *state = &self->state;
    state->voxels = voxel_count(self->chosen.engine.grid.size);
    state->image = allocate(state->voxels, sizeof(float), "the image");
    state->sensitivity = allocate(state->voxels, sizeof(float), "the sensitivity");
    return state->image && state->sensitivity && mu_maps_read(&given->mu_maps, &self->mu_maps) &&
           (!given->sensitivity ||
            read_sensitivity(given->sensitivity, &self->chosen.engine.grid, state->sensitivity));
}

static bool create_engine(run *self)
{
    return engine_create(self->context, &self->chosen.engine, &self->engine) ||
           FAIL("cannot set up the image for this --size and --voxel: %s", failure_message());
}

static check_input input_of_checks(const run *self)
{
    return (check_input){&self->given,
                         &self->chosen,
                         &self->data,
                         &self->mu_maps,
                         self->given.sensitivity ? self->state.sensitivity : NULL,
                         self->sample,
                         self->sample_count};
}

/* Local. */
static bool look_for_mistakes(run *self, bool scanner_is_sound)
{
    check_files(&self->given, &self->data);
    self->sample = allocate(SAMPLE_CAPACITY, sizeof *self->sample, "checking the events");
    if (!self->sample)
        return false;
    self->sample_count = sample_events(&self->data.events, self->sample);
    check_input seen = input_of_checks(self);
    return !scanner_is_sound || check_events(&seen);
}

/* What costs little comes first, so that most mistakes show at once. */
static bool open_input(run *self)
{
    const settings *given = &self->given;
    if (!all_ok((job_rank() != 0 || settings_check_outputs(given)) &&
                scan_open(&self->data, given)))
        return false;
    bool scanner_is_sound = job_rank() != 0 || check_scanner(given, &self->data.machine);
    self->wrong_command_line = !all_ok(plan_make(&self->chosen, given, &self->data));
    if (self->wrong_command_line || !create_engine(self) || !all_ok(read_images(self)))
        return false;

    double start = MPI_Wtime();
    if (!scan_divide(&self->data, given))
        return false;
    self->indexing_seconds = MPI_Wtime() - start;
    plan_choose_subsets(&self->chosen, given, self->data.index.used);
    plan_announce(&self->chosen, given, &self->data);

    start = MPI_Wtime();
    bool ok = all_ok(job_rank() != 0 || look_for_mistakes(self, scanner_is_sound));
    self->checking_seconds = MPI_Wtime() - start;
    return ok;
}

static bool hand_over_mu_maps(run *self)
{
    bool ok = mu_maps_hand_over(&self->mu_maps, self->data.file.has_attenuation, self->engine);
    mu_maps_free(&self->mu_maps);
    return ok;
}

static void show_progress(void *bar, uint64_t done, uint64_t total)
{
    progress_update(bar, done, total);
}

static bool start_sensitivity(run *self)
{
    if (!self->given.computes_sensitivity)
        return engine_set_sensitivity(self->engine,
                                      self->given.sensitivity ? self->state.sensitivity : NULL);
    engine_scanner pairs = scanner_for_engine(&self->data.machine);
    progress bar = progress_start("sensitivity", 0);
    return engine_compute_sensitivity(self->engine, &pairs, self->chosen.sampled_pairs,
                                      &(engine_progress){show_progress, &bar});
}

/* The level of a uniform image that expects as many events as there are. Every rank adds the same
 * values in the same order, so all get the same. */
static bool find_matched_level(const run *self, double *level)
{
    double sum = 0;
    for (uint64_t k = 0; k < self->state.voxels; k++)
        sum += self->state.sensitivity[k];
    if (sum == 0)
        return FAIL(
            "the sensitivity is 0 in every voxel; check --center, --fov-radius and the scanner");
    *level = (double)self->data.index.used / sum;
    return true;
}

static bool set_uniform_image(run *self, double level)
{
    checkpoint *state = &self->state;
    if (!(level >= 1e-28 && level <= 1e28))
        return FAIL("--initial matched would start at %g, and an image holds 1e-28 to 1e28; scale "
                    "the sensitivity and the factors",
                    level);
    for (uint64_t k = 0; k < state->voxels; k++)
        state->image[k] = state->sensitivity[k] > 0 ? (float)level : 0;
    return engine_set_image(self->engine, state->image);
}

static bool start_image(run *self, resumption found)
{
    checkpoint *state = &self->state;
    double level = 0;
    bool ok = found.has_sensitivity ? engine_set_sensitivity(self->engine, state->sensitivity)
                                    : start_sensitivity(self) &&
                                          engine_get_sensitivity(self->engine, state->sensitivity);
    if (!ok || !find_matched_level(self, &level))
        return false;
    check_input seen = input_of_checks(self);
    if (self->given.initial == INITIAL_ONE)
        check_initial_image(&seen, level);
    ok = found.has_image ? engine_set_image(self->engine, state->image)
                         : self->given.initial == INITIAL_ONE || set_uniform_image(self, level);
    return ok && (found.has_sensitivity || !self->given.checkpoint || resume_keep(self));
}

bool run_prepare(run *self)
{
    if (!open_input(self))
        return false;
    resumption resumed = {0};
    double start = MPI_Wtime();
    bool ok = self->given.checkpoint
                  ? resume_load(self, &resumed)
                  : !self->given.computes_sensitivity || scan_verify(&self->data, NULL);
    self->indexing_seconds += MPI_Wtime() - start;
    self->resumed_steps = self->state.steps;

    engine_source source = scan_for_engine(&self->data);
    if (!ok || !hand_over_mu_maps(self) || !start_image(self, resumed) ||
        !engine_set_events(self->engine, &source, self->chosen.subsets))
        return false;
    if (engine_is_streaming(self->engine))
        say("the events do not fit on the devices, so each update reads them from the file");
    return true;
}

bool run_iterate(run *self)
{
    checkpoint *state = &self->state;
    progress bar = progress_start("reconstructing", state->steps);
    while (state->steps < self->chosen.steps) {
        if (!engine_step(self->engine, (uint32_t)(state->steps % self->chosen.subsets)))
            return false;
        state->steps++;
        progress_update(&bar, state->steps, self->chosen.steps);
        if (self->given.checkpoint && state->steps < self->chosen.steps && !resume_keep(self))
            return false;
    }
    return true;
}
