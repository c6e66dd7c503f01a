/* --save-additive: each prompt's additive term, in a .npy that --additive takes. The frames fill in
 * their own prompts, and any other has 0. All calls are collective but the last. */
#ifndef OSEM_ADDITIVE_H
#define OSEM_ADDITIVE_H

#include "common/output.h"
#include "osem/decode/decoder.h"

/* Zeroed, it is closed. Only the first rank opens the file. */
typedef struct {
    output file;
    uint64_t prompts;
    uint64_t next; /* the prompt at the file's position */
    uint64_t end;  /* one past the last prompt that has been written */
} additive_file;

bool additive_open(additive_file *self, const char *path, uint64_t prompts);

/* For events of the decoder's loaded chunk. */
bool additive_write(additive_file *self, decoder *source, const decoded_events *chunk);

/* Local, on the first rank. Makes the file whole, for the caller to commit or discard. */
bool additive_finish(additive_file *self);

#endif
