/* Turns a user's text into a translation unit for one of a context's devices: it runs the
 * preprocessor with the right macros, and reads the declarations. */
#ifndef FUNCTION_TRANSLATE_H
#define FUNCTION_TRANSLATE_H

#include "context/context.h"
#include "function/declarations.h"
#include "function/preprocess.h"
#include "function/translator.h"

typedef struct {
    preprocessor preprocessor;
    translation_unit unit;
    /* A comment that names the registered types whose macros the text has seen. Written beside the
     * text, it brings their definitions into the program. */
    text types;
} translation;

/* The text sees the macros of build_options, of the device's compiler, and of the registered
 * types that it mentions. `name` is its file name in messages. `identity` is an operator's, or
 * NULL. Call translation_free after a failure too. */
skl_status translate(skl_context *context, device *on, const char *source, const char *name,
                     const char *identity, translation *result);
void translation_free(translation *result);

/* Writes the text for the compiler, with its names as they are. */
skl_status translation_write(const translation *read, text *to);

/* Whether two devices' compilers define the same macros. */
bool translate_alike(const device *a, const device *b);

#endif
