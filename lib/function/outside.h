/* A stencil's `outside` may use the macros and names of the function's source and its headers. It
 * comes later than the source, so the function keeps them. */
#ifndef FUNCTION_OUTSIDE_H
#define FUNCTION_OUTSIDE_H

#include "function/translate.h"

typedef struct outside_scope {
    text macros; /* as directives */
    text names;  /* those of the file's scope, with spaces between them */
} outside_scope;

/* Keeps nothing of a source that has no window. */
skl_status outside_remember(const skl_context *context, const translation *source,
                            outside_scope *kept);
void outside_forget(outside_scope *kept);

/* Writes skl_outside(), which returns the expression. `suffix` is that of the source's names. */
skl_status outside_write(skl_context *context, device *on, const outside_scope *kept,
                         const char *suffix, const char *expression, text *to);

#endif
