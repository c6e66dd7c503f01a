#include "comm/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static skl_status system_failure(const char *action, const char *path)
{
    return FAIL(SKL_ERR_IO, "cannot %s \"%s\": %s", action, path,
                errno ? strerror(errno) : "the file ends early");
}

static bool advance(ssize_t moved, size_t *done)
{
    if (moved == 0)
        errno = 0;
    if (moved > 0)
        *done += (size_t)moved;
    return moved > 0 || errno == EINTR;
}

bool file_read_fully(int descriptor, uint64_t offset, size_t bytes, void *data)
{
    for (size_t done = 0; done < bytes;)
        if (!advance(pread(descriptor, (char *)data + done, bytes - done, (off_t)(offset + done)),
                     &done))
            return false;
    return true;
}

/* Going past ulimit -f raises SIGXFSZ, which ends the process before any call can fail. */
bool file_may_grow_to(uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ||
        size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

static bool is_regular(int descriptor)
{
    struct stat facts;
    return fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode);
}

bool file_write_fully(int descriptor, uint64_t offset, size_t bytes, const void *data)
{
    if (bytes > 0 && !file_may_grow_to(offset + bytes) && is_regular(descriptor))
        return false;
    for (size_t done = 0; done < bytes;)
        if (!advance(
                pwrite(descriptor, (const char *)data + done, bytes - done, (off_t)(offset + done)),
                &done))
            return false;
    return true;
}

static bool write_to_stream(int descriptor, size_t bytes, const void *data)
{
    for (size_t done = 0; done < bytes;) {
        if (advance(write(descriptor, (const char *)data + done, bytes - done), &done))
            continue;
        struct pollfd room = {.fd = descriptor, .events = POLLOUT};
        if (errno != EAGAIN || (poll(&room, 1, -1) < 0 && errno != EINTR))
            return false;
    }
    return true;
}

/* The descriptor of this process that a path such as /dev/stdout or /dev/fd/3 stands for, or -1.
 * All such paths lead, by symbolic links, to a name in /proc/self/fd. */
static int named_descriptor(const char *path)
{
    enum { MAX_LINKS = 8 };
    char own[PATH_MAX], name[2 * PATH_MAX];
    if (!realpath("/proc/self/fd", own))
        return -1;
    (void)snprintf(name, sizeof name, "%s", path);
    for (int links = 0; links < MAX_LINKS; links++) {
        char target[PATH_MAX] = "", folder[PATH_MAX];
        const char *slash = strrchr(name, '/');
        long number = strtol(slash ? slash + 1 : name, NULL, 10);
        if (readlink(name, target, sizeof target - 1) < 0 || !realpath(dirname(name), folder))
            return -1;
        if (strcmp(folder, own) == 0)
            return (int)number;
        (void)snprintf(name, sizeof name, "%s/%s", *target == '/' ? "" : folder, target);
    }
    return -1;
}

bool file_is_stream(const char *path)
{
    int descriptor = named_descriptor(path);
    struct stat facts;
    if (stat(path, &facts) != 0)
        return false;
    if (descriptor < 0)
        return S_ISFIFO(facts.st_mode);
    return descriptor <= STDERR_FILENO || !S_ISREG(facts.st_mode) ||
           (fcntl(descriptor, F_GETFL) & O_APPEND);
}

int file_create_temporary(int directory, const char *stem, unsigned mode, char *name, size_t size)
{
    int descriptor;
    do {
        if (snprintf(name, size, "%s.%x-%" PRIx64 ".part", stem, (unsigned)getpid(),
                     monitor_clock()) >= (int)size) {
            errno = ENAMETOOLONG;
            return -1;
        }
        descriptor = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (descriptor < 0 && errno == EEXIST);
    return descriptor;
}

static skl_status start(comm *group, const char *path, uint64_t offset, uint64_t bytes,
                        shared_file *file)
{
    *file = (shared_file){.group = group, .path = path, .descriptor = -1};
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

static skl_status agree_or_close(shared_file *file, skl_status status)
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
    *file = (shared_file){.group = group, .descriptor = -1};
    if (status == SKL_OK)
        status = start(group, path, offset, bytes, file);
    if (status == SKL_OK)
        status = open_to_read(file, offset, bytes);
    return agree_or_close(file, status);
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
    int own = named_descriptor(file->path);
    if (own == STDOUT_FILENO || own == STDERR_FILENO)
        (void)fflush(own == STDOUT_FILENO ? stdout : stderr); /* the program hears of a failure */
    file->is_stream = true;
    file->descriptor = own >= 0 ? fcntl(own, F_DUPFD_CLOEXEC, 0)
                                : open(file->path, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
    return file->descriptor >= 0 ? SKL_OK : system_failure("write", file->path);
}

/* Where the file system cannot reserve room, the file still gets its size before any rank writes.
 */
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

static skl_status prepare_to_write(shared_file *file, uint64_t offset, uint64_t bytes, bool whole)
{
    if (file_is_stream(file->path))
        return open_stream(file);
    struct stat old;
    bool exists = stat(file->path, &old) == 0;
    if (!exists && errno != ENOENT)
        return system_failure("write", file->path);
    if (exists ? !realpath(file->path, file->target) || access(file->target, W_OK) != 0
               : snprintf(file->target, sizeof file->target, "%s", file->path) < 0)
        return system_failure("write", file->path);

    bool regular = !exists || S_ISREG(old.st_mode);
    /* An empty file has nothing to lose, and the program may be holding it open. */
    if (!exists || (regular && old.st_size > 0 &&
                    (whole || (offset == 0 && bytes >= (uint64_t)old.st_size)))) {
        if (!open_replacement(file, exists ? &old : NULL))
            return system_failure("create", file->path);
    } else {
        memcpy(file->written, file->target, sizeof file->written);
        file->descriptor = open(file->written, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
        if (file->descriptor < 0)
            return system_failure("write", file->path);
        file->undo = regular ? UNDO_CUT : UNDO_NOTHING;
        file->old_size = (uint64_t)old.st_size;
    }
    if (regular && bytes > 0 && !make_room(file->descriptor, offset, bytes))
        return system_failure("make room in", file->path);
    return SKL_OK;
}

skl_status shared_file_open_to_write(comm *group, skl_status status, const char *path,
                                     uint64_t offset, uint64_t bytes, bool whole, shared_file *file)
{
    *file = (shared_file){.group = group, .descriptor = -1};
    if (status == SKL_OK)
        status = start(group, path, offset, bytes, file);
    if (group->rank == 0)
        if (status == SKL_OK)
            status = prepare_to_write(file, offset, bytes, whole);
    RETURN_IF_ERROR(agree_or_close(file, status));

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
    return agree_or_close(file, status);
}

skl_status shared_file_close(shared_file *file, skl_status status)
{
    /* A network file system may report a full disk as late as this. */
    bool was_written = file->written[0] != '\0';
    if (status == SKL_OK && was_written && fdatasync(file->descriptor) != 0 && errno != EINVAL)
        status = system_failure("write", file->path);
    if (close(file->descriptor) != 0)
        if (status == SKL_OK)
            status = system_failure("close", file->path);
    file->descriptor = -1;
    RETURN_IF_ERROR(agree_or_close(file, status));
    if (!was_written)
        return SKL_OK;
    if (file->undo == UNDO_REMOVE && rename(file->written, file->target) != 0)
        status = system_failure("replace", file->path);
    return agree_or_close(file, status);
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
    bool written = file->is_stream ? write_to_stream(file->descriptor, bytes, data)
                                   : file_write_fully(file->descriptor, offset, bytes, data);
    return written ? SKL_OK : system_failure("write", file->path);
}
