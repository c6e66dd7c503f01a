/* Gives a source's names a scope of their own, so that any sources can stand in one program. */
#ifndef FUNCTION_SCOPE_H
#define FUNCTION_SCOPE_H

#include "function/declarations.h"
#include "function/emit.h"

typedef struct {
    /* Set by the caller. */
    const translation_unit *unit;
    pool *memory;
    const char *suffix; /* for the names that are declared at file scope */
    bool inline_all;    /* every function is to be inlined */

    /* The result. */
    token_edit *edits; /* for each token, by position; in the pool */
    text preface;      /* declarations that must stand before the source: see overloads.h */
} scope;

/* Fills in the edits and the preface. Free the preface after a failure too. */
skl_status scope_isolate(scope *of);

#endif
