/* Output files that appear whole or not at all. The contents go to a temporary file in the same
 * folder, which output_commit renames. Devices, pipes and open descriptors cannot be replaced in
 * that way, and are written directly. Nothing here communicates: let one rank write, then agree. */
#ifndef APPS_OUTPUT_H
#define APPS_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* Zeroed, it is closed. */
typedef struct {
    FILE *stream;
    const char *path; /* as the user wrote it; not copied */
    char *target;     /* with links followed; NULL if the file is written directly */
    char *temporary;
    bool named; /* temporary exists in the file system */
} output;

/* Whether path could be written, for use before the work starts. Leaves nothing behind. */
bool output_check(const char *path);

/* Whether two paths name one regular file, existing or not. */
bool output_same_file(const char *first, const char *second);

/* Until output_commit, a file at path stays as it was, unless path names an open descriptor as
 * /dev/stdout does: that is written to where it stands. Errors of fprintf to the stream are found
 * by output_flush. */
bool output_open(output *file, const char *path);
bool output_write(output *file, const void *data, size_t size);

/* Puts the contents on the disk. */
bool output_flush(output *file);

/* Both close the file, whatever happens, and accept a closed one. */
bool output_commit(output *file);
void output_discard(output *file);

/* Commits every file if ok holds and all of them reach the disk, and otherwise discards them. */
bool output_finish_all(output *files, size_t count, bool ok);

#endif
