/* The first three phases of translation in the C standard, in two passes. The first replaces
 * trigraphs and removes line continuations. The second skips white space and comments, and takes
 * the longest token at each point. Only an unterminated comment is an error. Anything else, even
 * an open quote, becomes a token, since it may stand in a branch that #if skips. */
#include "function/tokens.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static bool is_word_letter(char letter)
{
    return is_digit(letter) || (letter >= 'a' && letter <= 'z') ||
           (letter >= 'A' && letter <= 'Z') || letter == '_' || letter == '$' ||
           (unsigned char)letter >= 0x80;
}

static bool starts_with(const char *string, const char *start)
{
    return strncmp(string, start, strlen(start)) == 0;
}

static const char byte_order_mark[] = "\xef\xbb\xbf", no_break_space[] = "\xc2\xa0";

/* ---- Reading ---- */

/* Reads one character. Every form of line end reads as \n, and a trigraph as what it stands for. */
static char read_character(const char **cursor)
{
    static const char trigraphs[] = "=/'()!<>-", meanings[] = "#\\^[]|{}~";
    const char *at = (*cursor)++;
    const char *trigraph = starts_with(at, "??") && at[2] ? strchr(trigraphs, at[2]) : NULL;
    if (trigraph) {
        *cursor += 2;
        return meanings[trigraph - trigraphs];
    }
    if (starts_with(at, "\r\n"))
        ++*cursor;
    return (char)(*at == '\r' ? '\n' : *at);
}

/* Copies a source without its line continuations. `splices[i]` becomes the number that were
 * removed just before `spliced[i]`, so that tokens can still get their original line numbers. */
static void splice_lines(const char *source, char *spliced, unsigned char *splices)
{
    if (starts_with(source, byte_order_mark))
        source += strlen(byte_order_mark);
    for (size_t length = 0; *source;) {
        char next = read_character(&source);
        const char *rest = next == '\\' ? source + strspn(source, " \t") : source;
        if (next == '\\' && (*rest == '\n' || *rest == '\r')) {
            read_character(&rest);
            source = rest;
            splices[length] = (unsigned char)min_of(splices[length] + 1U, UINT8_MAX);
        } else {
            spliced[length++] = next;
        }
    }
}

/* The length of the one blank or comment at `at`. It is 0 if there is none, or the comment has
 * no end. */
static size_t whitespace_length(const char *at)
{
    if (strchr(" \t\n\f\v", *at))
        return 1;
    if (starts_with(at, no_break_space))
        return strlen(no_break_space);
    if (starts_with(at, "//"))
        return strcspn(at, "\n");
    const char *end = starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
    return end ? (size_t)(end + 2 - at) : 0;
}

/* A string or character literal. One whose quote is left open runs to the end of the line. */
static size_t literal_length(const char *at)
{
    char quote = *at;
    size_t length = 1;
    while (at[length] && at[length] != quote && at[length] != '\n')
        length += at[length] == '\\' && at[length + 1] ? 2 : 1;
    return at[length] == quote ? length + 1 : length;
}

static bool continues_word(const char *at)
{
    return is_word_letter(*at) && !starts_with(at, no_break_space);
}

/* A preprocessing number also takes dots, and the sign of an exponent. */
static bool continues_number(const char *at)
{
    return continues_word(at) || *at == '.' ||
           ((*at == '+' || *at == '-') && strchr("eEpP", at[-1]));
}

static size_t token_length(const char *at)
{
    /* The longest come first. Any other character is a token by itself. */
    static const char *const punctuators[] = {"%:%:", "...", "<<=", ">>=", "->", "++", "--", "<<",
                                              ">>",   "<=",  ">=",  "==",  "!=", "&&", "||", "*=",
                                              "/=",   "%=",  "+=",  "-=",  "&=", "^=", "|=", "##",
                                              "<:",   ":>",  "<%",  "%>",  "%:"};
    if (*at == '"' || *at == '\'')
        return literal_length(at);
    bool is_number = is_digit(*at) || (*at == '.' && is_digit(at[1]));
    if (is_number || is_word_letter(*at)) {
        size_t length = 1;
        while (is_number ? continues_number(at + length) : continues_word(at + length))
            length++;
        return length;
    }
    for (size_t i = 0; i < COUNT_OF(punctuators); i++)
        if (*at == *punctuators[i] && starts_with(at, punctuators[i]))
            return strlen(punctuators[i]);
    return 1;
}

static token without_digraph(token read)
{
    static const char *const digraphs[][2] = {{"<:", "["}, {":>", "]"}, {"<%", "{"},
                                              {"%>", "}"}, {"%:", "#"}, {"%:%:", "##"}};
    for (size_t i = 0; i < COUNT_OF(digraphs); i++)
        if (token_is(&read, digraphs[i][0])) {
            read.start = digraphs[i][1];
            read.length = strlen(read.start);
        }
    return read;
}

