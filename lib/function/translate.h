/* Preprocesses a user's text for one of a context's devices. */
#ifndef FUNCTION_TRANSLATE_H
#define FUNCTION_TRANSLATE_H

#include "context/context.h"
#include "function/declarations.h"
#include "function/preprocess.h"

typedef struct {
    preprocessor preprocessor;
    translation_unit unit;
    text types; /* a comment that names the registered types whose macros the text has seen */
} translation;

/* The text sees the macros of build_options, of the device's compiler, and of the registered types
 * that it mentions. `identity` may be NULL. Call translation_free after a failure too. */
skl_status translate(skl_context *context, device *on, const char *source, const char *name,
                     const char *identity, translation *result);
void translation_free(translation *result);

/* Writes a text that needs no scope of its own for the compiler. */
skl_status translation_write(const translation *read, text *to);

/* Whether two devices' compilers define the same macros. */
bool translate_alike(const device *a, const device *b);

/* The part of build_options that is for the compiler. */
skl_status translate_flags(skl_context *context, const char **flags);

#endif
