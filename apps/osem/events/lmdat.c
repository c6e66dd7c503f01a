/* YRT-PET's list mode without optional fields: a time and two crystals, 32 bits each. */
#include "reader.h"

enum { FIRST_CRYSTAL = 4, RECORD_SIZE = 12 };

static bool open_records(reader *self)
{
    self->layout = (record_layout){
        .encoding = ENCODING_PAIRS, .ends = FIRST_CRYSTAL, .number_size = sizeof(uint32_t)};
    reader_expect_numbered_prompts(self);
    return reader_set_records(self, 0, RECORD_SIZE);
}

const reader_format lmdat_format = {
    .name = "lmdat",
    .endings = {".lmdat"},
    .open = open_records,
};
