/* What libFuzzer asks of a target, and what the targets share. */
#ifndef FUZZ_TARGET_H
#define FUZZ_TARGET_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition, const char *claim)
{
    if (!condition) {
        (void)fprintf(stderr, "untrue: %s\n", claim);
        abort();
    }
}

/* A block of exactly the string's size, so that a read past its end is caught. */
static inline char *as_string(const uint8_t *data, size_t size)
{
    char *string = strndup(size ? (const char *)data : "", size);
    require(string, "there is memory");
    return string;
}

#endif
