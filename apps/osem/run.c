#include "run.h"

#include "common/job.h"
#include "grid_image.h"
#include "progress.h"
#include "resume.h"
#include "sidecar.h"

#include <stdlib.h>

static bool read_initial_image(run *self)
{
    self->initial = allocate(self->state.voxels, sizeof(float), "the first image");
    return self->initial && grid_image_read("--initial", "an activity", self->given.initial_path,
                                            &self->chosen, self->initial);
}

static bool read_images(run *self)
{
    const settings *given = &self->given;
    checkpoint *state = &self->state;
    state->voxels = voxel_count(self->chosen.model.grid.size);
    state->frame_count = given->frame_count;
    state->image = allocate(state->voxels, sizeof(float), "the image");
    state->sensitivity = allocate(state->voxels, sizeof(float), "the sensitivity");
    bool keeps_frames = given->frame_count > 1 && job_rank() == 0;
    if (keeps_frames)
        state->finished = allocate(given->frame_count * state->voxels, sizeof(float), "--frames");
    return state->image && state->sensitivity && (state->finished || !keeps_frames) &&
           mu_maps_read(&given->mu_maps, self->chosen.axes, &self->data.machine, &self->mu_maps) &&
           (!given->initial_path || read_initial_image(self)) &&
           (!given->sensitivity ||
            grid_image_read("--sensitivity", "a sensitivity", given->sensitivity, &self->chosen,
                            state->sensitivity));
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

bool run_add_events(void *state, const decoded_events *chunk)
{
    run *self = state;
    return corrections_apply(&self->corrected, chunk) &&
           skelter_ok(skl_pet_osem_add_events(self->osem, chunk->events));
}

static skl_status replay_events(void *state, skl_pet_osem *osem)
{
    (void)osem; /* it is the run's own */
    run *self = state;
    return scan_replay(&self->data, run_add_events, self)
               ? SKL_OK
               : skl_fail(self->context, SKL_ERR_IO, failure_message());
}

/* The library keeps the events on the devices if they fit, and otherwise has them replayed. */
bool run_create_osem(run *self)
{
    skl_pet_osem_settings wanted = {.events_hold_attenuation = self->data.file.has_attenuation,
                                    .iterations = self->given.iterations,
                                    .event_memory = self->given.event_memory,
                                    .replay = replay_events,
                                    .state = self};
    return skelter_ok(skl_pet_osem_create(self->model, &wanted, &self->osem));
}

/* The first pass over the file. Unless some correction needs the whole scan counted first, the same
 * pass fills the list of events, so the file is read only once. */
static bool read_events(run *self)
{
    const settings *given = &self->given;
    scan *data = &self->data;
    bool adds_events = !settings_need_counting_pass(given);
    data->delayed_sink = given->estimates_randoms ? corrections_count_delayed : NULL;
    data->delayed_state = &self->corrected;
    return mu_maps_hand_over(&self->mu_maps, self->model) &&
           corrections_open(&self->corrected, given, data, self->model) &&
           (!adds_events || run_create_osem(self)) &&
           scan_read(data, self->context, given, adds_events ? run_add_events : NULL, self) &&
           scan_sample(data, &self->sample, &self->sample_count);
}

check_input run_input_of_checks(const run *self)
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
    frames_check_isotope(&self->given, &self->data);
    check_input seen = run_input_of_checks(self);
    return !scanner_is_sound || check_events(&seen);
}

/* What costs little comes first, so that most mistakes show at once. */
static bool open_input(run *self)
{
    const settings *given = &self->given;
    bool can_write = job_rank() != 0 || (settings_check_outputs(given) &&
                                         sidecar_choose_path(given, &self->data, &self->sidecar));
    if (!all_ok(can_write) || !all_ok(corrections_read(&self->corrected, given, &self->data)))
        return false;
    bool scanner_is_sound = job_rank() != 0 || check_scanner(given, &self->data.machine);
    self->wrong_command_line = !all_ok(plan_make(&self->chosen, given, &self->data) &&
                                       corrections_check(&self->corrected, given, &self->data));
    if (self->wrong_command_line || !create_model(self) || !all_ok(read_images(self)) ||
        !read_events(self) ||
        !all_ok(frames_plan(&self->frames, given, &self->data, &self->chosen)))
        return false;
    plan_announce(&self->chosen, given, &self->data);
    if (scanner_is_sound)
        corrections_announce(&self->corrected, given, &self->data);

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

/* Leaves the sensitivity both on the devices and in the state. */
static bool make_sensitivity(run *self)
{
    const float one = 1;
    const settings *given = &self->given;
    double radius = self->chosen.fov_radius;
    bool ok;
    if (given->computes_sensitivity)
        ok = compute_sensitivity(self);
    else if (given->sensitivity)
        ok = write_image(self, self->state.sensitivity, self->sensitivity);
    else
        ok = skelter_ok(skl_vector_fill(self->sensitivity, &one, sizeof one));
    return ok &&
           (radius == 0 ||
            skelter_ok(skl_pet_image_mask(self->model, self->sensitivity, radius))) &&
           skelter_ok(skl_pet_image_read(self->model, self->sensitivity, self->state.sensitivity));
}

bool run_prepare(run *self)
{
    const settings *given = &self->given;
    if (!open_input(self) ||
        !corrections_fit_scan(&self->corrected, given, &self->data, self->sample,
                              self->sample_count) ||
        (given->checkpoint && !resume_load(self)))
        return false;
    self->resumed_steps = self->state.steps;
    mu_maps_free(&self->mu_maps);
    return self->resumed.has_sensitivity
               ? write_image(self, self->state.sensitivity, self->sensitivity)
               : make_sensitivity(self);
}

/* Destroying fails only for a vector that wraps an array. */
void run_close(run *self)
{
    (void)skl_vector_destroy(self->image);
    (void)skl_vector_destroy(self->sensitivity);
    (void)skl_pet_osem_destroy(self->osem);
    corrections_close(&self->corrected);
    (void)skl_pet_model_destroy(self->model);
    output_discard(&self->additive.file);
    scan_close(&self->data);
    mu_maps_free(&self->mu_maps);
    free(self->sample);
    free(self->frames.at);
    free(self->initial);
    free(self->sidecar);
    free(self->state.finished);
    free(self->state.image);
    free(self->state.sensitivity);
}
