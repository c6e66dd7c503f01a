/* Turns a user's source into a function, and has the compiler check it. */
#ifndef FUNCTION_COMPILE_H
#define FUNCTION_COMPILE_H

#include "function/function.h"

/* Local. Fills in a function that has its context. The identity may be NULL. */
skl_status function_compile(skl_function *function, const char *source, const char *identity);

#endif
