#include "lines.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { PIECE = 1 << 20, MAX_NUMBER_LENGTH = 400 };

/* Positions count the encoding's units from the start of the file. */
typedef struct {
    const input *file;
    size_t unit;
    bool big_endian;
    uint64_t start, length;
} text;

/* The other bytes of a UTF-16 unit that is not Latin-1 must not look like a line's ending. */
enum { FOREIGN = '?', NO_BREAK_SPACE = 0xA0, NARROW_SPACE = 0x202F, MINUS_SIGN = 0x2212 };

static text identify(const input *file)
{
    bool big_endian = input_starts_with(file, "\xFE\xFF", 2);
    if (big_endian || input_starts_with(file, "\xFF\xFE", 2))
        return (text){file, 2, big_endian, 1, file->size / 2};
    return (text){file, 1, false, input_starts_with(file, "\xEF\xBB\xBF", 3) ? 3 : 0, file->size};
}

/* One char for each unit; characters has room for the units themselves. */
static bool read_characters(const text *source, uint64_t first, size_t count, char *characters)
{
    if (!input_read(source->file, first * source->unit, count * source->unit, characters))
        return false;
    const uint8_t *bytes = (const uint8_t *)characters;
    for (size_t k = 0; source->unit == 2 && k < count; k++) {
        int code = bytes[2 * k + source->big_endian] | bytes[2 * k + !source->big_endian] << 8;
        if (code == NO_BREAK_SPACE || code == NARROW_SPACE)
            code = ' ';
        characters[k] = (char)(code == MINUS_SIGN ? '-' : code < 0x80 ? code : FOREIGN);
    }
    return true;
}

static bool is_ending(char character)
{
    return character == '\n' || character == '\r';
}

/* Text that was saved from a terminal has its codes, such as ESC [ 1 ; 31 m for red and ESC ( B.
 * Returns the length of the one at the start of the text, or 0. */
static size_t terminal_code_length(const char *code)
{
    if (code[0] != '\033' || (code[1] != '[' && code[1] != '('))
        return 0;
    size_t length = 2 + strspn(code + 2, "0123456789;:?");
    return isalpha((unsigned char)code[length]) ? length + 1 : 0;
}

static void make_plain(char *line, size_t length)
{
    static const char *const replacements[][2] = {
        {"\xE2\x88\x92", "-"}, {"\xE2\x80\x93", "-"}, {"\xC2\xA0", " "},
        {"\xE2\x80\xAF", " "}, {"\xEF\xBB\xBF", " "}, {"\x1A", " "},
    };
    enum { COUNT = sizeof replacements / sizeof *replacements };
    line[length] = '\0';
    char *to = line;
    for (const char *from = line; from < line + length;) {
        size_t code_length = terminal_code_length(from);
        if (code_length > 0) {
            from += code_length;
            continue;
        }
        size_t k = *from >= ' ' && *from <= '~' ? COUNT : 0;
        while (k < COUNT && strncmp(from, replacements[k][0], strlen(replacements[k][0])) != 0)
            k++;
        *to++ = (char)(k < COUNT ? *replacements[k][1] : *from ? *from : FOREIGN);
        from += k < COUNT ? strlen(replacements[k][0]) : 1;
    }
    *to = '\0';
}

static bool fail_at_line(const input *file, uint64_t offset)
{
    char cause[FAILURE_CAPACITY];
    memcpy(cause, failure_message(), sizeof cause);
    return FAIL("%s, line %" PRIu64 ": %s", file->path, lines_number_at(file, offset), cause);
}

static bool visit_piece(const text *source, uint64_t begin, uint64_t end, char *buffer,
                        line_visitor *visit, void *state)
{
    /* The character before begin tells whether a line starts there. */
    uint64_t first = begin > source->start ? begin - 1 : begin;
    uint64_t last =
        end + LINES_MAX_LENGTH < source->length ? end + LINES_MAX_LENGTH : source->length;
    size_t count = last - first;
    if (!read_characters(source, first, count, buffer))
        return false;

    for (size_t at = 0, length = 0; first + at < end; at += length + 1) {
        for (length = 0; at + length < count && !is_ending(buffer[at + length]);)
            length++;
        if (length == 0 || first + at < begin)
            continue;
        uint64_t offset = (first + at) * source->unit;
        make_plain(buffer + at, length);
        bool ok = length < LINES_MAX_LENGTH
                      ? visit(state, buffer + at, offset)
                      : FAIL("it is longer than %d characters", LINES_MAX_LENGTH - 1);
        if (!ok)
            return fail_at_line(source->file, offset);
    }
    return true;
}

bool lines_visit(const input *file, uint64_t begin, uint64_t end, line_visitor *visit, void *state)
{
    text source = identify(file);
    begin = (begin + source.unit - 1) / source.unit;
    begin = begin > source.start ? begin : source.start;
    end = end < file->size ? (end + source.unit - 1) / source.unit : source.length;

    uint64_t most =
        source.length < PIECE + LINES_MAX_LENGTH ? source.length : PIECE + LINES_MAX_LENGTH;
    char *buffer = allocate(most + 2, source.unit, "reading text");
    bool ok = buffer != NULL;
    for (; ok && begin < end; begin += PIECE)
        ok = visit_piece(&source, begin, end - begin < PIECE ? end : begin + PIECE, buffer, visit,
                         state);
    free(buffer);
    return ok;
}

uint64_t lines_number_at(const input *file, uint64_t offset)
{
    enum { STEP = 1 << 15 };
    text source = identify(file);
    uint64_t end = offset / source.unit;
    uint64_t number = 1;
    char characters[2 * STEP];
    char previous = '\0';
    for (uint64_t first = 0; first < end; first += STEP) {
        size_t count = end - first < STEP ? end - first : STEP;
        if (!read_characters(&source, first, count, characters))
            break;
        for (size_t k = 0; k < count; previous = characters[k++])
            number += characters[k] == '\r' || (characters[k] == '\n' && previous != '\r');
    }
    return number;
}

char *text_trim(char *text)
{
    static const char padding[] = " \t\f\v\"'";
    text += strspn(text, padding);
    size_t length = strlen(text);
    while (length > 0 && strchr(padding, text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

bool text_to_number(const char *text, bool decimal_comma, double *number)
{
    char plain[MAX_NUMBER_LENGTH];
    size_t length = 0;
    for (; *text; text++) {
        if (length == sizeof plain - 1 || *text == 'x' || *text == 'X')
            return false;
        bool fortran_exponent = *text == 'D' || *text == 'd';
        plain[length++] = (char)(decimal_comma && *text == ',' ? '.'
                                 : fortran_exponent            ? 'e'
                                                               : *text);
    }
    plain[length] = '\0';
    char *end = NULL;
    *number = strtod(plain, &end);
    return length > 0 && *end == '\0';
}
