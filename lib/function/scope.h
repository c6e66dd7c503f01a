/* Gives a source's names a scope of their own, so that any sources can stand in one program. */
#ifndef FUNCTION_SCOPE_H
#define FUNCTION_SCOPE_H

#include "function/declarations.h"
#include "function/emit.h"

typedef struct {
    const translation_unit *unit;
    pool *memory;
    const char *suffix; /* added to the names of the file's scope */
    bool inline_all;    /* every function is to be inlined */

    token_edit *edits; /* for each token; in the pool */
    text preface;      /* must stand before the source */
} scope;

/* Fills in the edits and the preface. Free the preface after a failure too. */
skl_status scope_isolate(scope *of);

#endif
