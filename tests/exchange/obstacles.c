/* A preloaded library that keeps a transport from working, in the way that SKELTER_TEST_OBSTACLE
 * names:
 *
 *     copies     the driver copies the memory of a CL_MEM_USE_HOST_PTR buffer, and does not share
 * it stranger   the other end of every Unix socket seems to be another process than the rank's
 *     no-files   there are no anonymous files */
#include <CL/cl.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#define FIND_REAL(name)     \
    __typeof__(name) *real; \
    *(void **)&real = dlsym(RTLD_NEXT, #name)

static bool obstacle_is(const char *name)
{
    const char *chosen = getenv("SKELTER_TEST_OBSTACLE");
    return chosen && strcmp(chosen, name) == 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *data, cl_int *code)
{
    FIND_REAL(clCreateBuffer);
    if (obstacle_is("copies") && (flags & CL_MEM_USE_HOST_PTR))
        return real(context, CL_MEM_READ_WRITE, size, NULL, code);
    return real(context, flags, size, data, code);
}

int getsockopt(int socket, int level, int name, void *value, socklen_t *size)
{
    FIND_REAL(getsockopt);
    int result = real(socket, level, name, value, size);
    if (obstacle_is("stranger") && result == 0 && level == SOL_SOCKET && name == SO_PEERCRED)
        ((struct ucred *)value)->pid = 1;
    return result;
}

int memfd_create(const char *name, unsigned flags)
{
    FIND_REAL(memfd_create);
    if (!obstacle_is("no-files") || strcmp(name, "skelter") != 0)
        return real(name, flags);
    errno = ENOSYS;
    return -1;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
