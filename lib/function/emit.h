/* Writes preprocessed tokens as a text for the compiler. */
#ifndef FUNCTION_EMIT_H
#define FUNCTION_EMIT_H

#include "function/tokens.h"

/* How one token is to be rewritten. The passes that change a source (scope.c, window_check.c)
 * leave its tokens alone, and fill in one of these for each. */
typedef struct {
    const char *before, *instead, *after; /* text to write; each may be NULL */
    bool is_renamed;                      /* gets the suffix, unless `instead` is set */
} token_edit;

/* Each token stands in its own file and line and, if there is room, in its column, so that errors
 * point into the user's text. `edits` is indexed by position, and may be NULL. */
void emit_tokens(const token_list *tokens, const token_edit *edits, const char *suffix, text *to);

/* Write these before and after the tokens. They undo the tokens' pragmas and #undefs, which
 * would otherwise reach the next source or the template. */
void emit_opening(const token_list *tokens, text *to);
void emit_closing(const token_list *tokens, text *to);

#endif
