/* One file, read or written by all ranks. It uses POSIX calls, since MPI-IO can report success
 * for a read past the end and for a write to a full disk. */
#ifndef COMM_FILE_H
#define COMM_FILE_H

#include <limits.h>

#include "comm/comm.h"

typedef struct {
    comm *group;
    const char *path;
    int descriptor;
    bool is_stream; /* written in the order of the calls, whatever their offsets */
    /* What a failed write must undo, known to the first rank. */
    enum { UNDO_NOTHING, UNDO_REMOVE, UNDO_CUT } undo;
    uint64_t old_size;
    char target[PATH_MAX];  /* the path with its links followed */
    char written[PATH_MAX]; /* the target, or a temporary file that will replace it */
} shared_file;

/* These three are collective, take this rank's status so far, and give all ranks the same.
 * Opening checks that the bytes are there, or reserves room for them; after a failed open there
 * is nothing to close. A file that is written from its start to its end appears whole or not at
 * all; `whole` also drops whatever followed. A failed append is cut off again. A stream can
 * be written by a group of one rank only, and is appended to. */
skl_status shared_file_open_to_read(comm *group, skl_status status, const char *path,
                                    uint64_t offset, uint64_t bytes, shared_file *file);
skl_status shared_file_open_to_write(comm *group, skl_status status, const char *path,
                                     uint64_t offset, uint64_t bytes, bool whole,
                                     shared_file *file);
skl_status shared_file_close(shared_file *file, skl_status status);

/* Local. */
skl_status shared_file_read(const shared_file *file, uint64_t offset, size_t bytes, void *data);
skl_status shared_file_write(const shared_file *file, uint64_t offset, size_t bytes,
                             const void *data);

/* Local. All of the bytes, or false with errno set: to 0 if the file ends first. */
bool file_read_fully(int descriptor, uint64_t offset, size_t bytes, void *data);
bool file_write_fully(int descriptor, uint64_t offset, size_t bytes, const void *data);

/* Local. Whether a path is a pipe, or names a descriptor that others may write to as well, as
 * /dev/stdout does. What is written there cannot be taken back. */
bool file_is_stream(const char *path);

/* Local. Whether the process's limit allows a file of that size; if not, errno is EFBIG. */
bool file_may_grow_to(uint64_t size);

/* Local. Creates a file of a new name that starts with `stem`, or gives -1 with errno set. */
int file_create_temporary(int directory, const char *stem, unsigned mode, char *name, size_t size);

#endif
