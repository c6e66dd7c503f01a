/* A range of the file is read in pieces. A line belongs to the piece in which it starts. So each
 * piece is read with one character before it, which tells whether a line starts at its first
 * position, and with LINES_MAX_LENGTH after it, to finish its last line. Any split of a file
 * into ranges therefore visits each line exactly once. */
#include "lines.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { PIECE = 1 << 20, MAX_NUMBER_LENGTH = 400 };

/* A file and its encoding. Positions in it count code units, not bytes. */
typedef struct {
    const input *file;
    size_t unit; /* bytes in a code unit: 2 for UTF-16, and else 1 */
    bool big_endian;
    uint64_t start, length; /* the position after any byte-order mark, and the end */
} text_file;

/* FOREIGN stands for a zero byte, and for a UTF-16 unit that is not ASCII, whose bytes could be
 * mistaken for a line's ending. */
enum { FOREIGN = '?', NO_BREAK_SPACE = 0xA0, NARROW_SPACE = 0x202F, MINUS_SIGN = 0x2212 };

static text_file detect_encoding(const input *file)
{
    bool big_endian = input_starts_with(file, "\xFE\xFF", 2);
    if (big_endian || input_starts_with(file, "\xFF\xFE", 2))
        return (text_file){file, .unit = 2, .big_endian = big_endian, .start = 1,
                           .length = file->size / 2};
    bool has_mark = input_starts_with(file, "\xEF\xBB\xBF", 3);
    return (text_file){file, .unit = 1, .start = has_mark ? 3 : 0, .length = file->size};
}

/* Gives one char for each code unit. UTF-16 is narrowed in place, so `characters` needs room for
 * the units' bytes. */
static bool read_characters(const text_file *source, uint64_t first, size_t count, char *characters)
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

/* If the text starts with one of these UTF-8 characters, gives the plain one that replaces it
 * and returns its length in bytes. Otherwise returns 0. */
static size_t find_replacement(const char *text, char *plain)
{
    static const struct {
        const char *bytes;
        char plain;
    } replacements[] = {
        {"\xE2\x88\x92", '-'}, /* minus sign */
        {"\xE2\x80\x93", '-'}, /* en dash */
        {"\xC2\xA0", ' '},     /* no-break space */
        {"\xE2\x80\xAF", ' '}, /* narrow no-break space */
        {"\xEF\xBB\xBF", ' '}, /* byte-order mark, where files were joined */
        {"\x1A", ' '},         /* DOS's end of file */
    };
    for (size_t k = 0; k < sizeof replacements / sizeof *replacements; k++) {
        size_t length = strlen(replacements[k].bytes);
        if (strncmp(text, replacements[k].bytes, length) == 0) {
            *plain = replacements[k].plain;
            return length;
        }
    }
    return 0;
}

/* Turns a line into a string, in place, without terminal codes and typographic characters. */
static void make_plain(char *line, size_t length)
{
    line[length] = '\0';
    char *to = line;
    for (const char *from = line; from < line + length;) {
        if (*from >= ' ' && *from <= '~') {
            *to++ = *from++;
            continue;
        }
        size_t code_length = terminal_code_length(from);
        if (code_length > 0) {
            from += code_length;
            continue;
        }
        char plain = (char)(*from ? *from : FOREIGN);
        size_t replaced = find_replacement(from, &plain);
        *to++ = plain;
        from += replaced > 0 ? replaced : 1;
    }
    *to = '\0';
}

static bool fail_at_line(const input *file, uint64_t offset)
{
    char cause[FAILURE_CAPACITY];
    memcpy(cause, failure_message(), sizeof cause);
    return FAIL("%s, line %" PRIu64 ": %s", file->path, lines_number_at(file, offset), cause);
}

static bool visit_piece(const text_file *source, uint64_t begin, uint64_t end, char *buffer,
                        line_visitor *visit, void *state)
{
    assert(source->start <= begin && begin < end && end - begin <= PIECE);
    uint64_t first = begin > source->start ? begin - 1 : begin;
    uint64_t last =
        end + LINES_MAX_LENGTH < source->length ? end + LINES_MAX_LENGTH : source->length;
    size_t count = last - first;
    if (!read_characters(source, first, count, buffer))
        return false;

    for (size_t at = 0, length = 0; first + at < end; at += length + 1) {
        for (length = 0; at + length < count && !is_ending(buffer[at + length]);)
            length++;
        if (length == 0 || first + at < begin) /* empty, or the rest of an earlier piece's line */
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
    text_file source = detect_encoding(file);
    begin = (begin + source.unit - 1) / source.unit;
    begin = begin > source.start ? begin : source.start;
    end = end < file->size ? (end + source.unit - 1) / source.unit : source.length;

    uint64_t max_units =
        source.length < PIECE + LINES_MAX_LENGTH ? source.length : PIECE + LINES_MAX_LENGTH;
    char *buffer = allocate(max_units + 2, source.unit, "reading text");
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
    text_file source = detect_encoding(file);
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
        /* strtod would take an x for a hexadecimal number. */
        if (length == sizeof plain - 1 || *text == 'x' || *text == 'X')
            return false;
        char next = *text;
        if (decimal_comma && next == ',')
            next = '.';
        else if (next == 'D' || next == 'd') /* Fortran's exponent */
            next = 'e';
        plain[length++] = next;
    }
    plain[length] = '\0';
    char *end = NULL;
    *number = strtod(plain, &end);
    return length > 0 && *end == '\0';
}
