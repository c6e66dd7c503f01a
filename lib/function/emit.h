/* Writes preprocessed tokens as a text for the compiler. */
#ifndef FUNCTION_EMIT_H
#define FUNCTION_EMIT_H

#include "function/tokens.h"

/* What is to change about one token. The strings may be NULL. */
typedef struct {
    const char *before, *instead, *after;
    bool is_renamed; /* gets the suffix, unless something stands instead of it */
} token_edit;

/* Each token stands in its own file and line and, if there is room, in its column, so that errors
 * point into the user's text. `edits` is indexed by position, and may be NULL. */
void emit_tokens(const token_list *tokens, const token_edit *edits, const char *suffix, text *to);

/* These go round the tokens, so that their pragmas hold for nothing after them. */
void emit_opening(const token_list *tokens, text *to);
void emit_closing(const token_list *tokens, text *to);

#endif
