/* What a context keeps for all of its translations: the parsed build_options, and what the
 * devices' compilers have said of their macros. It is made when first needed, so a mistake in
 * build_options is reported by the first call that compiles something. */
#ifndef FUNCTION_TRANSLATOR_H
#define FUNCTION_TRANSLATOR_H

#include "context/context.h"
#include "function/build_options.h"
#include "function/predefined.h"

typedef struct {
    owned link;
    build_options options;
    int device_count;
    predefined_macros predefined[]; /* for each device; alike ones all use the first's */
} translator;

/* The context owns the result. */
skl_status translator_get(skl_context *context, translator **found);

/* The part of build_options that is for the compiler. */
skl_status translate_flags(skl_context *context, const char **flags);

#endif