skl_status tokens_read(pool *memory, const char *source, const char *file, token_list *tokens)
{
    *tokens = (token_list){0};
    size_t size = strlen(source) + 1;
    char *spliced = pool_allocate(memory, 2 * size);
    if (!spliced)
        return SKL_ERR_MEMORY;
    unsigned char *splices = (unsigned char *)spliced + size;
    splice_lines(source, spliced, splices);

    token next = {.file = file, .line = 1U + *splices, .column = 1, .starts_line = true};
    for (const char *at = spliced; *at;) {
        size_t length = whitespace_length(at);
        if (length > 0) {
            next.follows_space = true;
            next.starts_line |= *at == '\n';
        } else if (starts_with(at, "/*")) {
            return token_error(&next, "unterminated comment");
        } else {
            next.start = at;
            next.length = length = token_length(at);
            next.is_word = is_word_letter(*at) && !is_digit(*at);
            RETURN_IF_ERROR(tokens_append(tokens, without_digraph(next)));
            next.starts_line = next.follows_space = false;
        }
        for (; length > 0; length--, at++) {
            unsigned line_breaks = (unsigned)(*at == '\n') + splices[at + 1 - spliced];
            next.line += line_breaks;
            next.column = line_breaks > 0 ? 1 : next.column + 1;
        }
    }
    return SKL_OK;
}

/* ---- Lists ---- */

skl_status tokens_append(token_list *tokens, token added)
{
    assert(tokens->count <= tokens->capacity); /* it is no slice */
    RETURN_IF_ERROR(RESERVE(tokens->items, tokens->count, tokens->capacity));
    tokens->items[tokens->count++] = added;
    return SKL_OK;
}

token_list tokens_slice(const token_list *tokens, size_t from, size_t to)
{
    to = min_of(to, tokens->count);
    return from < to ? (token_list){tokens->items + from, to - from, 0} : (token_list){0};
}

const token *token_at(const token_list *tokens, size_t index)
{
    static const token none = {.start = "", .file = "source", .line = 1, .column = 1};
    return index < tokens->count ? &tokens->items[index] : &none;
}

bool token_same(const token *a, const token *b)
{
    return a->length == b->length && a->is_pragma == b->is_pragma &&
           memcmp(a->start, b->start, a->length) == 0;
}

bool token_is(const token *found, const char *spelling)
{
    return token_same(found, &(token){.start = spelling, .length = strlen(spelling)});
}

bool token_starts_with(const token *found, const char *prefix)
{
    return found->length >= strlen(prefix) && starts_with(found->start, prefix);
}

bool token_in(const token *found, const char *spellings)
{
    while (*spellings && !found->is_pragma) {
        size_t length = 0;
        while (spellings[length] && spellings[length] != ' ')
            length++;
        bool is_prefix = length > 1 && spellings[length - 1] == '*';
        size_t compared = is_prefix ? length - 1 : length;
        bool length_fits = is_prefix ? found->length >= compared : found->length == compared;
        if (length_fits && *found->start == *spellings &&
            memcmp(found->start, spellings, compared) == 0)
            return true;
        spellings += spellings[length] == ' ' ? length + 1 : length;
    }
    return false;
}

bool tokens_contain(const token_list *tokens, size_t from, size_t to, const char *spellings)
{
    for (size_t at = from; at < min_of(to, tokens->count); at++)
        if (token_in(&tokens->items[at], spellings))
            return true;
    return false;
}

size_t tokens_skip_brackets(const token_list *tokens, size_t open)
{
    size_t depth = 0;
    for (size_t index = open; index < tokens->count; index++) {
        if (tokens->items[index].is_pragma)
            continue;
        char first = *tokens->items[index].start;
        if (first == '(' || first == '[' || first == '{')
            depth++;
        else if ((first == ')' || first == ']' || first == '}') && --depth == 0)
            return index + 1;
    }
    return tokens->count;
}

size_t tokens_find(const token_list *tokens, size_t from, size_t to, const char *spellings)
{
    while (from < to && !token_in(token_at(tokens, from), spellings))
        from = token_in(token_at(tokens, from), "( [ {") ? tokens_skip_brackets(tokens, from)
                                                         : from + 1;
    return min_of(from, to);
}

void tokens_spell(const token_list *tokens, text *to)
{
    for (size_t at = 0; at < tokens->count; at++)
        text_format(to, "%s%.*s", at > 0 && tokens->items[at].follows_space ? " " : "",
                    SPELLING(&tokens->items[at]));
}

skl_status token_error(const token *at, const char *format, ...)
{
    char cause[MESSAGE_CAPACITY / 8];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return FAIL(SKL_ERR_BUILD, "%s:%u:%u: error: %s", at->file, at->line, at->column, cause);
}

bool mentions_word(const char *source, const char *word)
{
    size_t length = strlen(word);
    for (const char *found = source; length > 0 && (found = strstr(found, word)); found++)
        if ((found == source || !is_word_letter(found[-1])) && !is_word_letter(found[length]))
            return true;
    return false;
}
