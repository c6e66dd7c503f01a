/* Text with rows of x1 y1 z1 x2 y2 z2. The host parses it into records of six floats. */
#include "reader.h"

/* In the shortest row, each value is one digit and one separator or line ending. */
enum { COLUMNS = 6, SHORTEST_ROW = 2 * COLUMNS };

typedef struct {
    float values[COLUMNS];
} text_record;

static const char *const namings[][TITLES_MAX_WANTED] = {
    {"x1", "y1", "z1", "x2", "y2", "z2"},
    {"globalposx1", "globalposy1", "globalposz1", "globalposx2", "globalposy2", "globalposz2"},
    {"postpositionx1", "postpositiony1", "postpositionz1", "postpositionx2", "postpositiony2",
     "postpositionz2"},
    {"posx1", "posy1", "posz1", "posx2", "posy2", "posz2"},
    {"x0", "y0", "z0", "x1", "y1", "z1"},
    {"xa", "ya", "za", "xb", "yb", "zb"},
    {"x", "y", "z", "x", "y", "z"},
    {NULL},
};

const wanted_columns end_point_columns = {COLUMNS, .optional = -1, .namings = namings};

static bool recognise(const input *file)
{
    row_table table;
    return rows_find(file, &end_point_columns, &table);
}

static bool open_text(reader *self)
{
    self->layout = (record_layout){
        .encoding = ENCODING_POINTS, .size = sizeof(text_record), .number_size = sizeof(float)};
    self->length = self->file.size;
    self->min_record_length = SHORTEST_ROW;
    bool ok = rows_find(&self->file, &end_point_columns, &self->table.text);
    self->skipped = self->table.text.skipped;
    return ok;
}

static bool store_row(void *state, const double *values)
{
    text_record **next = state;
    for (int k = 0; k < COLUMNS; k++)
        (*next)->values[k] = (float)values[k];
    ++*next;
    return true;
}

static bool load(const reader *self, uint64_t first, uint64_t end, void *records, size_t *count)
{
    text_record *next = records;
    bool ok = rows_visit(&self->file, &self->table.text, first, end, store_row, &next);
    *count = (size_t)(next - (text_record *)records);
    return ok;
}

const reader_format text_format = {
    .name = "text",
    .endings = {".txt", ".csv", ".tsv"},
    .recognise = recognise,
    .open = open_text,
    .load = load,
};
