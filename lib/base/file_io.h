/* POSIX file calls, with the retries and checks that every caller needs. Those that fail set errno,
 * and no message. */
#ifndef BASE_FILE_IO_H
#define BASE_FILE_IO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These move all of the bytes, or return false. errno is 0 if the file ended first. */
bool file_read_fully(int descriptor, uint64_t offset, size_t bytes, void *data);
bool file_write_fully(int descriptor, uint64_t offset, size_t bytes, const void *data);
bool file_write_stream(int descriptor, size_t bytes, const void *data);

/* The descriptor of this process that a path such as /dev/stdout or /dev/fd/3 stands for, or -1. */
int file_named_descriptor(const char *path);

/* Whether a path is a pipe, or names a descriptor that others may write to as well, as /dev/stdout
 * does. What is written there cannot be taken back. */
bool file_is_stream(const char *path);

/* Whether the process's limit allows a file of that size; if not, errno is EFBIG. */
bool file_may_grow_to(uint64_t size);

/* Creates a file with a new name that starts with `stem`, and gives its descriptor or -1. The name
 * goes to `name`, which has room for `size` bytes. */
int file_create_temporary(int directory, const char *stem, unsigned mode, char *name, size_t size);

#endif
