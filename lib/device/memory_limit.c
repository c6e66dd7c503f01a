#include "device/memory_limit.h"

#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/numbers.h"

/* A large allocation must leave a wider margin than a small one. So a program that has run out of
 * memory for vectors can still reduce and read those that it has. */
enum { LARGE_BYTES = 1 << 20, LARGE_MARGIN = 64 << 20, SMALL_MARGIN = 16 << 20 };

/* PoCL 3.1 keeps 116 MiB from the first source that it really compiles, and needs 16 more during
 * each. These are somewhat more. */
enum { COMPILER_KEEPS = 128 << 20, COMPILER_BORROWS = 40 << 20 };

static _Atomic uint64_t kept_by_compiler;

/* The number that a file starts with; UINT64_MAX if the file is missing, or says "max". */
static uint64_t read_number(const char *mount, const char *group, const char *name)
{
    char path[2 * PATH_MAX], line[32] = "";
    (void)snprintf(path, sizeof path, "%s%s/%s", mount, group, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return UINT64_MAX;
    bool is_number = fgets(line, sizeof line, file) && line[0] >= '0' && line[0] <= '9';
    (void)fclose(file);
    return is_number ? strtoull(line, NULL, 10) : UINT64_MAX;
}

static bool is_limited(unsigned resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static const char *name_limit(void)
{
    return is_limited(RLIMIT_AS)     ? "the process's limit on address space (ulimit -v)"
           : is_limited(RLIMIT_DATA) ? "the process's limit on data (ulimit -d)"
                                     : "the system";
}

/* Asks the kernel for the memory and gives it back untouched. One question then covers ulimit -v,
 * ulimit -d and the system's rules on overcommitting. */
bool memory_limit_allows(uint64_t bytes)
{
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

bool memory_limit_is_near(void)
{
    return (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA)) && !memory_limit_allows(1 << 30);
}

skl_status memory_limit_check(uint64_t bytes)
{
    uint64_t margin = bytes >= LARGE_BYTES ? LARGE_MARGIN : SMALL_MARGIN;
    if (bytes <= SIZE_MAX - margin && memory_limit_allows(bytes + margin))
        return SKL_OK;
    return FAIL(SKL_ERR_MEMORY,
                "cannot allocate %" PRIu64 " bytes of host memory: %s does not allow them and the "
                "%" PRIu64 " MiB that are kept free for the driver",
                bytes, name_limit(), margin >> 20);
}

/* The bytes of the process's address space, or 0 if unknown. */
static uint64_t process_size(void)
{
    uint64_t pages = read_number("/proc", "/self", "statm");
    return pages == UINT64_MAX ? 0 : pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

skl_status memory_limit_begin_compile(uint64_t *size_before)
{
    *size_before = process_size();
    uint64_t needed = COMPILER_BORROWS + COMPILER_KEEPS - min_of(kept_by_compiler, COMPILER_KEEPS);
    if (memory_limit_allows(needed))
        return SKL_OK;
    return FAIL(SKL_ERR_MEMORY,
                "the compiler needs %" PRIu64 " MiB of host memory, which %s does not allow",
                needed >> 20, name_limit());
}

void memory_limit_end_compile(uint64_t size_before)
{
    uint64_t growth = max_of(process_size(), size_before) - size_before;
    kept_by_compiler = max_of(kept_by_compiler, growth);
}

/* ---- Capacity --------------------------------------------------------------------------- */

/* The limit of every group from this one up to the root applies. */
static uint64_t tightest_limit(const char *mount, char *group, const char *name)
{
    uint64_t limit = read_number(mount, group, name);
    for (char *slash; (slash = strrchr(group, '/'));) {
        *slash = '\0';
        limit = min_of(limit, read_number(mount, group, name));
    }
    return limit;
}

/* A line is "0::GROUP" under version 2 of control groups, and "N:memory:GROUP" under version 1. */
static uint64_t control_group_limit(void)
{
    uint64_t limit = UINT64_MAX;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return limit;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        line[strcspn(line, "\n")] = '\0';
        char *old_style = strstr(line, ":memory:");
        if (strncmp(line, "0::", strlen("0::")) == 0)
            limit =
                min_of(limit, tightest_limit("/sys/fs/cgroup", line + strlen("0::"), "memory.max"));
        else if (old_style)
            limit = min_of(limit,
                           tightest_limit("/sys/fs/cgroup/memory", old_style + strlen(":memory:"),
                                          "memory.limit_in_bytes"));
    }
    (void)fclose(groups);
    return limit;
}

static uint64_t capacity = UINT64_MAX;

static void find_capacity(void)
{
    struct sysinfo system;
    if (sysinfo(&system) == 0)
        capacity = min_of((uint64_t)system.totalram * system.mem_unit, control_group_limit()) +
                   (uint64_t)system.totalswap * system.mem_unit;
}

uint64_t memory_limit_bytes(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, find_capacity);
    return capacity;
}
