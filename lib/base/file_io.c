#include "base/file_io.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/monitor.h"

/* Adds the result of a read or a write to *done, and says whether to go on. */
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
    for (size_t done = 0; done < bytes;) {
        ssize_t moved =
            pread(descriptor, (char *)data + done, bytes - done, (off_t)(offset + done));
        if (!advance(moved, &done))
            return false;
    }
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
    for (size_t done = 0; done < bytes;) {
        ssize_t moved =
            pwrite(descriptor, (const char *)data + done, bytes - done, (off_t)(offset + done));
        if (!advance(moved, &done))
            return false;
    }
    return true;
}

bool file_write_stream(int descriptor, size_t bytes, const void *data)
{
    for (size_t done = 0; done < bytes;) {
        if (advance(write(descriptor, (const char *)data + done, bytes - done), &done))
            continue;
        /* The descriptor may be a non-blocking one. */
        struct pollfd room = {.fd = descriptor, .events = POLLOUT};
        if (errno != EAGAIN || (poll(&room, 1, -1) < 0 && errno != EINTR))
            return false;
    }
    return true;
}

/* Follows the path's symbolic links one at a time, until it stands on a name in /proc/self/fd. That
 * name is the descriptor's number. realpath would follow that last link too, and lose it. */
int file_named_descriptor(const char *path)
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
    int descriptor = file_named_descriptor(path);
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
