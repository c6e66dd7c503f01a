/* Writing has three steps, each ended by an agreement. The first rank decides which file is really
 * written, and makes room in it. Every rank then opens that file and writes its part. Last, all
 * flush and close it. A new file, or one that is replaced as a whole, is written under a temporary
 * name, which the first rank renames at the end. Any other is written in place. If a step fails on
 * any rank, the first one removes the temporary file, or cuts the file back to its old size. */
#include "comm/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static skl_status system_failure(const char *action, const char *path)
{
    return FAIL(SKL_ERR_IO, "cannot %s \"%s\": %s", action, path,
                errno ? strerror(errno) : "the file ends early");
}

static skl_status check_range(uint64_t offset, uint64_t bytes)
{
    if (offset > INT64_MAX || bytes > INT64_MAX - offset)
        return FAIL(SKL_ERR_ARGUMENT, "offset %" PRIu64 " is past the end of any file", offset);
    return SKL_OK;
}

static skl_status open_to_read(shared_file *file, uint64_t offset, uint64_t bytes)
{
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat facts;
    if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0)
        return system_failure("open", file->path);
    if (S_ISDIR(facts.st_mode))
        return FAIL(SKL_ERR_IO, "cannot read \"%s\": it is a directory", file->path);
    if (S_ISREG(facts.st_mode) && (uint64_t)facts.st_size < offset + bytes)
        return FAIL(SKL_ERR_IO,
                    "\"%s\" has %" PRIu64 " bytes, too few for %" PRIu64 " at offset %" PRIu64,
                    file->path, (uint64_t)facts.st_size, bytes, offset);
    return SKL_OK;
}

static skl_status agree_or_undo(shared_file *file, skl_status status)
{
    status = comm_agree(file->group, status);
    if (status == SKL_OK)
        return SKL_OK;
    /* The first failure is the one to report, so the results of undoing are not. */
    if (file->descriptor >= 0)
        (void)close(file->descriptor);
    file->descriptor = -1;
    if (file->undo == UNDO_REMOVE)
        (void)unlink(file->written);
    if (file->undo == UNDO_CUT && truncate(file->written, (off_t)file->old_size) != 0)
        message_set("%s; what was appended could not be cut off", message_buffer());
    return status;
}

skl_status shared_file_open_to_read(comm *group, skl_status status, const char *path,
                                    uint64_t offset, uint64_t bytes, shared_file *file)
{
    *file = (shared_file){.group = group, .path = path, .descriptor = -1};
    if (status == SKL_OK)
        status = check_range(offset, bytes);
    if (status == SKL_OK)
        status = open_to_read(file, offset, bytes);
    return agree_or_undo(file, status);
}

static bool open_replacement(shared_file *file, const struct stat *old)
{
    file->descriptor =
        file_create_temporary(AT_FDCWD, file->target, 0666, file->written, sizeof file->written);
    if (file->descriptor < 0)
        return false;
    file->undo = UNDO_REMOVE;
    return !old || fchmod(file->descriptor, old->st_mode & 0777) == 0;
}

/* A copy of the process's own descriptor shares its position and its O_APPEND, where opening the
 * path again would start at the beginning of a log. */
