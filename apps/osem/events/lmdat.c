/* YRT-PET's list mode without optional fields: a time and two crystals, 32 bits each. */
#include "reader.h"

enum { FIRST_CRYSTAL = 4, SECOND_CRYSTAL = 8, RECORD_SIZE = 12 };

static bool open_records(reader *self)
{
    reader_expect_numbered_prompts(self);
    return reader_set_records(self, 0, RECORD_SIZE);
}

static bool decode(const reader *self, const uint8_t *record, engine_event *event)
{
    return scanner_join(self->scanner, LOAD(uint32_t, record + FIRST_CRYSTAL),
                        LOAD(uint32_t, record + SECOND_CRYSTAL), event);
}

const reader_format lmdat_format = {
    .name = "lmdat",
    .endings = {".lmdat"},
    .open = open_records,
    .classify = reader_classify_timed_prompt,
    .decode = decode,
};
