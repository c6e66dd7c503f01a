#include "additive.h"

#include "osem/decode/vectors.h"

#include <errno.h>
#include <stdlib.h>

enum { TERMS_AT_ONCE = 1 << 20, RUN_LENGTH = 1 << 12 };

bool additive_open(additive_file *self, const char *path, uint64_t prompts)
{
    self->prompts = prompts;
    return all_ok(job_rank() != 0 ||
                  (output_open(&self->file, path) && npy_write_header(&self->file, prompts, 1)));
}

/* Writes the terms of consecutive prompts, from `first` on. Whatever the file's position skips
 * reads as zeros. */
static bool write_run(additive_file *self, uint64_t first, const float *terms, size_t count)
{
    off_t skipped = ((off_t)first - (off_t)self->next) * (off_t)sizeof *terms;
    if (skipped != 0 && fseeko(self->file.stream, skipped, SEEK_CUR) != 0)
        return FAIL("cannot write %s: %s", self->file.path, strerror(errno));
    self->next = first + count;
    self->end = self->next > self->end ? self->next : self->end;
    return output_write(&self->file, terms, count * sizeof *terms);
}

static bool write_terms(additive_file *self, uint64_t first_prompt, const numbered_term *terms,
                        size_t count)
{
    float run[RUN_LENGTH];
    for (size_t k = 0; k < count;) {
        uint64_t first = terms[k].prompt;
        size_t length = 0;
        while (k < count && length < RUN_LENGTH && terms[k].prompt == first + length)
            run[length++] = terms[k++].additive;
        if (!write_run(self, first_prompt + first, run, length))
            return false;
    }
    return true;
}

bool additive_write(additive_file *self, decoder *source, const decoded_events *chunk)
{
    uint64_t count = skl_vector_length(chunk->events);
    skl_vector *numbered = NULL;
    numbered_term *terms = allocate(min_of(count, TERMS_AT_ONCE), sizeof *terms, "--save-additive");
    bool ok = all_ok(terms != NULL) && decoder_number_terms(source, chunk, &numbered);
    for (uint64_t first = 0; ok && first < count; first += TERMS_AT_ONCE) {
        size_t piece = min_of(count - first, TERMS_AT_ONCE);
        ok = skelter_ok(skl_vector_read(numbered, first, piece, terms)) &&
             all_ok(job_rank() != 0 ||
                    write_terms(self, source->chunk.before.prompts, terms, piece));
    }
    discard(&numbered);
    free(terms);
    return ok;
}

bool additive_finish(additive_file *self)
{
    return self->end == self->prompts || write_run(self, self->prompts - 1, &(float){0}, 1);
}
