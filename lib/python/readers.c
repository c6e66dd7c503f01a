/* skelter-osem's readers of scans and scanners, behind the few calls that Python needs. */
#include "glue.h"

#include "common/job.h"
#include "osem/scan.h"

#include <stdlib.h>

struct python_scan {
    settings given;
    scan data;
    python_sink *sink;
    void *state;
};

const char *python_failure(void)
{
    return failure_message();
}

bool python_scan_open(const char *events, const char *scanner, const double *frame,
                      int lmdat_fields, python_scan **opened)
{
    python_scan *self = *opened = allocate(1, sizeof *self, "a scan");
    if (!self)
        return false;
    if (!events)
        return scanner_open(scanner, &self->data.machine);
    settings *given = &self->given;
    given->events = events;
    given->scanner = scanner;
    given->format = READER_RECOGNISE;
    given->lmdat_fields = lmdat_fields;
    given->has_frame = frame != NULL;
    if (frame)
        memcpy(given->frame, frame, sizeof given->frame);
    return scan_open(&self->data, given) &&
           reader_set_scanner(&self->data.file, &self->data.machine);
}

python_scan_facts python_scan_describe(const python_scan *opened)
{
    const scanner *machine = &opened->data.machine;
    const reader *file = &opened->data.file;
    return (python_scan_facts){
        scanner_pairs(machine), (const float(*)[3])machine->normals,
        machine->grid,          file->tof_fwhm > 0 ? reader_timing_fwhm(file, 0) : 0,
        file->has_tof,          file->layout.encoding != ENCODING_POINTS};
}

static bool pass_on(void *state, const decoded_events *chunk)
{
    const python_scan *self = state;
    return all_ok(self->sink(self->state, chunk->events, chunk->crystals) ||
                  FAIL("a chunk of %s could not be kept", self->data.file.file.path));
}

bool python_scan_read(python_scan *opened, skl_context *context, python_sink *sink, void *state)
{
    opened->sink = sink;
    opened->state = state;
    job_narrow(skl_communicator(context));
    bool ok = scan_read(&opened->data, context, &opened->given, pass_on, opened);
    job_narrow(MPI_COMM_NULL);
    return ok;
}

void python_scan_close(python_scan *opened)
{
    if (opened)
        scan_close(&opened->data);
    free(opened);
}
