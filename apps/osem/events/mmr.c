/* The Siemens mMR's 32-bit list mode. Its size is trusted, so its Interfile header is not read. */
#include "reader.h"

/* What a word's top three bits are for a time, and the bits below them. */
enum { TIME_TAG = 4, TIME_MASK = (1 << 29) - 1, OFFSET_MASK = (1 << 30) - 1 };

static bool open_words(reader *self)
{
    self->scanner_kinds = 1U << SCANNER_MMR;
    self->scanner_hint = "mmr, which is the default";
    self->default_scanner = strdup("mmr");
    return (self->default_scanner || FAIL("out of memory")) &&
           reader_set_records(self, 0, sizeof(uint32_t));
}

static record_kind classify(const uint8_t *record, int64_t *time)
{
    uint32_t word = LOAD(uint32_t, record);
    if (word >> 31 == 0)
        return word >> 30 ? RECORD_PROMPT : RECORD_DELAYED;
    if (word >> 29 == TIME_TAG)
        *time = word & TIME_MASK;
    return RECORD_TAG;
}

static bool decode(const reader *self, const uint8_t *record, engine_event *event)
{
    uint32_t rows[2];
    return mmr_decode_offset(self->scanner, LOAD(uint32_t, record) & OFFSET_MASK, rows) &&
           scanner_join(self->scanner, rows[0], rows[1], event);
}

const reader_format mmr_format = {
    .name = "mmr",
    .endings = {".l"},
    .open = open_words,
    .classify = classify,
    .decode = decode,
};
