/* NumPy arrays of end points (N x 6 or N x 2 x 3 reals, or named fields) or of crystal pairs (N x 2
 * integers). */
#include "reader.h"

static bool open_array(reader *self)
{
    npy_array *array = &self->layout.npy;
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
    self->only_prompts = true;

    /* Loading turns a structured array's records into rows of its wanted fields. */
    size_t row_size = array->columns * array->type.size;
    if (!reader_set_records(self, array->data_offset,
                            array->record_size > 0 ? array->record_size : row_size))
        return false;
    self->record_size = row_size;
    return true;
}

static bool load(const reader *self, uint64_t block, void *records, size_t *count)
{
    *count = reader_records_in(self, block);
    return npy_read_rows(&self->file, &self->layout.npy, block * self->block_capacity, *count,
                         records);
}

static int64_t crystal_at(number_type type, const uint8_t *record, size_t end)
{
    double row = number_at(type, record, end);
    return row < 0x1p63 ? (int64_t)row : INT64_MAX;
}

static bool decode(const reader *self, const uint8_t *record, engine_event *event)
{
    number_type type = self->layout.npy.type;
    if (type.kind != 'f')
        return scanner_join(self->scanner, crystal_at(type, record, 0), crystal_at(type, record, 1),
                            event);

    for (size_t axis = 0; axis < 3; axis++) {
        event->from[axis] = (float)number_at(type, record, axis);
        event->to[axis] = (float)number_at(type, record, 3 + axis);
    }
    return true;
}

static bool decode_run(const reader *self, const uint8_t *records, uint64_t stride, size_t count,
                       engine_event *events)
{
    number_type type = self->layout.npy.type;
    if (type.kind != 'f' || type.size != sizeof(float))
        return false;
    const float *ends = (const void *)records;
    float poison = 0; /* 0 times a value is 0 unless the value is not finite */
    for (size_t k = 0; k < count; k++, ends += 6 * stride) {
        poison +=
            (0 * ends[0] + 0 * ends[1] + 0 * ends[2]) + (0 * ends[3] + 0 * ends[4] + 0 * ends[5]);
        events[k] =
            (engine_event){{ends[0], ends[1], ends[2]}, {ends[3], ends[4], ends[5]}, 0, 1, 0};
    }
    return poison == 0;
}

const reader_format npy_format = {
    .name = "npy",
    .endings = {".npy"},
    .recognise = npy_recognise,
    .open = open_array,
    .load = load,
    .decode = decode,
    .decode_run = decode_run,
};
