/* YRT-PET's list mode: a time in ms and two crystals, then perhaps a time of flight in ps, and then
 * perhaps the randoms in counts per second. All have 32 bits, and no header says which are there.
 *
 * The two optional fields mean what CASToR's do, so its decoder serves. That includes the sign:
 * YRT-PET's projectors move a positive time towards the second crystal, and its converter copies
 * CASToR's times unchanged, although its manual describes the opposite. */
#include "reader.h"

#include <assert.h>
#include <math.h>

enum { FIELD_SIZE = 4, PLAIN_SIZE = 3 * FIELD_SIZE, MAX_SIZE = 5 * FIELD_SIZE };

/* Whether the file holds whole records of this size, and the first few have what could be crystals.
 * A float in a crystal's place is far beyond any scanner's numbers. */
static bool fits_record_size(const input *file, size_t size)
{
    enum { RECORDS_SEEN = 64 };
    uint8_t start[RECORDS_SEEN * MAX_SIZE];
    size_t length = file->size < RECORDS_SEEN * size ? file->size : RECORDS_SEEN * size;
    if (file->size % size != 0 || !input_read(file, 0, length, start))
        return false;
    for (const uint8_t *at = start + FIELD_SIZE; at < start + length; at += size)
        if ((LOAD(uint32_t, at) | LOAD(uint32_t, at + FIELD_SIZE)) >= SCANNER_MAX_CRYSTALS)
            return false;
    return true;
}

/* Fails only if the file does not fit this size but fits another. Other faults are reported
 * later. */
static bool check_record_size(const input *file, size_t size)
{
    static const char *const advice[] = {"none", "tof or randoms", "tof,randoms"};
    if (fits_record_size(file, size))
        return true;
    for (size_t fields = 0; fields <= 2; fields++)
        if (fits_record_size(file, PLAIN_SIZE + fields * FIELD_SIZE))
            return FAIL("%s seems to have records of %zu bytes, not %zu; give --lmdat-fields %s",
                        file->path, PLAIN_SIZE + fields * FIELD_SIZE, size, advice[fields]);
    return true;
}

/* From the start of the first event's ms to the end of the last one's. */
static bool find_duration(reader *self)
{
    uint32_t first = 0, last = 0;
    if (!input_read(&self->file, 0, FIELD_SIZE, &first) ||
        !input_read(&self->file, self->file.size - self->layout.size, FIELD_SIZE, &last))
        return false;
    if (last <= first)
        return FAIL("%s gives its randoms per second, but its times run from %u to %u ms, so the "
                    "scan's length is unknown",
                    self->file.path, first, last);
    self->start = self->scan_start = first / 1000.0;
    self->duration = self->scan_duration = (last - first + 1.0) / 1000;
    return true;
}

/* Gives its width in ps. Randoms fill the coincidence window evenly, so some among the first
 * events are near its edges. This is used only for records that have all five fields. */
static bool estimate_coincidence_window(const reader *self, double *width)
{
    enum { STEP = 1024, RECORDS_SEEN = 256 * STEP };
    assert(self->layout.size == MAX_SIZE);
    float piece[STEP][MAX_SIZE / FIELD_SIZE];
    for (uint64_t first = 0; first < self->length && first < RECORDS_SEEN; first += STEP) {
        size_t count = 0;
        uint64_t end = first + STEP < self->length ? first + STEP : self->length;
        if (!reader_load(self, first, end, piece, &count))
            return false;
        for (size_t k = 0; k < count; k++)
            *width = fmax(*width, 2.0 * fabsf(piece[k][PLAIN_SIZE / FIELD_SIZE]));
    }
    return (*width > 0 && isfinite(*width)) ||
           FAIL("the times of flight in %s do not show the coincidence window; give --lmdat-window",
                self->file.path);
}

/* The file gives randoms per second over the whole coincidence window. To use them, the decoder
 * needs the scan's duration and that window's width. */
static bool find_randoms_scale(reader *self)
{
    double width = self->request.lmdat_window; /* of the coincidence window, in ps */
    if (!find_duration(self) ||
        (self->has_tof && width == 0 && !estimate_coincidence_window(self, &width)))
        return false;
    self->tof_range = self->has_tof ? MM_PER_PS * width : 1;
    return true;
}

static bool open_records(reader *self)
{
    self->has_tof = self->request.lmdat_fields & LMDAT_TOF;
    self->has_additive = self->request.lmdat_fields & LMDAT_RANDOMS;
    uint32_t size = PLAIN_SIZE + FIELD_SIZE * (uint32_t)(self->has_tof + self->has_additive);
    self->layout = (record_layout){
        .encoding = size == PLAIN_SIZE ? ENCODING_PAIRS : ENCODING_CASTOR,
        .ends = FIELD_SIZE,
        .number_size = FIELD_SIZE,
        .tof = self->has_tof ? PLAIN_SIZE : 0,
        .randoms = self->has_additive ? size - FIELD_SIZE : 0,
        .max_pairs = 1,
    };
    reader_expect_numbered_prompts(self);
    return check_record_size(&self->file, size) && reader_set_records(self, 0, size) &&
           (!self->has_additive || find_randoms_scale(self));
}

const reader_format lmdat_format = {
    .name = "lmdat",
    .endings = {".lmdat"},
    .open = open_records,
};
