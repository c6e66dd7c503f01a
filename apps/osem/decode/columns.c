#include "columns.h"

#include "threads.h"
#include "vectors.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PIECE_ROWS = 1 << 16 };

bool column_open(column *self, const char *path)
{
    return input_open(&self->file, path) && npy_read_header(&self->file, NULL, &self->array);
}

void column_close(column *self)
{
    input_close(&self->file);
}

bool column_covers(const column *self, uint64_t prompts)
{
    return !self->file.path || (self->array.columns == 1 && self->array.rows >= prompts);
}

bool column_check_length(const column *self, uint64_t prompts, const char *events_path)
{
    return !self->file.path || (self->array.columns == 1 && self->array.rows == prompts) ||
           FAIL("%s has the wrong length: it is %s, and needs one number for each of the %" PRIu64
                " prompts in %s",
                self->file.path, self->array.description, prompts, events_path);
}

typedef struct {
    const column *source;
    uint64_t first, count;
    float *terms;
} column_rows;

static bool read_piece(void *state, uint64_t piece)
{
    const column_rows *rows = state;
    const column *source = rows->source;
    number_type type = source->array.type;
    uint64_t done = piece * PIECE_ROWS, count = min_of(rows->count - done, PIECE_ROWS);
    float *terms = rows->terms + done;
    if (type.kind == 'f' && type.size == sizeof(float))
        return npy_read_rows(&source->file, &source->array, rows->first + done, count, terms);

    void *numbers = allocate(count, type.size, source->file.path);
    bool ok =
        numbers && npy_read_rows(&source->file, &source->array, rows->first + done, count, numbers);
    for (uint64_t k = 0; ok && k < count; k++)
        terms[k] = (float)number_at(type, numbers, k);
    free(numbers);
    return ok;
}

bool column_load(const column *self, uint64_t first, skl_vector *prompts, skl_vector **terms)
{
    skl_part part;
    if (!skelter_ok(skl_vector_create_like(prompts, "float", terms)))
        return false;
    bool ok = skelter_ok(skl_vector_acquire(*terms, SKL_WRITE, &part));
    if (ok) {
        column_rows rows = {self, first + part.first, part.count, part.data};
        thread_team team;
        team_start(&team, divide_up(part.count, PIECE_ROWS), read_piece, &rows);
        ok = team_finish(&team);
        ok = skelter_ok(skl_vector_release(*terms)) && ok;
    }
    return all_ok(ok);
}
