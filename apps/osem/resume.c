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

/* The values that earlier releases got wrong for some commands. */
typedef struct {
    int first_mu_map;
    double max_axial_difference, tof_fwhm;
    bool ignores_axes; /* of the mu-maps */
} command_reading;

static command_reading read_rightly(const run *self)
{
    return (command_reading){0, self->data.machine.max_axial_difference,
                             self->chosen.model.tof_fwhm, false};
}

/* The first release kept the last mu-map alone, read no mMR header, and took no account of TOF
 * bins. The next one took a header as its input, but read the mu-maps in the scanner's axes even
 * so. */
static command_reading read_as_earlier_release(const run *self)
{
    const settings *given = &self->given;
    const reader *file = &self->data.file;
    command_reading reading = read_rightly(self);
    if (file->header_is_input) {
        reading.ignores_axes = !given->has_axes;
        return reading;
    }
    if (self->mu_maps.count > 1)
        reading.first_mu_map = self->mu_maps.count - 1;
    if (file->format == &mmr_format && given->computes_sensitivity &&
        !given->has_max_axial_difference)
        reading.max_axial_difference = 0;
    if (file->has_tof && file->tof_bin > 0)
        reading.tof_fwhm = MM_PER_PS * (given->tof_fwhm > 0 ? given->tof_fwhm : file->tof_fwhm);
    return reading;
}

/* Contents count, not names: a run may resume on another machine, from copies of its files. */
static uint64_t digest_input(const run *self, const command_reading *reading)
{
    const scanner *machine = &self->data.machine;
    uint64_t digest = self->data.digest;
    if (self->given.computes_sensitivity) {
        const double limits[] = {reading->max_axial_difference, machine->min_angle,
                                 machine->ring_size};
        mix(&digest, limits, 1, sizeof limits);
        mix(&digest, machine->crystals, machine->crystal_count, sizeof *machine->crystals);
        mix(&digest, machine->azimuths, machine->crystal_count, sizeof *machine->azimuths);
        if (machine->kind == SCANNER_YRT)
            mix(&digest, machine->ring_pairs, machine->ring_pair_count,
                sizeof *machine->ring_pairs);
    }
    if (self->given.sensitivity)
        mix(&digest, self->state.sensitivity, self->state.voxels, sizeof(float));

    /* A run without a map counts as one with a map of no voxels. */
    for (int k = reading->first_mu_map; k == 0 || k < self->mu_maps.count; k++) {
        const volume *map = &self->mu_maps.at[k].image;
        mix(&digest, map->size, 1, sizeof map->size);
        mix(&digest, reading->ignores_axes ? self->mu_maps.at[k].file_affine : map->affine, 1,
            sizeof map->affine);
        mix(&digest, map->values, voxel_count(map->size), sizeof(float));
    }
    if (self->initial)
        mix(&digest, self->initial, self->state.voxels, sizeof(float));
    if (!settings_want_corrections(&self->given))
        return digest;
    mix(&digest, &self->corrected.digest, 1, sizeof digest);
    mix(&digest, &self->data.delayed_digest, 1, sizeof digest);
    mix(&digest, machine->crystals, machine->crystal_count, sizeof *machine->crystals);
    return digest;
}

static void mix_corrections(const run *self, uint64_t *digest)
{
    const settings *given = &self->given;
    const scanner *machine = &self->data.machine;
    const double numbers[] = {
        given->solid_angle,      given->estimates_randoms,      given->estimates_scatter,
        given->energy_window[0], given->energy_window[1],       given->energy_resolution,
        given->frame_count,      machine->max_axial_difference, machine->min_angle};
    mix(digest, numbers, 1, sizeof numbers);
    for (const frame *each = self->frames.at; each < self->frames.at + self->frames.count; each++) {
        /* The scale is rounded, as its last bits may depend on the maths library. */
        const double of_frame[] = {each->start, each->duration, (float)each->scale,
                                   (double)each->part->prompts, (double)each->part->delayed};
        mix(digest, of_frame, 1, sizeof of_frame);
    }
}

/* Both digests are part of the format: later releases must come to the same ones. So a later
 * option enters only when it is not at its default. */
static uint64_t digest_options(const run *self, const command_reading *reading, uint64_t pairs)
{
    const plan *chosen = &self->chosen;
    const skl_pet_settings *model = &chosen->model;
    const double numbers[] = {
        model->method,      reading->tof_fwhm,       model->psf_fwhm,
        chosen->fov_radius, chosen->subsets,         (double)chosen->steps,
        chosen->scale,      self->given.post_filter, (double)pairs,
    };
    uint64_t digest = 0;
    mix(&digest, numbers, 1, sizeof numbers);
    mix(&digest, model->grid.size, 1, sizeof model->grid.size);
    mix(&digest, model->grid.voxel, 1, sizeof model->grid.voxel);
    mix(&digest, model->grid.center, 1, sizeof model->grid.center);
    if (self->given.initial != INITIAL_ONE)
        mix(&digest, &self->given.initial, 1, sizeof self->given.initial);
    if (settings_want_corrections(&self->given))
        mix_corrections(self, &digest);
    return digest;
}

/* The digests cover what the model became, not what was typed, so a command has up to three kinds
 * of checkpoint: one with right updates, one from an earlier release's reading of it, and one that
 * went on from that with the right reading. The last has digests of its own, so that it is warned
 * of at every resumption and fits no other command. */
enum { RIGHT, MISREAD, CORRECTED, CHECKPOINT_KINDS };

/* The default number of pairs depends on the devices, and earlier releases always took the least
 * sample. So a command that names no number goes on from a checkpoint with any default. */
