/* A stencil's `outside` is an expression for the cells beyond the grid. It may use the macros
 * and names of the function's source and its headers. But it is given only at skl_stencil, long
 * after that source was preprocessed, so the function keeps what is needed to read it in the
 * same scope. */
#ifndef FUNCTION_OUTSIDE_H
#define FUNCTION_OUTSIDE_H

#include "function/translate.h"

typedef struct outside_scope {
    text macros; /* as directives */
    text names;  /* those of the file's scope, with spaces between them */
} outside_scope;

/* Saves nothing of a source that has no window. Call outside_scope_free after a failure too. */
skl_status outside_scope_save(const skl_context *context, const translation *source,
                              outside_scope *kept);
void outside_scope_free(outside_scope *kept);

/* Writes skl_outside(), which returns the expression. `suffix` is that of the source's names. */
skl_status outside_write(skl_context *context, device *on, const outside_scope *kept,
                         const char *suffix, const char *expression, text *to);

#endif
