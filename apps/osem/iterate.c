/* Reconstructs one frame after another.
 *
 * Updates are numbered through all frames, and state.steps counts those that are done. A checkpoint
 * holds that number, the finished frames' images, and the current image. Nothing else passes from
 * one update to the next, so a resumed run gives the same bits as an unbroken one. A frame's
 * randoms and scatter are estimated anew after resuming, and come out the same. */
#include "run.h"

#include "common/job.h"
#include "progress.h"
#include "resume.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

/* ---- A frame's events ------------------------------------------------------------------- */

/* An event_sink. A frame that was finished before resuming has no list of events, but
 * --save-additive still needs its terms. */
static bool add_and_save_events(void *state, const decoded_events *chunk)
{
    run *self = state;
    return (self->osem ? run_add_events(self, chunk)
                       : corrections_apply(&self->corrected, chunk)) &&
           (!self->given.saved_additive ||
            additive_write(&self->additive, &self->data.events, chunk));
}

static bool load_frame(run *self, frame *current)
{
    if (!scan_choose_part(&self->data, (uint32_t)(current - self->frames.at)) ||
        !corrections_fit_frame(&self->corrected, &self->given, &self->data, &current->scattered))
        return false;
    double start = MPI_Wtime();
    bool ok = scan_replay(&self->data, add_and_save_events, self);
    self->spent.replay += MPI_Wtime() - start - skl_pet_osem_seconds(self->osem).prepare;
    return ok;
}

static void drop_events(run *self)
{
    skl_pet_seconds spent = skl_pet_osem_seconds(self->osem);
    self->spent.replay += spent.replay;
    self->spent.prepare += spent.prepare;
    self->spent.project += spent.project;
    self->spent.update += spent.update;
    (void)skl_pet_osem_destroy(self->osem);
    self->osem = NULL;
}

/* ---- Its first image -------------------------------------------------------------------- */

static const double min_level = 1e-28, max_level = 1e28;

/* The level of a uniform image that expects as many events as there are. Every rank adds the same
 * values in the same order, so all get the same. */
static bool find_matched_level(const run *self, const frame *current, double *level)
{
    double sum = 0;
    for (uint64_t k = 0; k < self->state.voxels; k++)
        sum += self->state.sensitivity[k];
    if (sum == 0)
        return FAIL(
            "the sensitivity is 0 in every voxel; check --center, --fov-radius and the scanner");
    *level = (double)current->part->prompts / sum;
    return true;
}

static bool set_uniform_image(run *self, double level)
{
    if (!(level >= min_level && level <= max_level))
        return FAIL("--initial matched would start at %g, and an image holds 1e-28 to 1e28; scale "
                    "the sensitivity and the factors",
                    level);
    return skelter_ok(skl_pet_osem_start(self->osem, self->sensitivity, level, self->image));
}

/* The file is in the units of the output, and the updates work in counts. */
static bool set_given_image(run *self, const frame *current)
{
    checkpoint *state = &self->state;
    double highest = 0;
    for (uint64_t k = 0; k < state->voxels; k++) {
        double value = state->sensitivity[k] > 0 ? self->initial[k] / current->scale : 0;
        highest = fmax(highest, value);
        state->image[k] = (float)fmin(value, max_level);
    }
    if (!(highest >= min_level && highest <= max_level))
        return FAIL("--initial %s reaches %g counts where there is any sensitivity, and an image "
                    "holds 1e-28 to 1e28; a voxel that starts at 0 stays 0",
                    self->given.initial_path, highest);
    return skelter_ok(skl_pet_image_write(self->model, state->image, self->image));
}

static bool start_image(run *self, const frame *current)
{
    /* Only the first frame after a resumption takes the checkpoint's image. */
    resumption found = self->resumed;
    self->resumed = (resumption){0};
    bool starts_at_one = self->given.initial == INITIAL_ONE;
    double level = 0;
    if (!find_matched_level(self, current, &level))
        return false;
    check_input seen = run_input_of_checks(self);
    if (starts_at_one && current->first_step == 0)
        check_initial_image(&seen, level);
    bool ok;
    if (found.has_image)
        ok = skelter_ok(skl_pet_image_write(self->model, self->state.image, self->image));
    else if (self->initial)
        ok = set_given_image(self, current);
    else
        ok = set_uniform_image(self, starts_at_one ? 1 : level);
    /* A sensitivity can take long to compute, so a new one is saved before the first update. */
    return ok && (found.has_sensitivity || !self->given.checkpoint || resume_save_if_due(self));
}

