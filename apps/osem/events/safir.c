/* SAFIR's coincidence list mode: a header, then 64-bit times and events. */
#include "reader.h"

enum { HEADER_SIZE = 32 };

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
    self->layout.encoding = ENCODING_SAFIR;
    self->has_delayed = self->has_times = true;
    return reader_set_records(self, HEADER_SIZE, sizeof(uint64_t));
}

const reader_format safir_format = {
    .name = "safir",
    .endings = {".safir"},
    .recognise = recognise,
    .open = open_records,
};
