/* A regular file that is read at any offset. */
#ifndef OSEM_INPUT_H
#define OSEM_INPUT_H

#include "common/failure.h"

#include <string.h>

/* Zeroed, it is closed. */
typedef struct {
    char *path;
    int descriptor;
    uint64_t size;
} input;

bool input_open(input *file, const char *path);
void input_close(input *file);

/* Reads exactly `size` bytes, or fails. */
bool input_read(const input *file, uint64_t offset, size_t size, void *data);
bool input_starts_with(const input *file, const void *magic, size_t size);

/* In either letter case. */
bool path_ends_with(const char *path, const char *ending);

/* The path of the file `name` + `ending`, where a relative name counts from the folder that
 * holds `path`. The caller frees it. */
char *path_beside(const char *path, const char *name, const char *ending);

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the formats are little-endian");

/* The value of a type at an address that need not be aligned. */
#define LOAD(type, address) (*(type *)memcpy(&(type){0}, address, sizeof(type)))

#endif
