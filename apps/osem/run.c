#include "run.h"

#include "common/job.h"
#include "grid_image.h"
#include "progress.h"
#include "resume.h"

#include <stdlib.h>

static bool read_images(run *self)
{
    const settings *given = &self->given;
    checkpoint *state = &self->state;
    state->voxels = voxel_count(self->chosen.model.grid.size);
    state->image = allocate(state->voxels, sizeof(float), "the image");
    state->sensitivity = allocate(state->voxels, sizeof(float), "the sensitivity");
    return state->image && state->sensitivity && mu_maps_read(&given->mu_maps, self->chosen.axes, &self->data.machine, &self->mu_maps) &&
           (!given->sensitivity ||
            grid_image_read("--sensitivity", "a sensitivity", given->sensitivity, &self->chosen, state->sensitivity));
}

static bool create_model(run *self)
{
    skl_status status = skl_pet_model_create(self->context, &self->chosen.model, &self->model);
    if (status != SKL_OK)
        return FAIL("cannot set up the image for this --size and --voxel: %s", skl_error_message());
    plan_choose_pairs(&self->chosen, &self->given, &self->data.machine, self->model);
    return skelter_ok(skl_pet_image_create(self->model, &self->image)) &&
           skelter_ok(skl_pet_image_create(self->model, &self->sensitivity));
}

static bool add_events(void *osem, const decoded_events *chunk)
{
    return skelter_ok(skl_pet_osem_add_events(osem, chunk->events));
}

static skl_status replay_events(void *data, skl_pet_osem *osem)
{
    scan *source = data;
    return scan_replay(source, add_events, osem)
               ? SKL_OK
               : skl_fail(source->context, SKL_ERR_IO, failure_message());
}

/* The library keeps the events on the devices if they fit, and otherwise has them replayed. */
static bool read_events(run *self)
{
    const settings *given = &self->given;
    skl_pet_osem_settings wanted = {.events_hold_attenuation = self->data.file.has_attenuation,
                                    .iterations = given->iterations,
                                    .event_memory = given->event_memory,
                                    .replay = replay_events,
                                    .state = &self->data};
    return mu_maps_hand_over(&self->mu_maps, self->model) &&
           skelter_ok(skl_pet_osem_create(self->model, &wanted, &self->osem)) &&
           scan_read(&self->data, self->context, given, add_events, self->osem) &&
           scan_sample(&self->data, &self->sample, &self->sample_count);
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
    check_input seen = input_of_checks(self);
    return !scanner_is_sound || check_events(&seen);
}

/* What costs little comes first, so that most mistakes show at once. */
static bool open_input(run *self)
{
    const settings *given = &self->given;
    if (!all_ok(job_rank() != 0 || settings_check_outputs(given)))
        return false;
    bool scanner_is_sound = job_rank() != 0 || check_scanner(given, &self->data.machine);
    self->wrong_command_line = !all_ok(plan_make(&self->chosen, given, &self->data));
    if (self->wrong_command_line || !create_model(self) || !all_ok(read_images(self)) ||
        !read_events(self))
        return false;
    plan_choose_subsets(&self->chosen, given, self->data.counts.used);
    plan_announce(&self->chosen, given, &self->data);

    double start = MPI_Wtime();
    bool ok = all_ok(job_rank() != 0 || look_for_mistakes(self, scanner_is_sound));
    self->checking_seconds = MPI_Wtime() - start;
    return ok;
}

static void show_progress(void *bar, uint64_t done, uint64_t total)
{
    progress_update(bar, done, total);
}

static bool compute_sensitivity(run *self)
{
    double start = MPI_Wtime(), error = 0;
    skl_pet_scanner pairs = scanner_pairs(&self->data.machine);
    progress bar = progress_start("sensitivity", 0);
    bool ok = skelter_ok(skl_pet_sensitivity(self->model, &pairs, self->chosen.sampled_pairs,
                                             &(skl_pet_progress){show_progress, &bar},
                                             self->sensitivity, &error));
    self->sensitivity_seconds = MPI_Wtime() - start;
    if (ok && self->chosen.sampled_pairs < self->chosen.pair_count)
        say("sampling leaves an error of about %.2g%% in a voxel of the sensitivity; "
            "--sensitivity-pairs all removes it",
            100 * error);
    return ok;
}

