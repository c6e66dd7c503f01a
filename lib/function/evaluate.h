/* The value of an integer constant expression, in the arithmetic of #if. */
#ifndef FUNCTION_EVALUATE_H
#define FUNCTION_EVALUATE_H

#include "function/tokens.h"

/* Gives the value of an identifier. */
typedef uint64_t (*word_value)(const void *subject, const token *word);

/* If the expression ends too early, the error is reported at the token `at`. A value that is
 * negative or too large gives UINT64_MAX. */
skl_status evaluate(const token_list *expression, const token *at, word_value value_of,
                    const void *subject, uint64_t *result);

#endif
