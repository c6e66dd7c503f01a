/* SAFIR's coincidence list mode: a header, then 64-bit times and events. */
#include "reader.h"

enum { HEADER_SIZE = 32, TIME_BIT = 63, DELAYED_BIT = 62, TIME_BITS = 48 };

static unsigned field(uint64_t word, unsigned first_bit, unsigned width)
{
    return (unsigned)(word >> first_bit) & ((1U << width) - 1);
}

static bool recognise(const input *file)
{
    static const char safir[] = "SAFIR CListModeData";
    static const char mupet[] = "MUPET CListModeData";
    return input_starts_with(file, safir, sizeof safir) ||
           input_starts_with(file, mupet, sizeof mupet);
}

static bool open_records(reader *self)
{
    if (!recognise(&self->file))
        return FAIL("%s does not start with SAFIR's header", self->file.path);
    self->scanner_kinds = 1U << SCANNER_MAP;
    self->scanner_hint = "its crystal map";
    return reader_set_records(self, HEADER_SIZE, sizeof(uint64_t));
}

static record_kind classify(const uint8_t *record, int64_t *time)
{
    uint64_t word = LOAD(uint64_t, record);
    if (!field(word, TIME_BIT, 1))
        return field(word, DELAYED_BIT, 1) ? RECORD_DELAYED : RECORD_PROMPT;
    *time = (int64_t)(word & ((UINT64_C(1) << TIME_BITS) - 1));
    return RECORD_TAG;
}

static bool decode(const reader *self, const uint8_t *record, engine_event *event)
{
    uint64_t word = LOAD(uint64_t, record);
    uint32_t rows[2];
    for (unsigned end = 0; end < 2; end++) {
        unsigned ring = field(word, 8 * end, 8);
        unsigned detector = field(word, 16 + 16 * end, 16);
        unsigned layer = field(word, 48 + 4 * end, 4);
        if (!crystal_map_find(self->scanner, ring, detector, layer, &rows[end]))
            return false;
    }
    return scanner_join(self->scanner, rows[0], rows[1], event);
}

const reader_format safir_format = {
    .name = "safir",
    .endings = {".safir"},
    .recognise = recognise,
    .open = open_records,
    .classify = classify,
    .decode = decode,
};
