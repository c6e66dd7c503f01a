/* The built-in functions of OpenCL C 1.2, and their overloads. */
#ifndef FUNCTION_BUILT_INS_H
#define FUNCTION_BUILT_INS_H

#include "function/head.h"

enum { MAX_BUILT_IN_PARAMETERS = 3 };

typedef struct {
    declared_type parameters[MAX_BUILT_IN_PARAMETERS];
    size_t count;
    const char *condition; /* under which the compiler has it, as for #if; NULL if it always has */
} overload;

/* Whether a function of this name is built in. Some from later versions of OpenCL C and from
 * vendors' extensions count too. */
bool built_in_exists(const token *name);

/* Calls `visit` for each overload of the name. Returns false if this file does not know its
 * overloads. */
bool built_in_overloads(const token *name, void (*visit)(void *subject, const overload *next),
                        void *subject);

#endif
