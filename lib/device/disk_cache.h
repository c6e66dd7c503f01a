/* Built programs on disk. Nothing here fails: a bad, shared or unwritable cache has no entries. */
#ifndef DEVICE_DISK_CACHE_H
#define DEVICE_DISK_CACHE_H

#include "base/digest.h"
#include "base/monitor.h"

/* Opens the directory that the cache_dir option names, making it if need be. Gives its
 * descriptor, or -1 if there is none that can be trusted. */
int disk_cache_open(const char *option, const monitor *watched);

/* The entry's bytes, which the caller frees, or NULL. */
unsigned char *disk_cache_load(int directory, digest key, size_t *size);
void disk_cache_store(int directory, digest key, const unsigned char *data, size_t size);

/* While one process builds an entry, the others wait for it and then load it. That saves their
 * builds, and PoCL 3.1 can crash when it is asked for a binary that another process is building.
 * The wait is bounded; the result is for disk_cache_unlock, and is -1 if no lock was had. */
int disk_cache_lock(int directory, digest key);
void disk_cache_unlock(int directory, digest key, int lock);

#endif
