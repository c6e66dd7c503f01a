/* The output files. None replaces an older one until all are on the disk. */
#include "run.h"

#include "common/job.h"
#include "progress.h"
#include "report.h"
#include "resume.h"
#include "views.h"

#include <math.h>
#include <stdlib.h>

enum { IMAGE, SENSITIVITY, PICTURE, REPORT, FILE_COUNT };

static bool calibrate(const run *self)
{
    bool empty = true;
    for (float *value = self->state.image; value < self->state.image + self->state.voxels;
         value++) {
        *value = (float)(*value * self->chosen.scale);
        if (!isfinite(*value))
            return FAIL("the image's values are too large for float32");
        empty = empty && *value == 0;
    }
    if (empty)
        warn("the image is 0 everywhere: no voxel is crossed by events of every subset");
    return true;
}

static bool write_file(const run *self, int which, const char *devices, output *file)
{
    const skl_pet_grid *grid = &self->chosen.model.grid;
    volume_form form = {.axes = self->chosen.axes};
    switch (which) {
    case IMAGE:
        return volume_write_as(file, grid, form, self->state.image);
    case SENSITIVITY:
        return volume_write_as(file, grid, form, self->state.sensitivity);
    case PICTURE:
        return views_write(file, grid, form.axes, self->state.image, self->state.sensitivity);
    default:
        return report_write(file, self, devices);
    }
}

static bool write_files(run *self, const char *devices, double start)
{
    const settings *given = &self->given;
    const char *paths[FILE_COUNT] = {given->image, given->saved_sensitivity, given->png,
                                     given->report};
    output files[FILE_COUNT] = {0};
    bool ok = true;
    for (int which = 0; ok && which < FILE_COUNT; which++) {
        self->output_seconds = MPI_Wtime() - start;
        ok = !paths[which] || (output_open(&files[which], paths[which]) &&
                               write_file(self, which, devices, &files[which]));
    }
    ok = output_finish_all(files, FILE_COUNT, ok);
    for (int which = 0; ok && which < FILE_COUNT; which++)
        if (paths[which])
            say("wrote %s", paths[which]);
    return ok;
}

static bool fetch_final_image(run *self)
{
    double fwhm = self->given.post_filter;
    return (fwhm == 0 ||
            skelter_ok(skl_pet_image_blur(self->model, self->image, fwhm, self->image))) &&
           skelter_ok(skl_pet_image_read(self->model, self->image, self->state.image));
}

bool run_write_outputs(run *self)
{
    double start = MPI_Wtime();
    char *devices = NULL;
    bool ok = fetch_final_image(self) &&
              (!self->given.report || report_gather_devices(self->context, &devices)) &&
              all_ok(job_rank() != 0 || (calibrate(self) && write_files(self, devices, start)));
    free(devices);
    if (ok)
        resume_forget(self);
    return ok;
}