/* ---- Its updates, and its final image --------------------------------------------------- */

static bool update_image(run *self, const frame *current)
{
    if (!skelter_ok(skl_pet_osem_make_subsets(self->osem, current->subsets)))
        return false;
    if (skl_pet_osem_is_streaming(self->osem) && !self->has_streamed)
        say("the events do not fit on the devices, so each update reads them from the file");
    self->has_streamed |= skl_pet_osem_is_streaming(self->osem);

    checkpoint *state = &self->state;
    uint64_t first = current->first_step, end = current->end_step;
    assert(end - first == current->subsets * self->given.iterations);
    progress bar = progress_start("reconstructing", state->steps - first);
    while (state->steps < end) {
        uint32_t subset = (uint32_t)((state->steps - first) % current->subsets);
        if (!skelter_ok(skl_pet_osem_update(self->osem, subset, self->sensitivity, self->image)))
            return false;
        state->steps++;
        progress_update(&bar, state->steps - first, end - first);
        if (self->given.checkpoint && state->steps < end && !resume_save_if_due(self))
            return false;
    }
    return true;
}

/* Local, on the first rank. Scales the image to the units of the output, and puts it where
 * run_iterate promises. */
static bool calibrate(const run *self, const frame *current)
{
    const checkpoint *state = &self->state;
    float *final =
        state->finished ? state->finished + state->finished_count * state->voxels : state->image;
    bool empty = true;
    for (uint64_t k = 0; k < state->voxels; k++) {
        final[k] = (float)(state->image[k] * current->scale);
        if (!isfinite(final[k]))
            return FAIL("the image's values are too large for float32");
        empty = empty && final[k] == 0;
    }
    if (empty)
        warn("the image is 0 everywhere: no voxel is crossed by events of every subset");
    return true;
}

static bool finish_image(run *self, const frame *current)
{
    double start = MPI_Wtime(), fwhm = self->given.post_filter;
    bool ok = (fwhm == 0 ||
               skelter_ok(skl_pet_image_blur(self->model, self->image, fwhm, self->image))) &&
              skelter_ok(skl_pet_image_read(self->model, self->image, self->state.image)) &&
              all_ok(job_rank() != 0 || calibrate(self, current));
    self->output_seconds += MPI_Wtime() - start;
    return ok;
}

/* ---- All frames ------------------------------------------------------------------------- */

static bool reconstruct_frame(run *self, frame *current)
{
    if (self->given.frame_count > 0)
        say("frame %" PRIu64 " of %" PRIu32 ": %g s from %g s, %" PRIu64 " prompts",
            self->state.finished_count + 1, self->frames.count, current->duration, current->start,
            current->part->prompts);
    if (current->part->prompts == 0) {
        warn("frame %" PRIu64 " has no prompts, so its image is 0", self->state.finished_count + 1);
        return true;
    }
    /* The first pass over the file may have filled the list already. */
    bool has_events = self->osem != NULL;
    bool ok = (has_events || run_create_osem(self)) && start_image(self, current) &&
              (has_events || load_frame(self, current)) && update_image(self, current) &&
              finish_image(self, current);
    drop_events(self);
    return ok;
}

bool run_iterate(run *self)
{
    const char *additive = self->given.saved_additive;
    uint64_t *finished = &self->state.finished_count;
    if (additive && !additive_open(&self->additive, additive, self->data.counts.prompts))
        return false;
    for (frame *past = self->frames.at; additive && past < self->frames.at + *finished; past++)
        if (past->part->prompts > 0 && !load_frame(self, past))
            return false;
    for (; *finished < self->frames.count; ++*finished)
        if (!reconstruct_frame(self, &self->frames.at[*finished]))
            return false;
    return true;
}
