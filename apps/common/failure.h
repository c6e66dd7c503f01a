/* The programs' one way to fail: describe the cause where it is found, and return false. */
#ifndef APPS_FAILURE_H
#define APPS_FAILURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FAILURE_CAPACITY = 8192 };

/* Replaces the calling thread's message, which may be among the arguments. */
void failure_describe(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *failure_message(void);

/* FAIL is always false. This is inline, so that a static analyser can see that. */
static inline bool failure_result(void)
{
    return false;
}

#define FAIL(...) (failure_describe(__VA_ARGS__), failure_result())

/* Zeroed memory, or NULL with a message that names what it was for. A count of 0 is allowed. */
void *allocate(uint64_t count, size_t size, const char *purpose);

#endif
