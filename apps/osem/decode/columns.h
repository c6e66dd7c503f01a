/* The .npy files that give each prompt a term: its time of flight, its factor or its additive
 * term. */
#ifndef OSEM_COLUMNS_H
#define OSEM_COLUMNS_H

#include "osem/events/reader.h"

/* Zeroed, it is closed, and stands for a term that is not given. */
typedef struct {
    input file;
    npy_array array;
} column;

/* Local. Close the column whether or not this succeeds. */
bool column_open(column *self, const char *path);
void column_close(column *self);

/* Local. Whether it has a number for each of so many prompts, and perhaps for more. */
bool column_covers(const column *self, uint64_t prompts);

/* Local. Once the prompts are counted: fails unless it has just one number for each. */
bool column_check_length(const column *self, uint64_t prompts, const char *events_path);

/* Collective. A new vector of float with the length and the cuts of `prompts`, that holds the rows
 * from `first` on. */
bool column_load(const column *self, uint64_t first, skl_vector *prompts, skl_vector **terms);

#endif
