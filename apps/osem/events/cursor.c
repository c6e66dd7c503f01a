#include "cursor.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { BLOCKS_AHEAD = 4 };

static bool open_column(column *self, const char *path, const census *index)
{
    if (!input_open(&self->file, path) || !npy_read_header(&self->file, NULL, &self->array))
        return false;
    if (self->array.rows != index->prompts || self->array.columns != 1)
        return FAIL("%s has the wrong length: it is %s, and needs one number for each of the "
                    "%" PRIu64 " prompts in %s",
                    path, self->array.description, index->prompts, index->source->file.path);
    self->values = allocate(index->source->block_capacity, self->array.type.size, path);
    return self->values != NULL;
}

bool cursor_open(cursor *self, const census *index, const char *const paths[COLUMN_COUNT],
                 bool flip_tof)
{
    *self = (cursor){.index = index, .flip_tof = flip_tof};
    for (int role = 0; role < COLUMN_COUNT; role++)
        if (paths[role] && !open_column(&self->columns[role], paths[role], index))
            return false;
    const reader *source = index->source;
    self->records = allocate(source->block_capacity, source->record_size, "reading events");
    if (!self->records || census_takes_all(index))
        return self->records != NULL;
    self->places = allocate(source->block_capacity, sizeof *self->places, "reading events");
    return self->places != NULL;
}

void cursor_close(cursor *self)
{
    for (int role = 0; role < COLUMN_COUNT; role++) {
        input_close(&self->columns[role].file);
        free(self->columns[role].values);
    }
    free(self->records);
    free(self->places);
    *self = (cursor){0};
}

/* Returns how many of the records are used. */
static uint64_t locate_events(cursor *self, size_t count, const block_start *start)
{
    const reader *source = self->index->source;
    uint64_t prompts = start[1].prompts - start->prompts;
    int64_t time = start->time;
    uint32_t prompt = 0;
    uint64_t used = 0;
    for (uint32_t record = 0; record < count && prompt < prompts; record++) {
        const uint8_t *at = self->records + record * source->record_size;
        if (source->format->classify(at, &time) != RECORD_PROMPT)
            continue;
        if (census_in_frame(self->index, time))
            self->places[used++] = (event_place){record, prompt};
        prompt++;
    }
    return used;
}

static bool load_block(cursor *self, uint64_t block)
{
    const reader *source = self->index->source;
    const block_start *start = &self->index->starts[block];
    size_t count = 0;
    self->begin = self->end = 0;
    input_expect(&source->file, source->data_offset + (block + BLOCKS_AHEAD) * READER_BLOCK_BYTES,
                 READER_BLOCK_BYTES);
    if (!reader_load(source, block, self->records, &count))
        return false;
    if ((self->places ? locate_events(self, count, start) : count) != start[1].used - start->used)
        return FAIL("%s changed while it was read", source->file.path);

    for (column *terms = self->columns; terms < self->columns + COLUMN_COUNT; terms++)
        if (terms->values && !npy_read_rows(&terms->file, &terms->array, start->prompts,
                                            start[1].prompts - start->prompts, terms->values))
            return false;
    self->begin = start->used;
    self->end = start[1].used;
    self->first_prompt = start->prompts;
    return true;
}

static bool fail_at_prompt(const cursor *self, const char *path, uint32_t prompt)
{
    return FAIL("%s, prompt %" PRIu64 " (from 0): %s", path, self->first_prompt + prompt,
                failure_message());
}

static inline bool complete_term(const cursor *self, column_role role, uint32_t prompt, float *term)
{
    static const char *const names[] = {"time of flight", "multiplicative term", "additive term"};
    const column *given = &self->columns[role];
    if (given->values)
        *term = (float)number_at(given->array.type, given->values, prompt);
    if (*term <= FLT_MAX && *term >= (role == COLUMN_TOF ? -FLT_MAX : 0))
        return true;
    failure_describe("its %s, %g, is %s", names[role], (double)*term,
                     isfinite(*term) ? "negative" : "not finite");
    return fail_at_prompt(self, given->values ? given->file.path : self->index->source->file.path,
                          prompt);
}

static bool has_finite_ends(const engine_event *event)
{
    bool finite = true;
    for (int axis = 0; axis < 3; axis++)
        finite &= (fabsf(event->from[axis]) <= FLT_MAX) & (fabsf(event->to[axis]) <= FLT_MAX);
    return finite || FAIL("a coordinate is not finite");
}

static event_place place_of(const cursor *self, uint64_t within)
{
    return self->places ? self->places[within] : (event_place){(uint32_t)within, (uint32_t)within};
}

/* These two take every stride-th used event of the loaded block, from its first-th on. */

static bool decode_events(const cursor *self, uint64_t first, uint64_t stride, size_t count,
                          engine_event *events)
{
    const reader *source = self->index->source;
    const reader_format *format = source->format;
    if (!self->places && format->decode_run &&
        format->decode_run(source, self->records + first * source->record_size, stride, count,
                           events))
        return true;
    for (size_t k = 0; k < count; k++) {
        event_place place = place_of(self, first + k * stride);
        events[k] = (engine_event){.multiplicative = 1};
        if (!format->decode(source, self->records + place.record * source->record_size,
                            &events[k]) ||
            !has_finite_ends(&events[k]))
            return fail_at_prompt(self, source->file.path, place.prompt);
    }
    return true;
}

static bool complete_terms(const cursor *self, uint64_t first, uint64_t stride, size_t count,
                           engine_event *events)
{
    const reader *source = self->index->source;
    bool has_terms = source->has_tof || source->has_attenuation || source->has_normalisation ||
                     source->has_additive;
    for (int role = 0; role < COLUMN_COUNT; role++)
        has_terms |= self->columns[role].values != NULL;

    for (size_t k = 0; has_terms && k < count; k++) {
        uint32_t prompt = place_of(self, first + k * stride).prompt;
        if (!complete_term(self, COLUMN_TOF, prompt, &events[k].tof) ||
            !complete_term(self, COLUMN_MULTIPLICATIVE, prompt, &events[k].multiplicative) ||
            !complete_term(self, COLUMN_ADDITIVE, prompt, &events[k].additive))
            return false;
        if (self->flip_tof)
            events[k].tof = -events[k].tof;
    }
    return true;
}

bool cursor_read(cursor *self, uint64_t first, uint64_t stride, size_t count, engine_event *events)
{
    for (size_t done = 0, run = 0; done < count; done += run) {
        uint64_t index = first + done * stride;
        if ((index < self->begin || index >= self->end) &&
            !load_block(self, census_find(self->index, index)))
            return false;
        run = (self->end - index - 1) / stride + 1;
        run = run < count - done ? run : count - done;
        if (!decode_events(self, index - self->begin, stride, run, events + done) ||
            !complete_terms(self, index - self->begin, stride, run, events + done))
            return false;
    }
    return true;
}
