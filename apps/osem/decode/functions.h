/* The customising functions of decoding. Each is built when it is first needed, since a first run
 * pays for every one. */
#ifndef OSEM_FUNCTIONS_H
#define OSEM_FUNCTIONS_H

#include "osem/events/layout.h"

#include <skelter.h>
#include <stdbool.h>

typedef enum {
    IS_SELECTED,
    DECODE_EVENT,
    TOTALS_OF_RECORD,
    JOIN_TOTALS,
    HASH_EVENT,
    ADD_HASHES,
    COPY_WORD,
    NUMBER_TERM,
    FUNCTION_COUNT
} function_name;

/* With only its context and its encoding set, it is empty. */
typedef struct {
    skl_context *context;
    record_encoding encoding;
    skl_function *at[FUNCTION_COUNT];
} function_set;

/* Collective. Afterwards the function is in `at`. */
bool functions_need(function_set *self, function_name name);
void functions_free(function_set *self);

#endif
