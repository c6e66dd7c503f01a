#include "resume.h"

#include "common/job.h"
#include "progress.h"
#include "run_digests.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

/* After a save, the run works this many times as long as the save took before it saves again, and
 * at least for the shortest interval, in seconds. */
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

static bool broadcast(void *data, uint64_t count, MPI_Datatype type)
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
        !broadcast(&match, 1, MPI_INT))
        return false;
    if (match < 0)
        return true;
    if (!broadcast(&state->steps, 1, MPI_UINT64_T) ||
        !broadcast(&state->finished_count, 1, MPI_UINT64_T) ||
        !broadcast(state->sensitivity, state->voxels, MPI_FLOAT) ||
        !broadcast(state->image, state->voxels, MPI_FLOAT))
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
    /* A sensitivity that was computed from misread input is computed again. The first image goes
     * with it, unless it has been updated already. */
    found->has_sensitivity = kind != MISREAD || !self->given.computes_sensitivity ||
                             digests[MISREAD].input == digests[RIGHT].input;
    found->has_image = found->has_sensitivity || state->steps > 0;
    return true;
}

bool resume_save_if_due(run *self)
{
    /* In rising order of urgency, so that the maximum over the ranks decides. Only the first rank's
     * clock counts. */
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

void resume_remove_checkpoint(const run *self)
{
    const char *path = self->given.checkpoint;
    if (path && job_rank() == 0 && unlink(path) != 0 && errno != ENOENT)
        warn("cannot remove the checkpoint %s: %s", path, strerror(errno));
}
