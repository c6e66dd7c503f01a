#include "base/digest.h"

#include <string.h>

#include <xxhash.h>

digest digest_bytes(const void *data, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(data, size);
    return (digest){hash.low64, hash.high64};
}

digest digest_join(digest before, digest item)
{
    const digest both[] = {before, item};
    return digest_bytes(both, sizeof both);
}

digest digest_join_string(digest before, const char *string)
{
    return digest_join(before, digest_bytes(string, strlen(string)));
}
