/* The records in a reader's file: what the formats share. reader.c calls the formats, and they
 * call this. */
#include "reader.h"

#include <assert.h>
#include <inttypes.h>

bool reader_set_records(reader *self, uint64_t offset, size_t record_size)
{
    assert(record_size > 0);
    if (self->file.size < offset)
        return FAIL("%s is cut short within its header", self->file.path);
    uint64_t bytes = self->file.size - offset;
    if (bytes % record_size != 0)
        return FAIL("%s is cut short: its last record has %" PRIu64 " of %zu bytes",
                    self->file.path, bytes % record_size, record_size);
    self->data_offset = offset;
    self->layout.size = (uint32_t)record_size;
    self->length = bytes / record_size;
    return true;
}

bool reader_load(const reader *self, uint64_t first, uint64_t end, void *records, size_t *count)
{
    assert(first <= end);
    if (self->format->load)
        return self->format->load(self, first, end, records, count);
    size_t size = self->layout.size;
    *count = end - first;
    return input_read(&self->file, self->data_offset + first * size, *count * size, records);
}

void reader_expect_numbered_prompts(reader *self)
{
    /* The built-in mMR counts its gaps as crystals, which these numbers do not. */
    self->scanner_kinds = ~(1U << SCANNER_NONE | 1U << SCANNER_MMR);
    self->scanner_hint = "a .hscan or a table of its crystals, a .geom, or YRT-PET's .json";
    self->has_times = true;
    self->layout.starts_with_time = true;
}
