#include "scan.h"

#include "common/job.h"

#include <math.h>
#include <xxhash.h>

bool scan_open(scan *self, const settings *given)
{
    if (!reader_open(given->events, given->format, &self->file))
        return false;
    const char *scanner_name = given->scanner ? given->scanner : self->file.default_scanner;
    if (scanner_name && !scanner_open(scanner_name, &self->machine))
        return false;
    self->machine.max_axial_difference = given->has_max_axial_difference
                                             ? scanner_axial_limit(given->max_axial_difference)
                                             : self->file.max_axial_difference;
    if (given->has_min_angle)
        self->machine.min_angle = given->min_angle * M_PI / 180;
    return settings_spare_input(given, self->file.file.path) &&
           settings_spare_input(given, self->file.header_path) &&
           (!given->has_frame || reader_set_frame(&self->file, given->frame));
}

void scan_close(scan *self)
{
    cursor_close(&self->events);
    census_close(&self->index);
    scanner_close(&self->machine);
    reader_close(&self->file);
}

static uint64_t even_cut(uint64_t length, int rank)
{
    uint64_t ranks = (uint64_t)job_size();
    uint64_t before = (uint64_t)rank;
    return before * (length / ranks) + (before < length % ranks ? before : length % ranks);
}

static bool check_same_size(const input *file)
{
    uint64_t first_size = file->size;
    return all_ok(mpi_ok(MPI_Bcast(&first_size, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD)) &&
                  (first_size == file->size ||
                   FAIL("%s has another size on rank %d than on rank 0", file->path, job_rank())));
}

static bool add_tallies(census *index)
{
    uint64_t fields = index->source->block_count * (sizeof(block_tally) / sizeof(int64_t));
    return mpi_ok(MPI_Allreduce(MPI_IN_PLACE, index->tallies, (int)fields, MPI_INT64_T, MPI_SUM,
                                MPI_COMM_WORLD));
}

static bool count_events(scan *self, const settings *given)
{
    int rank = job_rank();
    uint64_t blocks = self->file.block_count;
    census_close(&self->index);
    return all_ok(census_open(&self->index, &self->file, given->has_frame ? given->frame : NULL) &&
                  census_count(&self->index, even_cut(blocks, rank), even_cut(blocks, rank + 1))) &&
           all_ok(add_tallies(&self->index) && census_conclude(&self->index));
}

/* A frame that is past the end of the scan, but within it on the scanner's clock, can only mean
 * the clock. Every rank has the same census, so all decide alike. */
static bool frame_fits_clock(const scan *self, const settings *given)
{
    double origin = (double)self->file.time_origin / 1000, end = self->index.span[1];
    return origin > 0 && self->index.prompts > 0 && given->frame[0] > end &&
           given->frame[0] >= origin && given->frame[0] <= origin + end;
}

bool scan_divide(scan *self, const settings *given)
{
    int rank = job_rank();
    bool ok = check_same_size(&self->file.file) && count_events(self, given);
    self->frame_is_on_clock = !ok && frame_fits_clock(self, given);
    if (self->frame_is_on_clock) {
        self->file.time_origin = 0;
        ok = count_events(self, given);
    }
    ok = ok && all_ok(cursor_open(&self->events, &self->index, given->columns, given->flip_tof));
    self->first = even_cut(self->index.used, rank);
    self->count = even_cut(self->index.used, rank + 1) - self->first;
    return ok;
}

bool scan_verify(scan *self, uint64_t *digest)
{
    enum { BATCH = 512 };
    engine_event batch[BATCH];
    uint64_t sum = 0;
    uint64_t end = self->first + self->count;
    bool ok = true;
    for (uint64_t first = self->first; ok && first < end; first += BATCH) {
        size_t count = end - first < BATCH ? end - first : BATCH;
        ok = cursor_read(&self->events, first, 1, count, batch);
        for (size_t k = 0; ok && digest && k < count; k++)
            sum += XXH3_64bits_withSeed(&batch[k], sizeof batch[k], first + k);
    }
    return all_ok(ok) &&
           (!digest ||
            all_ok(mpi_ok(MPI_Allreduce(&sum, digest, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD))));
}

static bool read_events(void *state, uint64_t index, uint64_t stride, size_t count,
                        engine_event *events)
{
    return cursor_read(state, index, stride, count, events);
}

engine_source scan_for_engine(scan *self)
{
    return (engine_source){self->first, self->count, read_events, &self->events};
}
