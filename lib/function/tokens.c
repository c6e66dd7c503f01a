#include "function/tokens.h"

#include <string.h>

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

/* The length of a backslash with its line end, or 0. */
static size_t splice_length(const char *at)
{
    return at[0] != '\\' ? 0 : at[1] == '\n' ? 2 : at[1] == '\r' && at[2] == '\n' ? 3 : 0;
}

/* The length of one blank, splice or comment, or 0. A line's end is none of them. */
static size_t filler_length(const char *at)
{
    if (*at && strchr(" \t\r\f\v", *at))
        return 1;
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? (size_t)(end + 2 - at) : strlen(at);
    }
    if (at[0] != '/' || at[1] != '/')
        return splice_length(at);
    size_t length = 2;
    while (at[length] && at[length] != '\n')
        length += splice_length(at + length) ? splice_length(at + length) : 1;
    return length;
}

static size_t token_length(const char *at)
{
    size_t length = 1;
    if (*at == '"' || *at == '\'') {
        while (at[length] && at[length] != *at && at[length] != '\n')
            length += at[length] == '\\' && at[length + 1] ? 2 : 1;
        return length + (at[length] == *at);
    }
    if (!is_word_letter(*at))
        return at[0] == '-' && at[1] == '>' ? 2 : 1;
    while (is_word_letter(at[length]) || (is_digit(*at) && at[length] == '.'))
        length++;
    return length;
}

skl_status tokens_append(token_list *tokens, token added)
{
    TRY(RESERVE(tokens->items, tokens->count, tokens->capacity));
    tokens->items[tokens->count++] = added;
    return SKL_OK;
}

skl_status tokens_read(const char *source, token_list *tokens)
{
    *tokens = (token_list){0};
    bool line_is_empty = true, in_directive = false;
    unsigned line = 1;
    for (const char *at = source; *at;) {
        size_t length = filler_length(at);
        if (*at == '\n') {
            length = 1;
            line_is_empty = true;
            in_directive = false;
        } else if (length == 0) {
            length = token_length(at);
            bool opens = line_is_empty && *at == '#';
            in_directive |= opens;
            line_is_empty = false;
            TRY(tokens_append(tokens,
                              (token){at, length, tokens->count, line,
                                      is_word_letter(*at) && !is_digit(*at), in_directive, opens}));
        }
        for (; length > 0; length--)
            line += *at++ == '\n';
    }
    return SKL_OK;
}

const token *token_at(const token_list *tokens, size_t index)
{
    static const token none = {.start = ""};
    return index < tokens->count ? &tokens->items[index] : &none;
}

bool token_same(const token *a, const token *b)
{
    return a->length == b->length && memcmp(a->start, b->start, a->length) == 0;
}

bool token_is(const token *found, const char *spelling)
{
    return token_same(found, &(token){.start = spelling, .length = strlen(spelling)});
}

bool token_in(const token *found, const char *spellings)
{
    while (*spellings) {
        size_t length = strcspn(spellings, " ");
        if (token_same(found, &(token){.start = spellings, .length = length}))
            return true;
        spellings += length + (spellings[length] == ' ');
    }
    return false;
}

size_t tokens_skip_brackets(const token_list *tokens, size_t open)
{
    size_t depth = 0;
    for (size_t index = open; index < tokens->count; index++) {
        char first = *tokens->items[index].start;
        depth += first == '(' || first == '[' || first == '{';
        if ((first == ')' || first == ']' || first == '}') && --depth == 0)
            return index + 1;
    }
    return tokens->count;
}

size_t tokens_skip_directive(const token_list *tokens, size_t hash)
{
    size_t end = hash + 1;
    while (token_at(tokens, end)->in_directive && !token_at(tokens, end)->opens_directive)
        end++;
    return end;
}

bool mentions_word(const char *source, const char *word)
{
    size_t length = strlen(word);
    for (const char *found = source; length > 0 && (found = strstr(found, word)); found++)
        if ((found == source || !is_word_letter(found[-1])) && !is_word_letter(found[length]))
            return true;
    return false;
}