static skl_status open_stream(shared_file *file)
{
    if (file->group->size > 1)
        return FAIL(SKL_ERR_IO,
                    "several ranks cannot write to \"%s\", a pipe or an open stream; "
                    "give the name of a file",
                    file->path);
    int own = file_named_descriptor(file->path);
    /* What the program has printed comes first. A failure stays in the stream's error flag. */
    if (own == STDOUT_FILENO || own == STDERR_FILENO)
        (void)fflush(own == STDOUT_FILENO ? stdout : stderr);
    file->is_stream = true;
    file->descriptor = own >= 0 ? fcntl(own, F_DUPFD_CLOEXEC, 0)
                                : open(file->path, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
    return file->descriptor >= 0 ? SKL_OK : system_failure("write", file->path);
}

/* Where the file system cannot reserve room, the file at least gets its size before ranks write. */
static bool make_room(int descriptor, uint64_t offset, uint64_t bytes)
{
    if (!file_may_grow_to(offset + bytes))
        return false;
    if (fallocate(descriptor, 0, (off_t)offset, (off_t)bytes) == 0)
        return true;
    struct stat facts;
    return (errno == EOPNOTSUPP || errno == ENOSYS) && fstat(descriptor, &facts) == 0 &&
           ((uint64_t)facts.st_size >= offset + bytes ||
            ftruncate(descriptor, (off_t)(offset + bytes)) == 0);
}

/* A file that exists is written through its links, and only if the user may write to it. */
static bool find_target(shared_file *file, bool exists)
{
    if (exists)
        return realpath(file->path, file->target) && access(file->target, W_OK) == 0;
    return snprintf(file->target, sizeof file->target, "%s", file->path) >= 0;
}

/* The first rank's step. */
static skl_status prepare_to_write(shared_file *file, uint64_t offset, uint64_t bytes, bool whole)
{
    if (file_is_stream(file->path))
        return open_stream(file);
    struct stat old;
    bool exists = stat(file->path, &old) == 0;
    if ((!exists && errno != ENOENT) || !find_target(file, exists))
        return system_failure("write", file->path);

    bool regular = !exists || S_ISREG(old.st_mode);
    uint64_t old_size = exists ? (uint64_t)old.st_size : 0;
    bool keeps_nothing = whole || (offset == 0 && bytes >= old_size);
    /* An empty file is not replaced: it has nothing to lose, and the program may hold it open. */
    if (!exists || (regular && old_size > 0 && keeps_nothing)) {
        if (!open_replacement(file, exists ? &old : NULL))
            return system_failure("create", file->path);
    } else {
        memcpy(file->written, file->target, sizeof file->written);
        file->descriptor = open(file->written, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
        if (file->descriptor < 0)
            return system_failure("write", file->path);
        file->undo = regular ? UNDO_CUT : UNDO_NOTHING;
        file->old_size = old_size;
    }
    if (regular && bytes > 0 && !make_room(file->descriptor, offset, bytes))
        return system_failure("make room in", file->path);
    return SKL_OK;
}

skl_status shared_file_open_to_write(comm *group, skl_status status, const char *path,
                                     uint64_t offset, uint64_t bytes, bool whole, shared_file *file)
{
    *file = (shared_file){.group = group, .path = path, .descriptor = -1};
    if (status == SKL_OK)
        status = check_range(offset, bytes);
    if (status == SKL_OK && group->rank == 0)
        status = prepare_to_write(file, offset, bytes, whole);
    RETURN_IF_ERROR(agree_or_undo(file, status));

    if (group->size == 1)
        return SKL_OK;

    /* An NFS client widens a write to whole pages of its cache, and so over a neighbour's bytes
     * with stale ones, unless the file is open with O_DSYNC. That costs little, as a rank writes
     * its part in one call, and closing waits for the disk anyway. */
    COLLECTIVE(group, MPI_Bcast, file->written, sizeof file->written, MPI_CHAR, 0);
    if (file->descriptor >= 0 && close(file->descriptor) != 0)
        status = system_failure("write", path);
    file->descriptor = open(file->written, O_WRONLY | O_DSYNC | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0)
        status = system_failure(errno == ENOENT ? "share with the first rank" : "write", path);
    return agree_or_undo(file, status);
}

skl_status shared_file_close(shared_file *file, skl_status status)
{
    /* A network file system may report a full disk as late as this. */
    bool was_written = file->written[0] != '\0';
    if (status == SKL_OK && was_written && fdatasync(file->descriptor) != 0 && errno != EINVAL)
        status = system_failure("write", file->path);
    if (close(file->descriptor) != 0 && status == SKL_OK)
        status = system_failure("close", file->path);
    file->descriptor = -1;
    RETURN_IF_ERROR(agree_or_undo(file, status));
    if (!was_written)
        return SKL_OK;
    if (file->undo == UNDO_REMOVE && rename(file->written, file->target) != 0)
        status = system_failure("replace", file->path);
    return agree_or_undo(file, status);
}

skl_status shared_file_read(const shared_file *file, uint64_t offset, size_t bytes, void *data)
{
    return file_read_fully(file->descriptor, offset, bytes, data)
               ? SKL_OK
               : system_failure("read", file->path);
}

skl_status shared_file_write(const shared_file *file, uint64_t offset, size_t bytes,
                             const void *data)
{
    bool written = file->is_stream ? file_write_stream(file->descriptor, bytes, data)
                                   : file_write_fully(file->descriptor, offset, bytes, data);
    return written ? SKL_OK : system_failure("write", file->path);
}
