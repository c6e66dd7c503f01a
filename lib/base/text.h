/* A growing string. A failed allocation is remembered, so callers check once, at the end. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>

#include "base/status.h"

/* A zeroed one is the empty string. */
typedef struct {
    char *data;
    size_t length, capacity;
    bool failed;
} text;

void text_append(text *to, const char *data, size_t length);
void text_add(text *to, const char *string);
void text_format(text *to, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Appends another text, and its failure if it has one. */
void text_join(text *to, const text *from);

/* SKL_ERR_MEMORY if anything could not be appended. */
skl_status text_status(const text *built);

/* Never NULL. */
const char *text_string(const text *built);
void text_free(text *built);

/* A string of the first `length` characters, for the caller to free. */
skl_status string_copy(const char *data, size_t length, char **copy);

#endif
