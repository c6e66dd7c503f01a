#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For that many more characters and the final zero. */
static bool make_room(text *to, size_t length)
{
    if (to->failed)
        return false;
    if (to->length + length < to->capacity)
        return true;
    size_t capacity = 2 * (to->length + length) + 64;
    char *data = realloc(to->data, capacity);
    if (!data) {
        to->failed = true;
        return false;
    }
    to->data = data;
    to->capacity = capacity;
    return true;
}

void text_append(text *to, const char *data, size_t length)
{
    if (!make_room(to, length))
        return;
    memcpy(to->data + to->length, data, length);
    to->length += length;
    to->data[to->length] = '\0';
}

void text_add(text *to, const char *string)
{
    text_append(to, string, strlen(string));
}

void text_format(text *to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    to->failed |= length < 0;
    if (length < 0 || !make_room(to, (size_t)length))
        return;
    va_start(arguments, format);
    (void)vsnprintf(to->data + to->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    to->length += (size_t)length;
}

void text_join(text *to, const text *from)
{
    text_append(to, text_string(from), from->length);
    to->failed |= from->failed;
}

skl_status text_status(const text *built)
{
    return built->failed ? FAIL(SKL_ERR_MEMORY, "cannot allocate host memory for a string")
                         : SKL_OK;
}

const char *text_string(const text *built)
{
    return built->data ? built->data : "";
}

void text_free(text *built)
{
    free(built->data);
    *built = (text){0};
}

skl_status string_copy(const char *data, size_t length, char **copy)
{
    RETURN_IF_ERROR(ALLOCATE(*copy, length + 1));
    memcpy(*copy, data, length);
    return SKL_OK;
}
