#include "census.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The first whole ms that is not before a time. 0.3 s is 300 ms, whichever way it was rounded. */
static int64_t to_milliseconds(double seconds, int64_t origin)
{
    double milliseconds = fmax(0, ceil(seconds * 1000 - 1e-6));
    return milliseconds < 0x1p62 ? origin + (int64_t)milliseconds : INT64_MAX;
}

bool census_open(census *self, const reader *source, const double *frame)
{
    *self = (census){
        .source = source,
        .first_time = frame ? to_milliseconds(frame[0], source->time_origin) : 0,
        .end_time = frame ? to_milliseconds(frame[1], source->time_origin) : INT64_MAX,
        .tallies = allocate(source->block_count, sizeof *self->tallies, "the file's index"),
        .starts = allocate(source->block_count + 1, sizeof *self->starts, "the file's index"),
    };
    return self->tallies && self->starts;
}

void census_close(census *self)
{
    free(self->tallies);
    free(self->starts);
    *self = (census){0};
}

static block_tally tally(const census *self, const uint8_t *records, size_t count)
{
    if (census_takes_all(self))
        return (block_tally){.prompts = (int64_t)count, .leading = (int64_t)count};
    record_kind (*classify)(const uint8_t *, int64_t *) = self->source->format->classify;
    size_t record_size = self->source->record_size;
    block_tally found = {0};
    int64_t time = -1;
    for (size_t k = 0; k < count; k++) {
        record_kind kind = classify(records + k * record_size, &time);
        found.delayed += kind == RECORD_DELAYED;
        if (kind == RECORD_PROMPT) {
            found.prompts++;
            found.leading += time < 0;
            found.framed += census_in_frame(self, time);
        }
    }
    found.end_time = time + 1;

    int64_t first = -1;
    for (size_t k = 0; time >= 0 && first < 0; k++)
        classify(records + k * record_size, &first);
    found.start_time = first + 1;
    return found;
}

bool census_count(census *self, uint64_t first, uint64_t end)
{
    const reader *source = self->source;
    bool size_tells = census_takes_all(self) && source->record_count > 0;
    uint8_t *records = allocate(source->block_capacity, source->record_size, "reading events");
    bool ok = records != NULL;
    for (uint64_t block = first; ok && block < end; block++) {
        size_t count = size_tells ? reader_records_in(source, block) : 0;
        ok = size_tells || reader_load(source, block, records, &count);
        if (ok)
            self->tallies[block] = tally(self, records, count);
    }
    free(records);
    return ok;
}

bool census_conclude(census *self)
{
    int64_t origin = self->source->time_origin, start_time = 0;
    block_start at = {.time = origin};
    for (uint64_t block = 0; block < self->source->block_count; block++) {
        const block_tally *found = &self->tallies[block];
        self->starts[block] = at;
        at.used +=
            (uint64_t)(found->framed + (census_in_frame(self, at.time) ? found->leading : 0));
        at.prompts += (uint64_t)found->prompts;
        at.time = found->end_time > 0 ? found->end_time - 1 : at.time;
        start_time = start_time > 0 ? start_time : found->start_time;
        self->delayed += (uint64_t)found->delayed;
    }
    self->starts[self->source->block_count] = at;
    self->prompts = at.prompts;
    self->used = at.used;
    self->span[0] = start_time > 0 ? (double)(start_time - 1 - origin) / 1000 : 0;
    self->span[1] = (double)(at.time - origin) / 1000;
    free(self->tallies);
    self->tallies = NULL;

    const char *path = self->source->file.path;
    if (self->prompts == 0)
        return FAIL("%s has no events to use: no prompts, and %" PRIu64 " delayed", path,
                    self->delayed);
    return self->used > 0 ||
           FAIL("%s has no events within --frame, which is in seconds; it runs from %g to %g s",
                path, self->span[0], self->span[1]);
}

uint64_t census_find(const census *self, uint64_t index)
{
    uint64_t low = 0;
    uint64_t high = self->source->block_count;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        if (self->starts[middle].used <= index)
            low = middle;
        else
            high = middle;
    }
    return low;
}
