#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_read(const char *path)
{
    return FAIL("cannot read %s: %s", path, strerror(errno));
}

/* Refuses all but a regular file, and notes its size and path. */
static bool finish_opening(input *file, const char *path)
{
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return cannot_read(path);
    if (!S_ISREG(status.st_mode))
        return FAIL("cannot read %s: it is a %s, not a regular file", path,
                    S_ISDIR(status.st_mode) ? "folder" : "pipe or a device");
    file->size = (uint64_t)status.st_size;
    file->path = strdup(path);
    return file->path || cannot_read(path);
}

bool input_open(input *file, const char *path)
{
    /* O_NONBLOCK, or a pipe without a writer would hang here instead of being refused. */
    *file = (input){.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (file->descriptor < 0)
        return cannot_read(path);
    if (finish_opening(file, path))
        return true;
    close(file->descriptor);
    return false;
}

void input_close(input *file)
{
    if (file->path)
        close(file->descriptor);
    free(file->path);
    *file = (input){0};
}

bool input_read(const input *file, uint64_t offset, size_t size, void *data)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(file->descriptor, (char *)data + done, size - done, (off_t)(offset + done));
        if (count == 0)
            return FAIL("%s is cut short", file->path);
        if (count < 0 && errno != EINTR)
            return cannot_read(file->path);
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool input_starts_with(const input *file, const void *magic, size_t size)
{
    char start[32];
    return size <= sizeof start && input_read(file, 0, size, start) &&
           memcmp(start, magic, size) == 0;
}

bool path_ends_with(const char *path, const char *ending)
{
    size_t length = strlen(path);
    return length >= strlen(ending) && strcasecmp(path + length - strlen(ending), ending) == 0;
}

char *path_beside(const char *path, const char *name, const char *ending)
{
    const char *slash = name[0] == '/' ? NULL : strrchr(path, '/');
    int folder_length = slash ? (int)(slash + 1 - path) : 0;
    char *joined = NULL;
    if (asprintf(&joined, "%.*s%s%s", folder_length, path, name, ending) >= 0)
        return joined;
    failure_describe("out of memory for the name of a file beside %s", path);
    return NULL;
}
