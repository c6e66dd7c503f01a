/* Chooses a file's format, by its content if possible and otherwise by its name, and opens it. */
#include "reader.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

static const reader_format *const formats[] = {&npy_format,   &text_format,   &mmr_format,
                                               &safir_format, &castor_format, &lmdat_format};
enum { FORMAT_COUNT = sizeof formats / sizeof *formats };

static const reader_format *recognise(const input *file)
{
    /* Text comes last, as any other format may hold a line of six numbers. */
    for (size_t k = 0; k < FORMAT_COUNT; k++)
        if (formats[k] != &text_format && formats[k]->recognise && formats[k]->recognise(file))
            return formats[k];
    if (text_format.recognise(file))
        return &text_format;
    for (size_t k = 0; k < FORMAT_COUNT; k++)
        for (const char *const *ending = formats[k]->endings; *ending; ending++)
            if (path_ends_with(file->path, *ending))
                return formats[k];
    return NULL;
}

static bool refuse_unknown(const input *file)
{
    if (input_starts_with(file, "\x1F\x8B", 2) || input_starts_with(file, "PK\3\4", 4))
        return FAIL("%s is compressed; unpack it first", file->path);
    if (path_ends_with(file->path, ".cdf"))
        return FAIL("%s is CASToR's data file; give its .Cdh header", file->path);
    return FAIL("the format of %s is not recognised; name it with --format " READER_FORMAT_NAMES,
                file->path);
}

bool reader_open(const char *path, reader_request request, reader *self)
{
    assert(request.format >= READER_RECOGNISE && request.format < FORMAT_COUNT);
    *self = (reader){.request = request, .min_record_length = 1, .tof_range = 1};
    if (!input_open(&self->file, path))
        return false;
    if (self->file.size == 0)
        return FAIL("%s is empty: it has no events", path);
    self->format =
        request.format == READER_RECOGNISE ? recognise(&self->file) : formats[request.format];
    if (!self->format)
        return refuse_unknown(&self->file);
    if (request.lmdat_fields != 0 && self->format != &lmdat_format)
        return FAIL("--lmdat-fields is for YRT-PET's list mode, but %s is read as %s", path,
                    self->format->name);
    if (!self->format->open(self))
        return false;
    if (self->length == 0)
        return FAIL("%s has no events", self->file.path);
    return self->file.size <= UINT64_C(1) << 42 ||
           FAIL("%s is too large: the limit is 4 TiB", self->file.path);
}

void reader_close(reader *self)
{
    input_close(&self->file);
    free(self->default_scanner);
    free(self->header_path);
    *self = (reader){0};
}

bool reader_set_scanner(reader *self, const scanner *machine)
{
    self->scanner = machine;
    return self->scanner_kinds == 0 || (self->scanner_kinds >> machine->kind & 1) ||
           FAIL("%s needs --scanner with %s", self->file.path, self->scanner_hint);
}

/* Rounding a time to a bin adds an error that is uniform over the bin, whose variance is
 * bin^2 / 12. A FWHM's square is 8 ln 2 variances. */
double reader_timing_fwhm(const reader *self, double given)
{
    return hypot(given > 0 ? given : self->tof_fwhm, self->tof_bin * sqrt(8 * M_LN2 / 12));
}

bool reader_set_frame(reader *self, const double frame[2])
{
    if (!self->has_times)
        return FAIL("--frame needs the events' times, and %s has none", self->file.path);
    if (self->duration == 0)
        return true;
    double end = self->start + self->duration;
    if (frame[1] <= self->start || frame[0] >= end)
        return FAIL(
            "--frame %g:%g has no events: %s runs from %g to %g s, and --frame is in seconds",
            frame[0], frame[1], self->file.path, self->start, end);
    self->start = fmax(self->start, frame[0]);
    self->duration = fmin(end, frame[1]) - self->start;
    return true;
}
