#include "json.h"

#include <stdint.h>

/* The length of the UTF-8 sequence of two to four bytes at the start of text, or 0 if there is
 * none. The first byte gives the length, and each of the others six more bits. RFC 3629 rules out
 * a longer form than the character needs, the surrogates, and anything past U+10FFFF. */
static size_t utf8_length(const unsigned char *text)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (text[0] < 0xC0 || text[0] >= 0xF8)
        return 0;
    size_t length = text[0] < 0xE0 ? 2 : text[0] < 0xF0 ? 3 : 4;
    uint32_t character = text[0] & (0x7FU >> length);
    for (size_t k = 1; k < length; k++) {
        if ((text[k] & 0xC0) != 0x80)
            return 0;
        character = character << 6 | (text[k] & 0x3FU);
    }
    if (character < smallest[length] || character > 0x10FFFF)
        return 0;
    return character >= 0xD800 && character <= 0xDFFF ? 0 : length;
}

void json_write_string(FILE *stream, const char *text)
{
    (void)fputc('"', stream);
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        size_t length = utf8_length(next);
        if (length > 0)
            (void)fwrite(next, 1, length, stream);
        else if (*next == '"' || *next == '\\')
            (void)fprintf(stream, "\\%c", *next);
        else if (*next < ' ' || *next > '~')
            (void)fprintf(stream, "\\u%04x", *next);
        else
            (void)fputc(*next, stream);
        next += length > 0 ? length : 1;
    }
    (void)fputc('"', stream);
}
