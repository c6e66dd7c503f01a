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

#endif
