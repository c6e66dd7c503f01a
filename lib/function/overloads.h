/* Handles a source's own functions that have the names of built-in ones. */
#ifndef FUNCTION_OVERLOADS_H
#define FUNCTION_OVERLOADS_H

#include "function/declarations.h"

/* How the source's functions of one name relate to the built-in ones of that name. */
typedef enum {
    HIDES_BUILT_INS, /* from their first declaration on, the name means only the source's */
    JOINS_BUILT_INS, /* they are declared overloadable, and a call takes the best of both */
    JOINS_UNMARKED   /* the same without the attribute, as compilers allow for one function */
} overloading;

/* Decides that for all declarations of one such name. Writes the declarations that must stand
 * before the source, so that the name with its suffix behaves as the plain name would. */
skl_status overloads_join(const translation_unit *unit, declaration_list functions,
                          const char *suffix, overloading *how, text *to);

#endif
