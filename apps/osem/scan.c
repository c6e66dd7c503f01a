#include "scan.h"

#include "common/job.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

bool scan_open(scan *self, const settings *given)
{
    reader_request request = {given->format, given->lmdat_fields, given->lmdat_window};
    if (!reader_open(given->events, request, &self->file))
        return false;
    const char *scanner_name = given->scanner ? given->scanner : self->file.default_scanner;
    if (scanner_name && !scanner_open(scanner_name, &self->machine))
        return false;
    if (given->has_max_axial_difference)
        scanner_limit_axially(&self->machine, scanner_axial_limit(given->max_axial_difference));
    else if (self->file.max_axial_difference > 0)
        scanner_limit_axially(&self->machine, self->file.max_axial_difference);
    if (given->has_min_angle)
        self->machine.min_angle = given->min_angle * M_PI / 180;
    return settings_spare_input(given, self->file.file.path) &&
           settings_spare_input(given, self->file.header_path) &&
           (!given->has_frame || reader_set_frame(&self->file, given->frame));
}

void scan_close(scan *self)
{
    decoder_close(&self->events);
    free(self->starts);
    scanner_close(&self->machine);
    reader_close(&self->file);
}

static bool check_same_size(const input *file)
{
    uint64_t first_size = file->size;
    return all_ok(mpi_ok(MPI_Bcast(&first_size, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD)) &&
                  (first_size == file->size ||
                   FAIL("%s has another size on rank %d than on rank 0", file->path, job_rank())));
}

/* ---- A chunk ---------------------------------------------------------------------------- */

typedef struct {
    event_sink *sink;
    void *state;
    bool is_first, takes_digest;
    double sink_seconds;
} pass;

static bool columns_cover(const decoder *events, uint64_t prompts)
{
    for (int role = 0; role < TERM_COUNT; role++)
        if (!column_covers(&events->columns[role], prompts))
            return false;
    return true;
}

static bool hand_over(pass *current, const decoded_events *chunk)
{
    double start = MPI_Wtime();
    bool ok = current->sink(current->state, chunk);
    current->sink_seconds += MPI_Wtime() - start;
    return ok;
}

/* Moves `at` from the start of the chunk to its end. Past the end of a column, the prompts are only
 * counted, for the message that refuses it. */
static bool take_chunk(scan *self, pass *current, uint64_t number, uint64_t next, chunk_start *at)
{
    decoder *events = &self->events;
    if (!decoder_load(events, number, next, &at->records))
        return false;
    if (!columns_cover(events, at->records.prompts))
        return true;

    event_selection wanted = {RECORD_PROMPT, events->settings.tells_time ? &self->frame : NULL,
                              at->used, .is_sampled = current->is_first};
    decoded_events chunk;
    bool ok = decoder_decode(events, &wanted, &chunk);
    uint64_t count = ok ? skl_vector_length(chunk.events) : 0;
    if (count > 0)
        ok = (!current->takes_digest ||
              decoder_digest(events, chunk.events, at->used, &self->digest)) &&
             hand_over(current, &chunk);
    at->used += count;
    decoded_events_free(&chunk);
    return ok;
}

/* ---- The first pass --------------------------------------------------------------------- */

/* The first whole ms that is not before a time. 0.3 s is 300 ms, whichever way it was rounded. */
static int64_t to_milliseconds(double seconds)
{
    double milliseconds = fmax(0, ceil(seconds * 1000 - 1e-6));
    return milliseconds < 0x1p62 ? (int64_t)milliseconds : INT64_MAX;
}

static void sum_up(scan *self, const chunk_start *end)
{
    const record_tally *all = &end->records;
    self->counts = (event_counts){all->prompts, all->delayed, end->used, {0, 0}};
    if (all->first_time == 0)
        return;
    self->time_origin = self->frame.counts_from_first_time ? all->first_time - 1 : 0;
    self->counts.span[0] = (double)(int64_t)(all->first_time - 1 - self->time_origin) / 1000;
    self->counts.span[1] = (double)(int64_t)(all->last_time - 1 - self->time_origin) / 1000;
}

/* A chunk that a device failed to count looks empty, and the library reports that only later. So
 * this comes before the file is blamed for any count. */
static bool counts_are_sound(const scan *self)
{
    return skelter_ok(skl_agree(self->context, SKL_OK));
}

