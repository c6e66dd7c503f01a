/* Expands macros, as section 6.10.3 of the C standard says. The compiler's own macros are left for
 * the compiler, unless their values are pasted or turned into strings. */
#ifndef FUNCTION_EXPAND_H
#define FUNCTION_EXPAND_H

#include "function/macros.h"

/* A stream of tokens. Its end is a token with a NULL start. */
typedef struct {
    macro_table *macros;
    /* Where tokens come from once those that were put in front are used up. Both may be NULL. */
    skl_status (*read)(void *source, token *next);
    bool (*bracket_is_next)(void *source);
    void *source;

    struct pending_token *pending; /* a stack */
    size_t count, capacity;
    int depth; /* of arguments within arguments */
} expander;

/* Puts tokens in front of the stream. */
skl_status expander_prepend(expander *stream, const token_list *tokens);

skl_status expander_next(expander *stream, token *next);
skl_status expander_next_unexpanded(expander *stream, token *next);
void expander_free(expander *stream);

/* Appends the expansion of some tokens, taken by themselves. */
skl_status expand_all(macro_table *macros, const token_list *tokens, token_list *to);

#endif
