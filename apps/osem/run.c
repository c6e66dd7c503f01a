#include "run.h"

#include "common/job.h"
#include "progress.h"
#include "resume.h"

#include <inttypes.h>
#include <stdlib.h>

/* In 1/cm. Resampling leaves values just below 0; tungsten has 2.6. */
static const float least_mu = -0.01F;
static const float greatest_mu = 10;

static bool read_mu_map(const char *path, volume *map)
{
    if (!volume_read(path, map))
        return false;
    for (uint64_t k = 0; k < voxel_count(map->size); k++) {
        float mu = map->values[k];
        if (mu < least_mu || mu > greatest_mu)
            return FAIL("%s: voxel %" PRIu64 " is %g, which is no attenuation in 1/cm (water has "
                        "0.096)",
                        path, k, (double)mu);
        map->values[k] = mu > 0 ? mu : 0;
    }
    return true;
}

static bool read_sensitivity(const char *path, const engine_grid *grid, float *values)
{
    if (!volume_read_on_grid(path, grid, values))
        return false;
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
    return state->image && state->sensitivity &&
           (!given->mu_map || read_mu_map(given->mu_map, &self->mu_map)) &&
           (!given->sensitivity ||
            read_sensitivity(given->sensitivity, &self->chosen.engine.grid, state->sensitivity));
}

static bool create_engine(run *self)
{
    return engine_create(self->context, &self->chosen.engine, &self->engine) ||
           FAIL("cannot set up the image for this --size and --voxel: %s", failure_message());
}

/* What costs little comes first, so that most mistakes show at once. */
static bool open_input(run *self)
{
    const settings *given = &self->given;
    if (!all_ok((job_rank() != 0 || settings_check_outputs(given)) &&
                scan_open(&self->data, given)))
        return false;
    self->wrong_command_line = !all_ok(plan_make(&self->chosen, given, &self->data));
    if (self->wrong_command_line || !create_engine(self) || !all_ok(read_images(self)))
        return false;

    double start = MPI_Wtime();
    if (!scan_divide(&self->data, given))
        return false;
    self->indexing_seconds = MPI_Wtime() - start;
    plan_choose_subsets(&self->chosen, given, self->data.index.used);
    plan_announce(&self->chosen, given, &self->data);
    return true;
}

static bool hand_over_mu_map(run *self)
{
    engine_mu_map map = {
        .values = self->mu_map.values,
        .sensitivity_only = self->data.file.has_attenuation,
    };
    memcpy(map.size, self->mu_map.size, sizeof map.size);
    memcpy(map.affine, self->mu_map.affine, sizeof map.affine);
    bool ok = !map.values || engine_set_mu_maps(self->engine, &map, 1);
    free(self->mu_map.values);
    self->mu_map.values = NULL;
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

static bool check_field_of_view(const checkpoint *state)
{
    for (uint64_t k = 0; k < state->voxels; k++)
        if (state->sensitivity[k] > 0)
            return true;
    return FAIL(
        "the sensitivity is 0 in every voxel; check --center, --fov-radius and the scanner");
}

static bool start_image(run *self, bool resumed)
{
    if (resumed)
        return engine_set_sensitivity(self->engine, self->state.sensitivity) &&
               engine_set_image(self->engine, self->state.image);
    return start_sensitivity(self) &&
           engine_get_sensitivity(self->engine, self->state.sensitivity) &&
           check_field_of_view(&self->state) && (!self->given.checkpoint || resume_keep(self));
}

bool run_prepare(run *self)
{
    if (!open_input(self))
        return false;
    bool resumed = false;
    double start = MPI_Wtime();
    bool ok = self->given.checkpoint
                  ? resume_load(self, &resumed)
                  : !self->given.computes_sensitivity || scan_verify(&self->data, NULL);
    self->indexing_seconds += MPI_Wtime() - start;
    self->resumed_steps = self->state.steps;

    engine_source source = scan_for_engine(&self->data);
    if (!ok || !hand_over_mu_map(self) || !start_image(self, resumed) ||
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
