/* Turns a user's source into a function, and has the compiler check it. */
#ifndef FUNCTION_COMPILE_H
#define FUNCTION_COMPILE_H

#include "function/function.h"

/* Fills in a function that has only its context so far. `identity` is an operator's, or NULL. It
 * sends no messages. */
skl_status function_compile(skl_function *function, const char *source, const char *identity);

#endif
