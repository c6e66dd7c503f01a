#include "failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char message[FAILURE_CAPACITY];

void failure_describe(const char *format, ...)
{
    char text[FAILURE_CAPACITY] = "";
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, sizeof message);
}

const char *failure_message(void)
{
    return message;
}

void *allocate(uint64_t count, size_t size, const char *purpose)
{
    void *memory = count <= PTRDIFF_MAX / size ? calloc(count > 0 ? count : 1, size) : NULL;
    if (!memory)
        failure_describe("out of memory: %.0f bytes are needed for %s",
                         (double)count * (double)size, purpose);
    return memory;
}