static bool write_image(run *self, const float *values, skl_vector *image)
{
    return skelter_ok(skl_pet_image_write(self->model, values, image));
}

/* On the devices and in the state. */
static bool make_sensitivity(run *self)
{
    const float one = 1;
    const settings *given = &self->given;
    double radius = self->chosen.fov_radius;
    bool ok = given->computes_sensitivity ? compute_sensitivity(self)
              : given->sensitivity
                  ? write_image(self, self->state.sensitivity, self->sensitivity)
                  : skelter_ok(skl_vector_fill(self->sensitivity, &one, sizeof one));
    return ok &&
           (radius == 0 ||
            skelter_ok(skl_pet_image_mask(self->model, self->sensitivity, radius))) &&
           skelter_ok(skl_pet_image_read(self->model, self->sensitivity, self->state.sensitivity));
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
    *level = (double)self->data.counts.used / sum;
    return true;
}

static bool set_uniform_image(run *self, double level)
{
    if (!(level >= 1e-28 && level <= 1e28))
        return FAIL("--initial matched would start at %g, and an image holds 1e-28 to 1e28; scale "
                    "the sensitivity and the factors",
                    level);
    return skelter_ok(skl_pet_osem_start(self->osem, self->sensitivity, level, self->image));
}

static bool start_image(run *self, resumption found)
{
    checkpoint *state = &self->state;
    bool starts_at_one = self->given.initial == INITIAL_ONE;
    double level = 0;
    bool ok = found.has_sensitivity ? write_image(self, state->sensitivity, self->sensitivity)
                                    : make_sensitivity(self);
    if (!ok || !find_matched_level(self, &level))
        return false;
    check_input seen = input_of_checks(self);
    if (starts_at_one)
        check_initial_image(&seen, level);
    ok = found.has_image ? write_image(self, state->image, self->image)
                         : set_uniform_image(self, starts_at_one ? 1 : level);
    return ok && (found.has_sensitivity || !self->given.checkpoint || resume_keep(self));
}

bool run_prepare(run *self)
{
    resumption resumed = {0};
    if (!open_input(self) || (self->given.checkpoint && !resume_load(self, &resumed)))
        return false;
    self->resumed_steps = self->state.steps;
    mu_maps_free(&self->mu_maps);

    if (!start_image(self, resumed) ||
        !skelter_ok(skl_pet_osem_make_subsets(self->osem, self->chosen.subsets)))
        return false;
    if (skl_pet_osem_is_streaming(self->osem))
        say("the events do not fit on the devices, so each update reads them from the file");
    return true;
}

bool run_iterate(run *self)
{
    checkpoint *state = &self->state;
    progress bar = progress_start("reconstructing", state->steps);
    while (state->steps < self->chosen.steps) {
        uint32_t subset = (uint32_t)(state->steps % self->chosen.subsets);
        if (!skelter_ok(skl_pet_osem_update(self->osem, subset, self->sensitivity, self->image)))
            return false;
        state->steps++;
        progress_update(&bar, state->steps, self->chosen.steps);
        if (self->given.checkpoint && state->steps < self->chosen.steps && !resume_keep(self))
            return false;
    }
    return true;
}

/* Destroying fails only for a vector that wraps an array. */
void run_close(run *self)
{
    (void)skl_vector_destroy(self->image);
    (void)skl_vector_destroy(self->sensitivity);
    (void)skl_pet_osem_destroy(self->osem);
    (void)skl_pet_model_destroy(self->model);
    scan_close(&self->data);
    mu_maps_free(&self->mu_maps);
    free(self->sample);
    free(self->state.image);
    free(self->state.sensitivity);
}