enum { PAIR_CHOICES = 3, DIGEST_COUNT = PAIR_CHOICES * CHECKPOINT_KINDS };

static void list_pair_choices(const run *self, uint64_t pairs[PAIR_CHOICES])
{
    const plan *chosen = &self->chosen;
    pairs[0] = pairs[1] = pairs[2] = chosen->sampled_pairs;
    if (self->given.computes_sensitivity && self->given.sensitivity_pairs == 0) {
        skl_pet_scanner machine = scanner_pairs(&self->data.machine);
        pairs[1] = skl_pet_least_sample(&machine, &chosen->model.grid);
        pairs[2] = chosen->pair_count;
    }
}

/* All the kinds for the first choice of pairs, then for the second, and so on. */
static void list_digests(const run *self, const uint64_t pairs[PAIR_CHOICES],
                         checkpoint_digests all[DIGEST_COUNT])
{
    const command_reading readings[] = {
        [RIGHT] = read_rightly(self), [MISREAD] = read_as_earlier_release(self)};
    const uint64_t inputs[] = {[RIGHT] = digest_input(self, &readings[RIGHT]),
                               [MISREAD] = digest_input(self, &readings[MISREAD])};
    for (size_t choice = 0; choice < PAIR_CHOICES; choice++) {
        checkpoint_digests *digests = all + choice * CHECKPOINT_KINDS;
        for (int kind = RIGHT; kind <= MISREAD; kind++)
            digests[kind] = (checkpoint_digests){
                inputs[kind], digest_options(self, &readings[kind], pairs[choice])};
        digests[CORRECTED] = digests[RIGHT];
        mix(&digests[CORRECTED].options, &digests[MISREAD], 1, sizeof *digests);
    }
}

static void warn_of_wrong_updates(const run *self)
{
    command_reading right = read_rightly(self), wrong = read_as_earlier_release(self);
    const char *causes[3] = {"", "", ""};
    int count = 0;
    if (wrong.first_mu_map != right.first_mu_map)
        causes[count++] = "all but the last --mu-map";
    if (wrong.max_axial_difference != right.max_axial_difference)
        causes[count++] = "the header's maximum ring difference";
    if (wrong.tof_fwhm != right.tof_fwhm)
        causes[count++] = "the bins of the time of flight";
    if (wrong.ignores_axes)
        causes[count++] = "the patient's axes in --mu-map (--orientation scanner keeps to that)";
    warn("the first updates in --checkpoint %s ignored %s%s%s, as an earlier release did; the "
         "remaining ones do not, but the image is not that of an unbroken run; for that, run the "
         "command again without this checkpoint",
         self->given.checkpoint, causes[0], count > 1 ? " and " : "", causes[1]);
}

/* Local. `match` stays as it is if there is no checkpoint. */
static bool load_if_present(run *self, const checkpoint_digests accepted[DIGEST_COUNT], int *match)
{
    const char *path = self->given.checkpoint;
    if (access(path, F_OK) != 0)
        return true;
    checkpoint_outcome outcome = checkpoint_load(path, accepted, DIGEST_COUNT, &self->state, match);
    if (outcome == CHECKPOINT_OTHER_INPUT && self->data.time_origin > 0)
        return FAIL("%s. An earlier release counted --frame on the scanner's clock, not from the "
                    "first time tag, and so took other events",
                    failure_message());
    return outcome == CHECKPOINT_LOADED;
}

static bool spread(void *data, uint64_t count, MPI_Datatype type)
{
    return all_ok(mpi_ok(MPI_Bcast(data, (int)count, type, 0, MPI_COMM_WORLD)));
}

bool resume_load(run *self)
{
    resumption *found = &self->resumed;
    const char *path = self->given.checkpoint;
    checkpoint *state = &self->state;
    uint64_t pairs[PAIR_CHOICES];
    checkpoint_digests accepted[DIGEST_COUNT];
    list_pair_choices(self, pairs);
    list_digests(self, pairs, accepted);
    state->digests = accepted[RIGHT];

    int match = -1;
    if (!all_ok(job_rank() != 0 || load_if_present(self, accepted, &match)) ||
        !spread(&match, 1, MPI_INT))
        return false;
    if (match < 0)
        return true;
    if (!spread(&state->steps, 1, MPI_UINT64_T) ||
        !spread(&state->finished_count, 1, MPI_UINT64_T) ||
        !spread(state->sensitivity, state->voxels, MPI_FLOAT) ||
        !spread(state->image, state->voxels, MPI_FLOAT))
        return false;
    say("resuming from %s after %" PRIu64 " of %" PRIu64 " updates", path, state->steps,
        self->chosen.steps);

    int kind = match % CHECKPOINT_KINDS;
    const checkpoint_digests *digests = &accepted[match - kind];
    if (pairs[match / CHECKPOINT_KINDS] != self->chosen.sampled_pairs) {
        self->chosen.sampled_pairs = pairs[match / CHECKPOINT_KINDS];
        say("sensitivity: %" PRIu64 " pairs instead, as in the checkpoint",
            self->chosen.sampled_pairs);
    }
    bool has_wrong_updates = kind != RIGHT && state->steps > 0;
    if (has_wrong_updates)
        warn_of_wrong_updates(self);
    state->digests = digests[has_wrong_updates ? CORRECTED : RIGHT];
    found->has_sensitivity = kind != MISREAD || !self->given.computes_sensitivity ||
                             digests[MISREAD].input == digests[RIGHT].input;
    found->has_image = found->has_sensitivity || state->steps > 0;
    return true;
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

    if (!skelter_ok(skl_pet_image_read(self->model, self->image, self->state.image)) ||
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
