/* An entry is one file, named for its key. It is written under a temporary name and then renamed,
 * so a reader sees all of it or nothing. A reader recomputes the header from the key and the bytes
 * that it has read, and takes any difference for a miss. */
#include "device/disk_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file_io.h"

enum {
    FORMAT_VERSION = 1,
    NAME_CAPACITY = 128,
    LOCK_POLL_MICROSECONDS = 5000,
    MAX_LOCK_POLLS = 12000
};

/* An entry is this header and then the driver's binary. */
typedef struct {
    char magic[8];
    uint64_t version, size;
    digest key, checksum;
} entry_header;

static entry_header header_for(digest key, const unsigned char *data, size_t size)
{
    return (entry_header){{'S', 'K', 'L', 'C', 'A', 'C', 'H', 'E'},
                          FORMAT_VERSION,
                          size,
                          key,
                          digest_bytes(data, size)};
}

static void name_entry(digest key, const char *ending, char *name)
{
    (void)snprintf(name, NAME_CAPACITY, "%016" PRIx64 "%016" PRIx64 "%s", key.high, key.low,
                   ending);
}

/* A binary runs with this user's rights, so nobody else may have had the chance to write it. */
static bool is_trusted(int descriptor, struct stat *facts)
{
    return fstat(descriptor, facts) == 0 && (facts->st_uid == geteuid() || facts->st_uid == 0) &&
           (facts->st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

static bool find_path(const char *option, char *path)
{
    const char *cache_home = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    int length = -1;
    if (*option)
        length = snprintf(path, PATH_MAX, "%s", option);
    else if (cache_home && *cache_home == '/')
        length = snprintf(path, PATH_MAX, "%s/skelter", cache_home);
    else if (home && *home)
        length = snprintf(path, PATH_MAX, "%s/.cache/skelter", home);
    return length > 0 && length < PATH_MAX;
}

/* Whether this worked shows when the directory is opened. */
static void make_directories(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0700);
        *slash = '/';
    }
    (void)mkdir(path, 0700);
}

int disk_cache_open(const char *option, const monitor *watched)
{
    char path[PATH_MAX];
    if (strcmp(option, "none") == 0 || !find_path(option, path))
        return -1;
    make_directories(path);
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat facts;
    if (directory >= 0 && is_trusted(directory, &facts))
        return directory;
    monitor_log(watched, "the kernel cache %s is not used: %s", path,
                directory < 0 ? "it cannot be opened" : "another user can write to it");
    if (directory >= 0)
        (void)close(directory);
    return -1;
}

static unsigned char *read_entry(int descriptor, digest key, size_t *size)
{
    struct stat facts;
    entry_header found;
    if (!is_trusted(descriptor, &facts) || !S_ISREG(facts.st_mode) ||
        !file_read_fully(descriptor, 0, sizeof found, &found) || found.size == 0 ||
        found.size != (uint64_t)facts.st_size - sizeof found)
        return NULL;
    unsigned char *data = malloc(found.size);
    if (data && file_read_fully(descriptor, sizeof found, found.size, data)) {
        entry_header expected = header_for(key, data, found.size);
        *size = found.size;
        if (memcmp(&found, &expected, sizeof found) == 0)
            return data;
    }
    free(data);
    return NULL;
}

unsigned char *disk_cache_load(int directory, digest key, size_t *size)
{
    char name[NAME_CAPACITY];
    name_entry(key, ".bin", name);
    int descriptor = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    unsigned char *data = read_entry(descriptor, key, size);
    (void)close(descriptor);
    return data;
}

void disk_cache_store(int directory, digest key, const unsigned char *data, size_t size)
{
    char name[NAME_CAPACITY], temporary[NAME_CAPACITY];
    name_entry(key, ".bin", name);
    int descriptor = file_create_temporary(directory, name, 0644, temporary, sizeof temporary);
    if (descriptor < 0)
        return;
    entry_header header = header_for(key, data, size);
    bool written = file_write_fully(descriptor, 0, sizeof header, &header) &&
                   file_write_fully(descriptor, sizeof header, size, data);
    if (close(descriptor) != 0 || !written || renameat(directory, temporary, directory, name) != 0)
        (void)unlinkat(directory, temporary, 0);
}

int disk_cache_lock(int directory, digest key)
{
    char name[NAME_CAPACITY];
    name_entry(key, ".lock", name);
    int lock =
        openat(directory, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    for (int polls = 0; lock >= 0 && polls < MAX_LOCK_POLLS; polls++) {
        if (flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            break;
        (void)usleep(LOCK_POLL_MICROSECONDS);
    }
    return lock;
}

void disk_cache_unlock(int directory, digest key, int lock)
{
    if (lock < 0)
        return;
    char name[NAME_CAPACITY];
    name_entry(key, ".lock", name);
    (void)unlinkat(directory, name, 0);
    (void)close(lock);
}
