/* Text with rows of x1 y1 z1 x2 y2 z2. A block is the rows that start in a range of bytes. */
#include "reader.h"

enum { COLUMNS = 6, SHORTEST_ROW = 2 * COLUMNS };

typedef struct {
    float values[COLUMNS];
} text_record;

static bool recognise(const input *file)
{
    row_table table;
    return rows_find(file, COLUMNS, COLUMNS, &table);
}

static bool open_text(reader *self)
{
    static const char *const names[] = {"x1", "y1", "z1", "x2", "y2", "z2", NULL};
    self->only_prompts = true;
    self->record_size = sizeof(text_record);
    self->block_capacity = READER_BLOCK_BYTES / SHORTEST_ROW + 1;
    self->block_count = (self->file.size + READER_BLOCK_BYTES - 1) / READER_BLOCK_BYTES;
    text_layout *layout = &self->layout.text;
    *layout = (text_layout){.coordinates = {0, 1, 2, 3, 4, 5}};
    if (!rows_find(&self->file, COLUMNS, COLUMNS, &layout->rows))
        return false;
    self->doubtful_line = layout->rows.doubtful_line;
    return rows_follow_names(&self->file, &layout->rows, names, layout->coordinates);
}

static bool take_row(void *state, const double *values)
{
    text_record **next = state;
    for (int k = 0; k < COLUMNS; k++)
        (*next)->values[k] = (float)values[k];
    ++*next;
    return true;
}

static bool load(const reader *self, uint64_t block, void *records, size_t *count)
{
    text_record *next = records;
    bool ok = rows_visit(&self->file, &self->layout.text.rows, block * READER_BLOCK_BYTES,
                         (block + 1) * READER_BLOCK_BYTES, take_row, &next);
    *count = (size_t)(next - (text_record *)records);
    return ok;
}

static bool decode(const reader *self, const uint8_t *record, engine_event *event)
{
    const text_record *row = (const void *)record;
    for (int column = 0; column < COLUMNS; column++) {
        int coordinate = self->layout.text.coordinates[column];
        (coordinate < 3 ? event->from : event->to)[coordinate % 3] = row->values[column];
    }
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
