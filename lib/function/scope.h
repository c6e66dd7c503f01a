/* Gives a source's names a scope of their own, so that any sources can stand in one program. */
#ifndef FUNCTION_SCOPE_H
#define FUNCTION_SCOPE_H

#include "base/text.h"
#include "function/declarations.h"

typedef struct {
    const char *source;
    const token_list *tokens; /* the source's */
    const token_list *code;   /* the same, preprocessed */
    const declaration_list *names;
    const char *suffix; /* added to every top-level name */
    bool inline_all;    /* every function is to be inlined */
} scope;

/* Saves the macros that the source will define, and writes it with its own line numbers. */
void scope_open(const scope *of, text *to);

/* Writes an expression that may use the source's names and macros. */
skl_status scope_write_expression(const scope *of, const char *expression, text *to);

/* Puts the macros back as they were. */
void scope_close(const scope *of, text *to);

#endif
