/* NumPy arrays of end points (N x 6 or N x 2 x 3 reals) or of crystal pairs (N x 2 integers). */
#include "reader.h"

static bool open_array(reader *self)
{
    npy_array *array = &self->layout.npy;
    if (!npy_read_header(&self->file, array))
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
    return reader_set_records(self, array->data_offset, array->columns * array->type.size);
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
    if (type.size == sizeof(float)) {
        memcpy(event->from, record, sizeof event->from);
        memcpy(event->to, record + sizeof event->from, sizeof event->to);
        return true;
    }
    for (size_t axis = 0; axis < 3; axis++) {
        event->from[axis] = (float)number_at(type, record, axis);
        event->to[axis] = (float)number_at(type, record, 3 + axis);
    }
    return true;
}

const reader_format npy_format = {
    .name = "npy",
    .endings = {".npy"},
    .recognise = npy_recognise,
    .open = open_array,
    .load = load,
    .decode = decode,
};
