/* A source's own functions that have the names of built-in ones. */
#ifndef FUNCTION_OVERLOADS_H
#define FUNCTION_OVERLOADS_H

#include "function/declarations.h"

typedef enum {
    HIDES_BUILT_INS, /* from its declaration on, the name is the source's */
    JOINS_BUILT_INS, /* declared overloadable: a call takes the best of both */
    JOINS_UNMARKED   /* the same without the attribute, as compilers allow for one function */
} overloading;

/* `run` has all declarations of one such name. If the functions join the built-in ones, it writes
 * what must stand before the source for the scoped name to have all of their overloads. */
skl_status overloads_join(const translation_unit *unit, const declaration *const *run, size_t count,
                          const char *suffix, overloading *how, text *to);

#endif
