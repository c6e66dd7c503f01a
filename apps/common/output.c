#include "output.h"

#include "failure.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static bool cannot_write(const char *path)
{
    return FAIL("cannot write %s: %s", path, strerror(errno));
}

/* The absolute name of a file that need not exist, or NULL with errno set. */
static char *resolve(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (resolved || errno != ENOENT)
        return resolved;

    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    char *written = slash ? strndup(path, (size_t)(name - path)) : strdup(".");
    char *folder = written ? realpath(written, NULL) : NULL;
    if (folder && asprintf(&resolved, "%s/%s", folder, name) < 0)
        resolved = NULL;
    free(folder);
    free(written);
    return resolved;
}

bool output_same_file(const char *first, const char *second)
{
    struct stat one;
    struct stat other;
    if (stat(first, &one) == 0 && stat(second, &other) == 0)
        return S_ISREG(one.st_mode) && one.st_dev == other.st_dev && one.st_ino == other.st_ino;

    char *one_name = resolve(first);
    char *other_name = resolve(second);
    bool same = one_name && other_name && strcmp(one_name, other_name) == 0;
    free(one_name);
    free(other_name);
    return same;
}

typedef struct {
    char path[32];
} descriptor_link;

static descriptor_link link_to(int descriptor)
{
    descriptor_link link;
    (void)snprintf(link.path, sizeof link.path, "/proc/self/fd/%d", descriptor);
    return link;
}

/* A file without a name cannot be left behind, even by SIGKILL; where the file system has no
 * such files, a hidden name has to do. */
static int open_temporary(output *file)
{
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s", file->target);
    const char *parent = dirname(folder);

    struct timespec now = {0};
    (void)clock_gettime(CLOCK_REALTIME, &now);
    if (asprintf(&file->temporary, "%s/.skelter-%ld-%ld", parent, (long)getpid(), now.tv_nsec) <
        0) {
        file->temporary = NULL;
        return -1;
    }
#ifdef O_TMPFILE
    int unnamed = open(parent, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (unnamed >= 0 && access(link_to(unnamed).path, F_OK) == 0)
        return unnamed;
    if (unnamed >= 0)
        close(unnamed);
#endif
    int descriptor = open(file->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    file->named = descriptor >= 0;
    return descriptor;
}

static bool name_temporary(output *file)
{
    descriptor_link link = link_to(fileno(file->stream));
    if (!file->named)
        file->named =
            linkat(AT_FDCWD, link.path, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) == 0;
    return file->named;
}

/* Whether the folder that holds path is the one that lists this process's descriptors. */
static bool is_among_descriptors(const char *path)
{
    char *copy = strdup(path);
    char *folder = copy ? realpath(dirname(copy), NULL) : NULL;
    char *descriptors = realpath("/proc/self/fd", NULL);
    bool among = folder && descriptors && strcmp(folder, descriptors) == 0;
    free(descriptors);
    free(folder);
    free(copy);
    return among;
}

/* The descriptor that a path such as /dev/stdout or /dev/fd/3 stands for, or -1. Such a path is a
 * chain of symbolic links through /proc/self/fd. */
static int find_descriptor(const char *path)
{
    enum { MAX_LINKS = 8 };
    char link[PATH_MAX], next[PATH_MAX];
    (void)snprintf(link, sizeof link, "%s", path);
    for (int followed = 0; followed < MAX_LINKS; followed++) {
        ssize_t length = readlink(link, next, sizeof next - 1);
        if (length < 0)
            break;
        next[length] = '\0';
        char *slash = strrchr(link, '/'), *name = slash ? slash + 1 : link;
        if (is_among_descriptors(link))
            return (int)strtol(name, NULL, 10);
        char *replaced = next[0] == '/' ? link : name;
        (void)snprintf(replaced, sizeof link - (size_t)(replaced - link), "%s", next);
    }
    return -1;
}

/* A copy of the descriptor writes where the shell left it: after ">>", at the end of the log. */
static FILE *open_descriptor(int descriptor)
{
    if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) {
        errno = EBADF;
        return NULL;
    }
    (void)fflush(stdout); /* what was printed comes first; job_finish reports a failure */
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    FILE *stream = copy >= 0 ? fdopen(copy, "wb") : NULL;
    if (copy >= 0 && !stream)
        close(copy);
    return stream;
}

static FILE *open_stream(output *file)
{
    int inherited = find_descriptor(file->path);
    if (inherited >= 0)
        return open_descriptor(inherited);
    struct stat old;
    bool exists = stat(file->path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return fopen(file->path, "wb");
    if (exists && access(file->path, W_OK) != 0)
        return NULL;

    file->target = resolve(file->path);
    int descriptor = file->target ? open_temporary(file) : -1;
    if (descriptor < 0)
        return NULL;
    /* Some file systems have no permissions to keep, and that is no reason to fail. */
    if (exists)
        (void)fchmod(descriptor, old.st_mode & 0777);
    FILE *stream = fdopen(descriptor, "wb");
    if (!stream)
        close(descriptor);
    return stream;
}

bool output_open(output *file, const char *path)
{
    *file = (output){.path = path};
    file->stream = open_stream(file);
    if (file->stream)
        return true;
    cannot_write(path);
    output_discard(file);
    return false;
}

bool output_check(const char *path)
{
    output file;
    if (find_descriptor(path) >= 0) {
        bool opens = output_open(&file, path);
        output_discard(&file);
        return opens;
    }

    /* Opening a pipe and closing it again would end its reader. */
    struct stat old;
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode) && !S_ISDIR(old.st_mode))
        return access(path, W_OK) == 0 || cannot_write(path);

    bool ok = output_open(&file, path) && output_write(&file, "", 1) && output_flush(&file);
    output_discard(&file);
    return ok;
}

bool output_write(output *file, const void *data, size_t size)
{
    return fwrite(data, 1, size, file->stream) == size || cannot_write(file->path);
}

bool output_flush(output *file)
{
    if (!file->stream)
        return true;
    bool ok = fflush(file->stream) == 0 && !ferror(file->stream) &&
              (!file->target || fsync(fileno(file->stream)) == 0);
    return ok || cannot_write(file->path);
}

bool output_commit(output *file)
{
    if (!file->stream)
        return true;
    bool ok =
        output_flush(file) && (!file->target || name_temporary(file) || cannot_write(file->path));
    if (fclose(file->stream) != 0 && ok)
        ok = cannot_write(file->path);
    file->stream = NULL;
    if (ok && file->target) {
        ok = rename(file->temporary, file->target) == 0 || cannot_write(file->path);
        file->named = !ok;
    }
    output_discard(file);
    return ok;
}

void output_discard(output *file)
{
    if (file->stream)
        (void)fclose(file->stream);
    if (file->named)
        unlink(file->temporary);
    free(file->target);
    free(file->temporary);
    *file = (output){0};
}

bool output_finish_all(output *files, size_t count, bool ok)
{
    for (size_t k = 0; k < count; k++)
        ok = ok && output_flush(&files[k]);
    for (size_t k = 0; k < count; k++) {
        ok = ok && output_commit(&files[k]);
        output_discard(&files[k]);
    }
    return ok;
}
