/* The C library's memory and files. */
#undef _FORTIFY_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shim.h"

/* The headers' parameter names are reserved ones. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses) */

#define FAIL_WITH(result, error)       \
    if (must_fail(__func__, CALLER)) { \
        errno = (error);               \
        return (result);               \
    }

#define FALLIBLE(type, name, parameters, arguments, result, error) \
    type name parameters                                           \
    {                                                              \
        FIND_REAL(name);                                           \
        FAIL_WITH(result, error)                                   \
        return real arguments;                                     \
    }

FALLIBLE(ssize_t, pread, (int f, void *to, size_t n, off_t at), (f, to, n, at), -1, EIO)
FALLIBLE(int, fstat, (int f, struct stat *about), (f, about), -1, EIO)
FALLIBLE(int, stat, (const char *path, struct stat *about), (path, about), -1, EIO)
FALLIBLE(int, access, (const char *path, int mode), (path, mode), -1, EACCES)
FALLIBLE(int, mkdir, (const char *path, mode_t mode), (path, mode), -1, ENOSPC)
FALLIBLE(int, fchmod, (int f, mode_t mode), (f, mode), -1, EPERM)
FALLIBLE(int, fdatasync, (int f), (f), -1, ENOSPC)
FALLIBLE(int, fallocate, (int f, int mode, off_t at, off_t n), (f, mode, at, n), -1, ENOSPC)
FALLIBLE(int, ftruncate, (int f, off_t n), (f, n), -1, ENOSPC)
FALLIBLE(int, flock, (int f, int how), (f, how), -1, ENOLCK)
FALLIBLE(char *, realpath, (const char *path, char *to), (path, to), NULL, EIO)
FALLIBLE(int, memfd_create, (const char *name, unsigned flags), (name, flags), -1, EMFILE)
FALLIBLE(void *, mmap, (void *at, size_t n, int rights, int flags, int f, off_t from),
         (at, n, rights, flags, f, from), MAP_FAILED, ENOMEM)
FALLIBLE(int, rename, (const char *from, const char *to), (from, to), -1, EIO)
FALLIBLE(int, renameat, (int f, const char *from, int g, const char *to), (f, from, g, to), -1, EIO)
FALLIBLE(int, pthread_create,
         (pthread_t * thread, const pthread_attr_t *how, void *(*run)(void *), void *data),
         (thread, how, run, data), EAGAIN, EAGAIN)

/* Half of the bytes arrive, as when a disk fills up. */
ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t offset)
{
    FIND_REAL(pwrite);
    if (!must_fail(__func__, CALLER))
        return real(descriptor, data, bytes, offset);
    if (real(descriptor, data, bytes / 2, offset) >= 0)
        errno = ENOSPC;
    return -1;
}

static uintptr_t handle_of(int descriptor)
{
    return descriptor < 0 ? 0 : (uintptr_t)descriptor + 1;
}

static mode_t mode_from(int flags, va_list rest)
{
    return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

#define OPENER(name, ...)                                              \
    FIND_REAL(name);                                                   \
    FAIL_WITH(-1, EMFILE)                                              \
    va_list rest;                                                      \
    va_start(rest, flags);                                             \
    int descriptor = real(__VA_ARGS__, flags, mode_from(flags, rest)); \
    va_end(rest);                                                      \
    ledger_add(handle_of(descriptor), __func__, CALLER);               \
    return descriptor

int open(const char *path, int flags, ...)
{
    OPENER(open, path);
}

int openat(int folder, const char *path, int flags, ...)
{
    OPENER(openat, folder, path);
}

/* The descriptor is gone even if close fails. */
int close(int descriptor)
{
    FIND_REAL(close);
    ledger_remove(handle_of(descriptor));
    int result = real(descriptor);
    FAIL_WITH(-1, EIO)
    return result;
}

#define ALLOCATOR(name, ...)                         \
    FIND_REAL(name);                                 \
    FAIL_WITH(NULL, ENOMEM)                          \
    void *memory = real(__VA_ARGS__);                \
    ledger_add((uintptr_t)memory, __func__, CALLER); \
    return memory

void *malloc(size_t bytes)
{
    ALLOCATOR(malloc, bytes);
}

void *calloc(size_t count, size_t size)
{
    ALLOCATOR(calloc, count, size);
}

void *realloc(void *old, size_t bytes)
{
    ALLOCATOR(realloc, (ledger_remove((uintptr_t)old), old), bytes);
}

int posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    FIND_REAL(posix_memalign);
    FAIL_WITH(ENOMEM, ENOMEM)
    int error = real(memory, alignment, bytes);
    if (!error)
        ledger_add((uintptr_t)*memory, __func__, CALLER);
    return error;
}

/* dlsym may free its last message while it looks free up; that block is let go. */
void free(void *memory)
{
    static void (*real)(void *);
    static volatile bool looking;
    if (!real && !looking) {
        looking = true;
        *(void **)&real = next_function("free");
    }
    ledger_remove((uintptr_t)memory);
    if (real)
        real(memory);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses) */
