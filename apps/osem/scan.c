#include "scan.h"

#include "common/job.h"

#include <assert.h>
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
    return settings_protect_input(given, self->file.file.path) &&
           settings_protect_input(given, self->file.header_path) &&
           (!given->has_frame || reader_set_frame(&self->file, given->frame));
}

void scan_close(scan *self)
{
    decoder_close(&self->events);
    free(self->starts);
    free(self->parts);
    scanner_close(&self->machine);
    reader_close(&self->file);
}

static bool check_same_size(const input *file)
{
    uint64_t first_size = file->size;
    return all_ok(mpi_ok(MPI_Bcast(&first_size, 1, MPI_UINT64_T, 0, job_ranks())) &&
                  (first_size == file->size ||
                   FAIL("%s has another size on rank %d than on rank 0", file->path, job_rank())));
}

/* ---- A chunk ---------------------------------------------------------------------------- */

typedef struct {
    event_sink *sink;
    void *state;
    const time_frame *frame; /* NULL for any time */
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
    bool ok = !current->sink || current->sink(current->state, chunk);
    current->sink_seconds += MPI_Wtime() - start;
    return ok;
}

/* Decodes the wanted prompts of chunk `number` and gives them to the sink, while chunk `next` is
 * read ahead. `at` moves from the start of the chunk to its end. If a column has run out of rows,
 * the prompts are only counted, so that the error message can say how many there are. */
static bool take_chunk(scan *self, pass *current, uint64_t number, uint64_t next, chunk_start *at)
{
    decoder *events = &self->events;
    if (!decoder_load(events, number, next, &at->records))
        return false;
    if (!columns_cover(events, at->records.prompts))
        return true;

    event_selection wanted = {RECORD_PROMPT, current->frame, at->used,
                              .is_sampled = current->is_first};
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
    const record_totals *all = &end->records;
    self->counts =
        (event_counts){all->prompts, all->delayed, end->used, all->first_time > 0, {0, 0}};
    if (!self->counts.has_times)
        return;
    self->time_origin = self->frame.counts_from_first_time ? all->first_time - 1 : 0;
    self->counts.span[0] = (double)(int64_t)(all->first_time - 1 - self->time_origin) / 1000;
    self->counts.span[1] = (double)(int64_t)(all->last_time - 1 - self->time_origin) / 1000;
}

/* With errors=defer, a chunk that a device failed to count looks empty, and the library reports the
 * failure only at its next agreement. This forces one, before the file is blamed for a count. */
static bool agree_on_device_failures(const scan *self)
{
    return skelter_ok(skl_agree(self->context, SKL_OK));
}

static bool hand_over_delayed(scan *self, const pass *first, const chunk_start *before)
{
    event_selection wanted = {RECORD_DELAYED, .first_index = before->records.delayed};
    decoded_events chunk;
    bool ok = decoder_decode(&self->events, &wanted, &chunk) &&
              (!first->takes_digest || decoder_digest(&self->events, chunk.events,
                                                      wanted.first_index, &self->delayed_digest)) &&
              self->delayed_sink(self->delayed_state, &chunk);
    decoded_events_free(&chunk);
    return ok;
}

/* A file's times need not rise, so every part looks at every chunk. */
static bool count_parts(scan *self, const pass *first, uint64_t number)
{
    uint64_t used = self->starts[number + 1].used - self->starts[number].used;
    for (scan_part *part = self->parts; part < self->parts + self->part_count; part++) {
        event_selection wanted = {RECORD_PROMPT, .frame = first->frame ? &part->frame : NULL};
        uint64_t prompts = used, delayed = 0;
        if (self->part_count > 1 && used > 0 && !decoder_count(&self->events, &wanted, &prompts))
            return false;
        wanted.kind = RECORD_DELAYED;
        if (self->delayed_sink && !decoder_count(&self->events, &wanted, &delayed))
            return false;
        if (prompts > 0) {
            part->first_chunk = part->prompts == 0 ? number : part->first_chunk;
            part->end_chunk = number + 1;
        }
        part->prompts += prompts;
        part->delayed += delayed;
    }
    return true;
}

static time_frame frame_of(const double seconds[2], bool counts_from_first_time)
{
    return (time_frame){to_milliseconds(seconds[0]), to_milliseconds(seconds[1]),
                        counts_from_first_time};
}

