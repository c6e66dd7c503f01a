/* Expands macros, as section 6.10.3 of the C standard says. The compiler's own macros are left
 * for the compiler, unless their values are pasted or turned into strings. */
#ifndef FUNCTION_EXPAND_H
#define FUNCTION_EXPAND_H

#include "function/macros.h"

/* A stream of tokens. Its end is a token with a NULL start. */
typedef struct {
    macro_table *macros;
    /* The input, which is read once no tokens are pending. Without one, both functions are NULL,
     * and the stream has only what is prepended to it. */
    skl_status (*read)(void *input, token *next);
    bool (*parenthesis_is_next)(void *input);
    void *input;

    struct pending_token *pending; /* a stack, with the stream's next token on top */
    size_t count, capacity;
    int depth; /* of arguments within arguments */
} expander;

/* Puts tokens in front of the stream. */
skl_status expander_prepend(expander *stream, const token_list *tokens);

/* The next token once all macros at the front of the stream have been expanded. */
skl_status expander_next(expander *stream, token *next);
skl_status expander_next_unexpanded(expander *stream, token *next);
void expander_free(expander *stream);

/* Appends the full expansion of some tokens, as if nothing followed them. */
skl_status expand_all(macro_table *macros, const token_list *tokens, token_list *to);

#endif
