/* Reads used events by their index, a block at a time, with the terms that other files give them.
 * Nothing here communicates. */
#ifndef OSEM_CURSOR_H
#define OSEM_CURSOR_H

#include "census.h"

typedef enum { COLUMN_TOF, COLUMN_MULTIPLICATIVE, COLUMN_ADDITIVE, COLUMN_COUNT } column_role;

/* A .npy file with one number for each prompt. */
typedef struct {
    input file;
    npy_array array;
    void *values; /* of the loaded block's prompts */
} column;

/* A used event within its block. */
typedef struct {
    uint32_t record, prompt;
} event_place;

/* Zeroed, it is closed. */
typedef struct {
    const census *index;
    column columns[COLUMN_COUNT];
    bool flip_tof;

    uint64_t begin, end; /* the used events of the loaded block */
    uint64_t first_prompt;
    uint8_t *records;
    event_place *places; /* NULL if every record is used */
} cursor;

/* A path is NULL for a column that is not given. Close the cursor whether or not this succeeds. */
bool cursor_open(cursor *self, const census *index, const char *const paths[COLUMN_COUNT],
                 bool flip_tof);
void cursor_close(cursor *self);

/* events[k] becomes used event first + k * stride, checked as the engine requires. */
bool cursor_read(cursor *self, uint64_t first, uint64_t stride, size_t count, engine_event *events);

#endif
