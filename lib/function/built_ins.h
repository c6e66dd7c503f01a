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

/* Also true of some from later versions and from vendors. */
bool built_in_exists(const token *name);

/* Calls `visit` for each overload. False for a name whose overloads are not listed. */
bool built_in_overloads(const token *name, void (*visit)(void *subject, const overload *next),
                        void *subject);

#endif