static bool take_all_chunks(scan *self, pass *first)
{
    uint64_t chunks = self->events.input.chunk_count;
    for (uint64_t number = 0; number < chunks; number++) {
        self->starts[number + 1] = self->starts[number];
        if (!take_chunk(self, first, number, number + 1, &self->starts[number + 1]))
            return false;
    }
    if (!counts_are_sound(self))
        return false;
    sum_up(self, &self->starts[chunks]);

    const char *path = self->file.file.path;
    if (self->counts.prompts == 0)
        return FAIL("%s has no events to use: no prompts, and %" PRIu64 " delayed", path,
                    self->counts.delayed);
    for (int role = 0; role < TERM_COUNT; role++)
        if (!column_check_length(&self->events.columns[role], self->counts.prompts, path))
            return false;
    return true;
}

/* A frame that is past the end of the scan, but within it on the scanner's clock, can only mean
 * the clock. Every rank has the same counts, so all decide alike. */
static bool frame_fits_clock(const scan *self, const settings *given)
{
    double origin = (double)self->time_origin / 1000, end = self->counts.span[1];
    return origin > 0 && given->frame[0] > end && given->frame[0] >= origin &&
           given->frame[0] <= origin + end;
}

static bool open_decoder(scan *self, const settings *given)
{
    decoder_settings wanted = {.flips_tof = given->flip_tof,
                               .tells_time = given->has_frame,
                               .memory = given->event_memory};
    memcpy(wanted.columns, given->columns, sizeof wanted.columns);
    if (!check_same_size(&self->file.file) ||
        !decoder_open(&self->events, self->context, &self->file, &wanted))
        return false;
    self->starts =
        allocate(self->events.input.chunk_count + 1, sizeof *self->starts, "the file's index");
    return all_ok(self->starts != NULL);
}

bool scan_read(scan *self, skl_context *context, const settings *given, event_sink *sink,
               void *state)
{
    double start = MPI_Wtime();
    pass first = {sink, state, .is_first = true, .takes_digest = given->checkpoint != NULL};
    self->frame = (time_frame){to_milliseconds(given->frame[0]), to_milliseconds(given->frame[1]),
                               self->file.counts_from_first_time};
    self->context = context;
    if (!open_decoder(self, given) || !take_all_chunks(self, &first))
        return false;
    self->frame_is_on_clock = self->counts.used == 0 && frame_fits_clock(self, given);
    if (self->frame_is_on_clock) {
        self->frame.counts_from_first_time = false;
        if (!take_all_chunks(self, &first))
            return false;
    }
    self->reading_seconds = self->events.input.waited;
    self->decoding_seconds = MPI_Wtime() - start - self->reading_seconds - first.sink_seconds;
    return self->counts.used > 0 ||
           FAIL("%s has no events within --frame, which is in seconds; it runs from %g to %g s",
                self->file.file.path, self->counts.span[0], self->counts.span[1]);
}

/* An event whose ends are one point, such as a row of zeros that pads an array, adds nothing to the
 * image, and says nothing of the scan. */
bool scan_sample(const scan *self, skl_pet_event **events, size_t *count)
{
    size_t drawn = 0;
    if (!sampler_gather(&self->events.sample, events, &drawn))
        return false;
    *count = 0;
    for (const skl_pet_event *event = *events; event < *events + drawn; event++)
        if (event->from[0] != event->to[0] || event->from[1] != event->to[1] ||
            event->from[2] != event->to[2])
            (*events)[(*count)++] = *event;
    return true;
}

/* ---- Later passes ----------------------------------------------------------------------- */

/* The first chunk from `number` on that has used events, or the number of chunks. */
static uint64_t find_used_chunk(const scan *self, uint64_t number)
{
    while (number < self->events.input.chunk_count &&
           self->starts[number + 1].used == self->starts[number].used)
        number++;
    return number;
}

bool scan_replay(scan *self, event_sink *sink, void *state)
{
    pass later = {sink, state, .is_first = false};
    for (uint64_t number = find_used_chunk(self, 0), next = 0;
         number < self->events.input.chunk_count; number = next) {
        next = find_used_chunk(self, number + 1);
        chunk_start at = self->starts[number];
        if (!take_chunk(self, &later, number, next, &at))
            return false;
        if (memcmp(&at, &self->starts[number + 1], sizeof at) != 0)
            return counts_are_sound(self) &&
                   FAIL("%s changed while it was read", self->file.file.path);
    }
    return true;
}
