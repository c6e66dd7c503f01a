#include "resume.h"

#include "common/job.h"
#include "progress.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>
#include <xxhash.h>

/* Saving takes a twentieth of the run at most. */
static const double work_per_save = 20;
static const double shortest_interval = 2;

/* The signals are blocked and polled, because a driver's compiler may replace any handler. */
bool resume_hold_signals(void)
{
    sigset_t held;
    return (sigemptyset(&held) == 0 && sigaddset(&held, SIGTERM) == 0 &&
            sigaddset(&held, SIGUSR1) == 0 && sigprocmask(SIG_BLOCK, &held, NULL) == 0) ||
           FAIL("cannot hold signals for --checkpoint: %s", strerror(errno));
}

static bool told_to_stop(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGTERM) == 1 || sigismember(&pending, SIGUSR1) == 1);
}

static void mix(uint64_t *digest, const void *data, uint64_t count, size_t size)
{
    *digest = XXH3_64bits_withSeed(data, data ? count * size : 0, *digest);
}

/* Contents count, not names: a run may resume on another machine, from copies of its files. */
static void mix_other_input(const run *self, uint64_t *digest)
{
    const scanner *machine = &self->data.machine;
    if (self->given.computes_sensitivity) {
        const double limits[] = {machine->max_axial_difference, machine->min_angle,
                                 machine->ring_size};
        mix(digest, limits, 1, sizeof limits);
        mix(digest, machine->crystals, machine->crystal_count, sizeof *machine->crystals);
        mix(digest, machine->azimuths, machine->crystal_count, sizeof *machine->azimuths);
    }
    if (self->given.sensitivity)
        mix(digest, self->state.sensitivity, self->state.voxels, sizeof(float));

    /* A run without a map counts as one with a map of no voxels. */
    for (int k = 0; k == 0 || k < self->mu_maps.count; k++) {
        const volume *map = &self->mu_maps.at[k].image;
        mix(digest, map->size, 1, sizeof map->size);
        mix(digest, map->affine, 1, sizeof map->affine);
        mix(digest, map->values, voxel_count(map->size), sizeof(float));
    }
}

/* Both digests are part of the format: later releases must come to the same ones. So a later
 * option enters only when it is not at its default. */
static uint64_t digest_options(const run *self)
{
    const plan *chosen = &self->chosen;
    const engine_settings *model = &chosen->engine;
    const double numbers[] = {
        model->projector,  model->tof_fwhm,         model->psf_fwhm,
        model->fov_radius, chosen->subsets,         (double)chosen->steps,
        chosen->scale,     self->given.post_filter, (double)chosen->sampled_pairs,
    };
    uint64_t digest = 0;
    mix(&digest, numbers, 1, sizeof numbers);
    mix(&digest, model->grid.size, 1, sizeof model->grid.size);
    mix(&digest, model->grid.voxel, 1, sizeof model->grid.voxel);
    mix(&digest, model->grid.center, 1, sizeof model->grid.center);
    if (self->given.initial != INITIAL_ONE)
        mix(&digest, &self->given.initial, 1, sizeof self->given.initial);
    return digest;
}

/* The digests cover what the model became, not what was typed. So where the first release read the
 * same command wrongly, its checkpoint is refused, and no wrong update is kept. */
static bool explain_refusal(const run *self)
{
    const reader *file = &self->data.file;
    const char *ignored = self->mu_maps.count > 1 ? "all but the last --mu-map"
                          : file->tof_bin > 0     ? "the bins of the time of flight"
                          : file->time_origin > 0 ? "the first time tag in --frame"
                                                  : NULL;
    if (ignored && strstr(failure_message(), " other "))
        return FAIL("%s. An earlier release ignored %s, so its checkpoints of this run do not fit",
                    failure_message(), ignored);
    return false;
}

static bool spread(void *data, uint64_t count, MPI_Datatype type)
{
    return all_ok(mpi_ok(MPI_Bcast(data, (int)count, type, 0, MPI_COMM_WORLD)));
}

bool resume_load(run *self, bool *found)
{
    const char *path = self->given.checkpoint;
    checkpoint *state = &self->state;
    if (!scan_verify(&self->data, &state->input_digest))
        return false;
    mix_other_input(self, &state->input_digest);
    state->options_digest = digest_options(self);

    *found = job_rank() == 0 && access(path, F_OK) == 0;
    if (!all_ok(!*found || checkpoint_load(path, state) || explain_refusal(self)) ||
        !spread(found, 1, MPI_C_BOOL))
        return false;
    if (!*found)
        return true;
    say("resuming from %s after %" PRIu64 " of %" PRIu64 " updates", path, state->steps,
        self->chosen.steps);
    return spread(&state->steps, 1, MPI_UINT64_T) &&
           spread(state->sensitivity, state->voxels, MPI_FLOAT) &&
           spread(state->image, state->voxels, MPI_FLOAT);
}

bool resume_keep(run *self)
{
    enum { GO_ON, SAVE, STOP };
    const char *path = self->given.checkpoint;
    double start = MPI_Wtime();
    int verdict = told_to_stop()                                ? STOP
                  : job_rank() == 0 && start >= self->next_save ? SAVE
                                                                : GO_ON;
    if (!mpi_ok(MPI_Allreduce(MPI_IN_PLACE, &verdict, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD)))
        return false;
    if (verdict == GO_ON)
        return true;

    if (!engine_get_image(self->engine, 0, self->state.image) ||
        !all_ok(job_rank() != 0 || checkpoint_save(path, &self->state)))
        return false;
    double now = MPI_Wtime();
    self->checkpoint_seconds += now - start;
    self->next_save = now + fmax(shortest_interval, work_per_save * (now - start));
    return verdict != STOP || FAIL("stopped after %" PRIu64 " of %" PRIu64
                                   " updates; the same command resumes from %s",
                                   self->state.steps, self->chosen.steps, path);
}

void resume_forget(const run *self)
{
    const char *path = self->given.checkpoint;
    if (path && job_rank() == 0 && unlink(path) != 0 && errno != ENOENT)
        warn("cannot remove the checkpoint %s: %s", path, strerror(errno));
}
