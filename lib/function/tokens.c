#include "function/tokens.h"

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

/* ---- Reading ---- */

/* Takes one character, reading every form of line end as \n, and trigraphs as what they mean. */
static char take_character(const char **cursor)
{
    static const char trigraphs[] = "=/'()!<>-", meanings[] = "#\\^[]|{}~";
    const char *at = (*cursor)++;
    const char *trigraph = starts_with(at, "??") && at[2] ? strchr(trigraphs, at[2]) : NULL;
    if (trigraph) {
        *cursor += 2;
        return meanings[trigraph - trigraphs];
    }
    *cursor += starts_with(at, "\r\n");
    return (char)(*at == '\r' ? '\n' : *at);
}

/* Copies a source without its line continuations. `joins` counts those before each character. */
static void join_lines(const char *source, char *joined, unsigned char *joins)
{
    source += starts_with(source, "\xef\xbb\xbf") ? 3 : 0;
    for (size_t length = 0; *source;) {
        char next = take_character(&source);
        const char *rest = next == '\\' ? source + strspn(source, " \t") : source;
        if (next == '\\' && (*rest == '\n' || *rest == '\r')) {
            take_character(&rest);
            source = rest;
            joins[length] = (unsigned char)min_of(joins[length] + 1U, UINT8_MAX);
        } else {
            joined[length++] = next;
        }
    }
}

/* The length of one blank or comment, or 0. An open comment is none. */
static size_t filler_length(const char *at)
{
    if (strchr(" \t\n\f\v", *at))
        return 1;
    if (starts_with(at, "\xc2\xa0")) /* a no-break space */
        return 2;
    const char *end = starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
    return end ? (size_t)(end + 2 - at) : starts_with(at, "//") ? strcspn(at, "\n") : 0;
}

static size_t token_length(const char *at)
{
    static const char *const punctuators[] = {"%:%:", "...", "<<=", ">>=", "->", "++", "--", "<<",
                                              ">>",   "<=",  ">=",  "==",  "!=", "&&", "||", "*=",
                                              "/=",   "%=",  "+=",  "-=",  "&=", "^=", "|=", "##",
                                              "<:",   ":>",  "<%",  "%>",  "%:"};
    size_t length = 1;
    if (*at == '"' || *at == '\'') {
        while (at[length] && at[length] != *at && at[length] != '\n')
            length += at[length] == '\\' && at[length + 1] ? 2 : 1;
        return length + (at[length] == *at);
    }
    bool is_number = is_digit(*at) || (*at == '.' && is_digit(at[1]));
    if (is_number || is_word_letter(*at)) {
        while ((is_word_letter(at[length]) && !starts_with(at + length, "\xc2\xa0")) ||
               (is_number && (at[length] == '.' || ((at[length] == '+' || at[length] == '-') &&
                                                    strchr("eEpP", at[length - 1])))))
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
    char *joined = pool_allocate(memory, 2 * size);
    if (!joined)
        return SKL_ERR_MEMORY;
    unsigned char *joins = (unsigned char *)joined + size;
    join_lines(source, joined, joins);

    token next = {.file = file, .line = 1U + *joins, .column = 1, .starts_line = true};
    for (const char *at = joined; *at;) {
        size_t length = filler_length(at);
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
            unsigned passed = (unsigned)(*at == '\n') + joins[at + 1 - joined];
            next.line += passed;
            next.column = passed > 0 ? 1 : next.column + 1;
        }
    }
    return SKL_OK;
}

/* ---- Lists ---- */

skl_status tokens_append(token_list *tokens, token added)
{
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
        if ((is_prefix ? found->length >= length - 1 : found->length == length) &&
            *found->start == *spellings && memcmp(found->start, spellings, length - is_prefix) == 0)
            return true;
        spellings += length + (spellings[length] == ' ');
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
        depth += first == '(' || first == '[' || first == '{';
        if ((first == ')' || first == ']' || first == '}') && --depth == 0)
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
