/* 128-bit hashes, which identify sources and kernels. */
#ifndef BASE_DIGEST_H
#define BASE_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t low, high;
} digest;

digest digest_bytes(const void *data, size_t size);

/* The digest of a sequence: what `before` stands for, then one more item. */
digest digest_join(digest before, digest item);
digest digest_join_string(digest before, const char *string);

static inline bool digest_equal(digest a, digest b)
{
    return a.low == b.low && a.high == b.high;
}

#endif
