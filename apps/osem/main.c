/* skelter-osem: list-mode PET reconstruction on every device of an MPI job. */
#include "common/job.h"
#include "common/job_warnings.h"
#include "progress.h"
#include "resume.h"
#include "run.h"

#include <stdlib.h>

static void announce_devices(const skl_context *context)
{
    const char *name = "";
    uint64_t devices = (uint64_t)skl_device_count(context);
    if (job_rank() == 0 && skl_device_property(context, 0, "name", &name) == SKL_OK)
        say("devices:     %d on %d rank%s (%s%s)", (int)devices, job_size(),
            plural((uint64_t)job_size()), name, devices > 1 ? ", ..." : "");
}

/* The command line's warnings could not be printed before MPI had started. The library has printed
 * its own already, so those are only recorded for the report. */
static void list_early_warnings(const skl_context *context)
{
    const char *text = "";
    job_warnings_print();
    if (skl_device_property(context, 0, "warnings", &text) == SKL_OK)
        job_warnings_record(text);
}

static bool open_scan(void *state, uint64_t piece)
{
    (void)piece;
    run *self = state;
    return scan_open(&self->data, &self->given);
}

static bool reconstruct(run *self, bool is_ready)
{
    self->started = MPI_Wtime();
    announce_devices(self->context);
    list_early_warnings(self->context);
    bool ok = all_ok(is_ready) && run_prepare(self) && run_iterate(self) && run_write_outputs(self);
    progress_interrupt();
    run_close(self);
    return ok;
}

int main(int argc, char **argv)
{
    run self = {.given = settings_parse(argc, argv)};
    bool ok = !self.given.checkpoint || resume_hold_signals();

    /* Starting MPI and the devices takes most of a second, in which a thread opens the scan. */
    thread_team opener;
    team_start(&opener, 1, open_scan, &self);
    skl_status starting = skl_init(MPI_COMM_WORLD, "errors=defer", &self.context);
    ok = team_finish(&opener) && ok;
    if (skelter_ok(starting)) {
        ok = reconstruct(&self, ok);
        skl_status ending = skl_finalize(self.context);
        ok = ok && skelter_ok(ending);
    } else {
        scan_close(&self.data);
        ok = false;
    }
    return job_finish(PROGRAM, ok, self.wrong_command_line ? EXIT_USAGE : EXIT_FAILURE);
}
