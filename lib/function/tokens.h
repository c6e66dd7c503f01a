/* OpenCL C as tokens, without its comments. Any text can be read; the compiler judges it. */
#ifndef FUNCTION_TOKENS_H
#define FUNCTION_TOKENS_H

#include <stdbool.h>

#include "base/status.h"

typedef struct {
    const char *start;
    size_t length;
    size_t position; /* among the source's tokens; for one from a macro, that of the macro's use */
    unsigned line;
    bool is_word;         /* an identifier or a keyword */
    bool in_directive;    /* on a line that starts with # */
    bool opens_directive; /* that # itself */
} token;

typedef struct {
    token *items;
    size_t count, capacity;
} token_list;

/* Free the list's items after a failure too. */
skl_status tokens_read(const char *source, token_list *tokens);
skl_status tokens_append(token_list *tokens, token added);

/* Past the end, an empty token. So is the one before the first, as the index wraps round. */
const token *token_at(const token_list *tokens, size_t index);

bool token_is(const token *found, const char *spelling);
bool token_same(const token *a, const token *b);

/* `spellings` has spaces between them. */
bool token_in(const token *found, const char *spellings);

/* The index after the bracket that closes the one at `open`, or the count if none does. */
size_t tokens_skip_brackets(const token_list *tokens, size_t open);

/* The index after the directive that opens at `hash`. */
size_t tokens_skip_directive(const token_list *tokens, size_t hash);

/* Whether the word stands in the text, other than as a part of a longer one. */
bool mentions_word(const char *source, const char *word);

#endif
