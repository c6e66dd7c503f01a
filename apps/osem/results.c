/* The output files. None replaces an older one until all are on the disk. */
#include "run.h"

#include "common/job.h"
#include "progress.h"
#include "report.h"
#include "resume.h"
#include "sidecar.h"
#include "views.h"

#include <stdlib.h>

enum { IMAGE, SIDECAR, SENSITIVITY, ADDITIVE, PICTURE, REPORT, FILE_COUNT };

/* The picture shows the frames' mean over time. That overwrites the state's image, which is not
 * needed any more. */
static void average_frames(const run *self)
{
    const checkpoint *state = &self->state;
    double duration = 0;
    for (uint32_t k = 0; k < self->frames.count; k++)
        duration += self->frames.at[k].duration;
    memset(state->image, 0, state->voxels * sizeof *state->image);
    for (uint32_t k = 0; k < self->frames.count; k++)
        for (uint64_t voxel = 0; voxel < state->voxels; voxel++)
            state->image[voxel] += (float)(self->frames.at[k].duration / duration) *
                                   state->finished[k * state->voxels + voxel];
}

static bool write_file(const run *self, int which, const char *devices, output *file)
{
    const skl_pet_grid *grid = &self->chosen.model.grid;
    const checkpoint *state = &self->state;
    volume_form form = {.axes = self->chosen.axes};
    switch (which) {
    case IMAGE:
        form.frame_count = self->given.frame_count;
        form.frame_seconds = form.frame_count > 0 ? frames_even_step(&self->frames) : 0;
        return volume_write_as(file, grid, form, state->finished ? state->finished : state->image);
    case SIDECAR:
        return sidecar_write(file, self);
    case SENSITIVITY:
        return volume_write_as(file, grid, form, state->sensitivity);
    case PICTURE:
        if (state->finished)
            average_frames(self);
        return views_write(file, grid, form.axes, state->image, state->sensitivity);
    default:
        return report_write(file, self, devices);
    }
}

static bool write_files(run *self, const char *devices, double start)
{
    const settings *given = &self->given;
    const char *paths[FILE_COUNT] = {given->image,          self->sidecar, given->saved_sensitivity,
                                     given->saved_additive, given->png,    given->report};
    bool ok = !given->saved_additive || additive_finish(&self->additive);
    output files[FILE_COUNT] = {[ADDITIVE] = self->additive.file};
    self->additive.file = (output){0};
    double earlier_seconds = self->output_seconds;
    for (int which = 0; ok && which < FILE_COUNT; which++) {
        /* The report comes last, and includes the time spent on the files before it. */
        self->output_seconds = earlier_seconds + MPI_Wtime() - start;
        ok = !paths[which] || which == ADDITIVE ||
             (output_open(&files[which], paths[which]) &&
              write_file(self, which, devices, &files[which]));
    }
    ok = output_finish_all(files, FILE_COUNT, ok);
    for (int which = 0; ok && which < FILE_COUNT; which++)
        if (paths[which])
            say("wrote %s", paths[which]);
    return ok;
}

bool run_write_outputs(run *self)
{
    double start = MPI_Wtime();
    char *devices = NULL;
    bool ok = (!self->given.report || report_gather_devices(self->context, &devices)) &&
              all_ok(job_rank() != 0 || write_files(self, devices, start));
    free(devices);
    if (ok)
        resume_remove_checkpoint(self);
    return ok;
}