static bool take_all_chunks(scan *self, const settings *given, pass *first)
{
    bool is_relative = self->file.counts_from_first_time && !self->frame_is_on_clock;
    self->frame = frame_of(given->frame, is_relative);
    for (uint32_t k = 0; k < self->part_count; k++)
        self->parts[k] =
            (scan_part){.frame = given->frame_count > 0 ? frame_of(given->frames[k], is_relative)
                                                        : self->frame};

    uint64_t chunks = self->events.input.chunk_count;
    for (uint64_t number = 0; number < chunks; number++) {
        self->starts[number + 1] = self->starts[number];
        if (!take_chunk(self, first, number, number + 1, &self->starts[number + 1]) ||
            !count_parts(self, first, number))
            return false;
        /* A pass on the scanner's clock repeats the first one, which has counted these already. */
        if (self->delayed_sink && !self->frame_is_on_clock &&
            !hand_over_delayed(self, first, &self->starts[number]))
            return false;
    }
    if (!agree_on_device_failures(self))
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

/* In some formats --frame counts from the first time tag. A frame that is then past the end of the
 * scan, but lies within it on the scanner's own clock, can only be meant on that clock, and the
 * pass is repeated so. Every rank has the same counts, so all decide alike. */
static bool frame_fits_clock(const scan *self, const settings *given)
{
    double origin = (double)self->time_origin / 1000, end = self->counts.span[1];
    return origin > 0 && given->frame[0] > end && given->frame[0] >= origin &&
           given->frame[0] <= origin + end;
}

static bool open_decoder(scan *self, const settings *given)
{
    decoder_settings wanted = {.flips_tof = given->flip_tof,
                               .tracks_times =
                                   given->has_frame || given->saved_additive ||
                                   (self->file.has_times && settings_want_corrections(given)),
                               .keeps_records = settings_need_counting_pass(given),
                               .memory = given->event_memory};
    memcpy(wanted.columns, given->columns, sizeof wanted.columns);
    if (!check_same_size(&self->file.file) ||
        !decoder_open(&self->events, self->context, &self->file, &wanted))
        return false;
    self->starts =
        allocate(self->events.input.chunk_count + 1, sizeof *self->starts, "the file's index");
    self->part_count = given->frame_count > 0 ? given->frame_count : 1;
    self->parts = allocate(self->part_count, sizeof *self->parts, "the frames");
    return all_ok(self->starts && self->parts);
}

bool scan_read(scan *self, skl_context *context, const settings *given, event_sink *sink,
               void *state)
{
    double start = MPI_Wtime();
    pass first = {sink, state, given->has_frame ? &self->frame : NULL, .is_first = true,
                  .takes_digest = given->checkpoint != NULL};
    self->context = context;
    self->has_frame = given->has_frame;
    if (!open_decoder(self, given) || !take_all_chunks(self, given, &first))
        return false;
    self->frame_is_on_clock = self->counts.used == 0 && frame_fits_clock(self, given);
    if (self->frame_is_on_clock && !take_all_chunks(self, given, &first))
        return false;
    self->reading_seconds = self->events.input.waited;
    self->decoding_seconds = MPI_Wtime() - start - self->reading_seconds - first.sink_seconds;
    return self->counts.used > 0 ||
           FAIL("%s has no events within %s, which is in seconds; it runs from %g to %g s",
                self->file.file.path, given->frame_count > 0 ? "--frames" : "--frame",
                self->counts.span[0], self->counts.span[1]);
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

/* Formats that give rates of randoms and scatter are decoded with the part's duration. */
bool scan_choose_part(scan *self, uint32_t part)
{
    assert(part < self->part_count);
    self->chosen_part = part;
    if (self->part_count == 1)
        return true;
    const time_frame *frame = &self->parts[part].frame;
    self->file.start = self->file.scan_start;
    self->file.duration = self->file.scan_duration;
    return reader_set_frame(&self->file,
                            (double[]){(double)frame->first / 1000, (double)frame->end / 1000});
}

/* The part's first chunk from `number` on that has used events, or the number of chunks. */
static uint64_t find_used_chunk(const scan *self, const scan_part *part, uint64_t number)
{
    while (number < part->end_chunk && self->starts[number + 1].used == self->starts[number].used)
        number++;
    return number < part->end_chunk ? number : self->events.input.chunk_count;
}

/* The totals after each chunk must be those of the first pass, or the file has changed since. */
bool scan_replay(scan *self, event_sink *sink, void *state)
{
    const scan_part *part = &self->parts[self->chosen_part];
    pass later = {sink, state, self->has_frame ? &part->frame : NULL, .is_first = false};
    chunk_start at = {0};
    bool is_same = true;
    for (uint64_t number = find_used_chunk(self, part, part->first_chunk), next = 0;
         is_same && number < part->end_chunk; number = next) {
        next = find_used_chunk(self, part, number + 1);
        at.records = self->starts[number].records;
        if (!take_chunk(self, &later, number, next, &at))
            return false;
        is_same = memcmp(&at.records, &self->starts[number + 1].records, sizeof at.records) == 0;
    }
    return (is_same && at.used == part->prompts) ||
           (agree_on_device_failures(self) &&
            FAIL("%s changed while it was read", self->file.file.path));
}
