/* NumPy arrays of end points (N x 6 or N x 2 x 3 reals, or named fields) or of crystal pairs (N x 2
 * integers). */
#include "reader.h"

static bool open_array(reader *self)
{
    npy_array *array = &self->table.npy;
    if (!npy_read_header(&self->file, &end_point_columns, array))
        return false;
    bool points = array->type.kind == 'f' && array->columns == 6 &&
                  (array->dimensions == 2 || array->shape[2] == 3);
    bool pairs = array->type.kind != 'f' && array->columns == 2 && array->dimensions == 2;
    if (!points && !pairs)
        return FAIL("%s is %s, but events are N x 6 or N x 2 x 3 floats, or N x 2 integers",
                    self->file.path, array->description);
    if (pairs) {
        self->scanner_kinds = ~(1U << SCANNER_NONE);
        self->scanner_hint = "the table of crystals that its pairs are rows of";
    }

    /* Loading turns a structured array's records into rows of its wanted fields. */
    size_t row_size = array->columns * array->type.size;
    if (!reader_set_records(self, array->data_offset,
                            array->record_size > 0 ? array->record_size : row_size))
        return false;
    self->layout = (record_layout){.encoding = pairs ? ENCODING_PAIRS : ENCODING_POINTS,
                                   .size = (uint32_t)row_size,
                                   .number_size = (uint32_t)array->type.size,
                                   .is_signed = array->type.kind == 'i'};
    return true;
}

static bool load(const reader *self, uint64_t first, uint64_t end, void *records, size_t *count)
{
    *count = end - first;
    return npy_read_rows(&self->file, &self->table.npy, first, *count, records);
}

const reader_format npy_format = {
    .name = "npy",
    .endings = {".npy"},
    .recognise = npy_recognise,
    .open = open_array,
    .load = load,
};
