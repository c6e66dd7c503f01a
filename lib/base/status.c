#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char message[MESSAGE_CAPACITY];

/* Works in a copy, since the arguments and the tail may point into the message. */
__attribute__((format(printf, 1, 0))) static void compose(const char *format, va_list arguments,
                                                          const char *tail)
{
    char composed[MESSAGE_CAPACITY] = "";
    (void)vsnprintf(composed, sizeof composed, format, arguments);
    size_t length = strlen(composed);
    size_t added = strnlen(tail, sizeof composed - 1 - length);
    memcpy(composed + length, tail, added);
    composed[length + added] = '\0';
    memcpy(message, composed, length + added + 1);
}

void message_set(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(format, arguments, "");
    va_end(arguments);
}

void message_prefix(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(format, arguments, message);
    va_end(arguments);
}

skl_status unknown_name(const char *kind, const char *name, const char *const *known, size_t count)
{
    message_set("unknown %s \"%s\"; the %ss are", kind, name, kind);
    for (size_t i = 0; i < count; i++)
        message_set("%s%s %s", message, i > 0 ? "," : "", known[i]);
    return SKL_ERR_ARGUMENT;
}

char *message_buffer(void)
{
    return message;
}

const char *skl_error_message(void)
{
    return message;
}

void *allocate_zeroed(size_t count, size_t size)
{
    void *memory = calloc(count > 0 ? count : 1, size);
    if (!memory)
        (void)FAIL_MEMORY(count * size);
    return memory;
}

skl_status array_reserve(void *array_address, size_t size, size_t count, size_t *capacity)
{
    if (count < *capacity)
        return SKL_OK;
    size_t larger = count < 4 ? 8 : 2 * count;
    /* The caller's pointer is not a void *, so it is copied and not cast. */
    void *array;
    memcpy(&array, array_address, sizeof array);
    array = realloc(array, larger * size);
    if (!array)
        return FAIL_MEMORY(larger * size);
    memcpy(array_address, &array, sizeof array);
    *capacity = larger;
    return SKL_OK;
}
