/* Preloaded, this makes every file whose name holds ".nfs" behave as on NFS 3. There is no
 * fallocate, and a write without O_DSYNC is widened to whole pages from the client's cache. That
 * cache is taken to date from when the file was new, so it holds zeros. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAGE = 4096 };

static bool is_remote(int descriptor)
{
    char link[32], path[PATH_MAX] = "";
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".nfs");
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
int fallocate(int descriptor, int mode, off_t offset, off_t bytes)
{
    __typeof__(fallocate) *real = dlsym(RTLD_NEXT, "fallocate");
    if (!is_remote(descriptor))
        return real(descriptor, mode, offset, bytes);
    errno = EOPNOTSUPP;
    return -1;
}

ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t offset)
{
    static const char stale[PAGE];
    __typeof__(pwrite) *real = dlsym(RTLD_NEXT, "pwrite");
    struct stat facts;
    if (!is_remote(descriptor) || fstat(descriptor, &facts) != 0)
        return real(descriptor, data, bytes, offset);

    /* A client that extends the file takes the page's start for a hole, whatever the flags. */
    off_t end = offset + (off_t)bytes, page_end = (end + PAGE - 1) / PAGE * PAGE;
    bool extends = end > facts.st_size, widens = !(fcntl(descriptor, F_GETFL) & O_DSYNC);
    if (extends && offset > 0) {
        errno = ESTALE; /* the damage would depend on timing, so it is made certain */
        return -1;
    }
    off_t after = (page_end < facts.st_size ? page_end : facts.st_size) - end;
    if (widens && (real(descriptor, stale, (size_t)(offset % PAGE), offset / PAGE * PAGE) < 0 ||
                   (after > 0 && real(descriptor, stale, (size_t)after, end) < 0)))
        return -1;
    return real(descriptor, data, bytes, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
