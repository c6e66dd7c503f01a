/* One file, read or written by all ranks. It uses POSIX calls, since MPI-IO can report success
 * for a read past the end and for a write to a full disk. */
#ifndef COMM_FILE_H
#define COMM_FILE_H

#include <limits.h>

#include "base/file_io.h"
#include "comm/agreement.h"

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

/* The next three calls are collective. Each takes this rank's status so far, and returns the same
 * status on all ranks. After a failed open there is nothing to close. */

/* Checks that the file has these bytes. */
skl_status shared_file_open_to_read(comm *group, skl_status status, const char *path,
                                    uint64_t offset, uint64_t bytes, shared_file *file);

/* Reserves room for these bytes. A file that is written from its start to its end appears whole or
 * not at all, and a failed append is cut off again. `whole` drops all of the old contents, even if
 * they were longer. A stream can be written by a group of one rank only, and is appended to. */
skl_status shared_file_open_to_write(comm *group, skl_status status, const char *path,
                                     uint64_t offset, uint64_t bytes, bool whole,
                                     shared_file *file);

/* Completes the write if every rank's status is SKL_OK, and otherwise undoes it as said above. */
skl_status shared_file_close(shared_file *file, skl_status status);

/* Local. */
skl_status shared_file_read(const shared_file *file, uint64_t offset, size_t bytes, void *data);
skl_status shared_file_write(const shared_file *file, uint64_t offset, size_t bytes,
                             const void *data);

#endif
