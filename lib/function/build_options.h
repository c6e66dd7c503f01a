/* The option build_options. -I, -D and -U are for the library's own preprocessor, so that they
 * reach the program's sources and no template. The rest goes to the compiler. */
#ifndef FUNCTION_BUILD_OPTIONS_H
#define FUNCTION_BUILD_OPTIONS_H

#include "function/headers.h"

typedef struct {
    folder_list folders;
    text directives;        /* -D and -U, as #define and #undef */
    text flags;             /* for the compiler, each after a space */
    const char *loose_math; /* a flag that lets the compiler reorder arithmetic, or NULL */
    pool memory;            /* holds the strings of `folders` and `loose_math` */
} build_options;

/* Words are split and quoted as in a shell. Call build_options_free after a failure too. */
skl_status build_options_parse(const char *string, build_options *parsed);
void build_options_free(build_options *parsed);

#endif
