/* Text with rows of x1 y1 z1 x2 y2 z2. A block is the rows that start in a range of bytes. */
#include "reader.h"

enum { COLUMNS = 6, SHORTEST_ROW = 2 * COLUMNS };

typedef struct {
    float ends[2][3];
} text_record;

static bool recognise(const input *file)
{
    row_table table;
    return rows_find(file, COLUMNS, COLUMNS, &table);
}

static bool open_text(reader *self)
{
    self->only_prompts = true;
    self->record_size = sizeof(text_record);
    self->block_capacity = READER_BLOCK_BYTES / SHORTEST_ROW + 1;
    self->block_count = (self->file.size + READER_BLOCK_BYTES - 1) / READER_BLOCK_BYTES;
    return rows_find(&self->file, COLUMNS, COLUMNS, &self->layout.text);
}

static bool take_row(void *state, const double *values)
{
    text_record **next = state;
    for (int k = 0; k < COLUMNS; k++)
        (*next)->ends[k / 3][k % 3] = (float)values[k];
    ++*next;
    return true;
}

static bool load(const reader *self, uint64_t block, void *records, size_t *count)
{
    text_record *next = records;
    bool ok = rows_visit(&self->file, &self->layout.text, block * READER_BLOCK_BYTES,
                         (block + 1) * READER_BLOCK_BYTES, take_row, &next);
    *count = (size_t)(next - (text_record *)records);
    return ok;
}

static bool decode(const reader *self, const uint8_t *record, engine_event *event)
{
    (void)self;
    const text_record *row = (const void *)record;
    memcpy(event->from, row->ends[0], sizeof event->from);
    memcpy(event->to, row->ends[1], sizeof event->to);
    return true;
}

const reader_format text_format = {
    .name = "text",
    .endings = {".txt", ".csv", ".tsv"},
    .recognise = recognise,
    .open = open_text,
    .load = load,
    .decode = decode,
};
