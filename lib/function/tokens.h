/* The lexer: it splits OpenCL C into preprocessing tokens. Also the tests and searches on tokens
 * that all later passes use. */
#ifndef FUNCTION_TOKENS_H
#define FUNCTION_TOKENS_H

#include <stdbool.h>

#include "function/pool.h"

/* Room for the name of a function or a type, as a string. */
enum { NAME_CAPACITY = 128 };

typedef struct {
    const char *start; /* the spelling, which no zero byte ends */
    size_t length;
    const char *file; /* as it stands between the quotes of a #line */
    unsigned line, column;
    size_t position; /* its index among the preprocessed tokens */

    bool is_word;   /* an identifier or a keyword */
    bool is_pragma; /* stands for a whole pragma, and is spelt as what follows `#pragma` */
    bool starts_line, follows_space;

    /* Set by the preprocessor. */
    bool from_macro;    /* it is part of a macro's expansion */
    bool no_expand;     /* it names a macro, but was met within that macro's own expansion */
    bool was_scanned;   /* the expander has looked at it, and the source has no such macro */
    bool was_undefined; /* by #undef, so it must not become one of the compiler's macros */
} token;

typedef struct {
    token *items;
    size_t count, capacity;
} token_list;

/* Drops a byte order mark, line continuations and comments. The tokens point into the pool. Free
 * the list's items after a failure too. */
skl_status tokens_read(pool *memory, const char *source, const char *file, token_list *tokens);
skl_status tokens_append(token_list *tokens, token added);

/* A part of a list, cut off at the list's end. It shares the list's items, so do not free it or
 * append to it. */
token_list tokens_slice(const token_list *tokens, size_t from, size_t to);

/* Gives an empty token for any index outside the list, so a parser can look ahead without a
 * test. It can look back from the first token too, since 0 - 1 wraps round to a huge index. */
const token *token_at(const token_list *tokens, size_t index);

bool token_is(const token *found, const char *spelling);
bool token_same(const token *a, const token *b);
bool token_starts_with(const token *found, const char *prefix);

/* Whether the token is one of `spellings`, which has spaces between them. An entry of two or
 * more characters that ends in * is a prefix: "vload*" matches vload4, while "*" is the
 * operator. A pragma matches nothing. */
bool token_in(const token *found, const char *spellings);

/* Whether any token of a range is among the spellings. */
bool tokens_contain(const token_list *tokens, size_t from, size_t to, const char *spellings);

/* The index after the bracket that closes the one at `open`, or the list's count if none does.
 * Here and below, brackets are (), [] and {}. They are counted, but their kinds are not matched. */
size_t tokens_skip_brackets(const token_list *tokens, size_t open);

/* The index of the first token in a range that is among the spellings, or else `to`. Whatever
 * stands in nested brackets is skipped. */
size_t tokens_find(const token_list *tokens, size_t from, size_t to, const char *spellings);

/* Writes tokens on one line, with a space wherever there was any. */
void tokens_spell(const token_list *tokens, text *to);

/* Describes an error in the source as a compiler would, and yields SKL_ERR_BUILD. */
skl_status token_error(const token *at, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The arguments for "%.*s". */
#define SPELLING(of) (int)(of)->length, (of)->start

/* Whether the word stands in the text, other than as a part of a longer one. */
bool mentions_word(const char *source, const char *word);

#endif
