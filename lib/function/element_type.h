/* The types that vectors can hold: OpenCL C's own, and those that a program registers. There is
 * one object for each type, so types are compared by their addresses. */
#ifndef FUNCTION_ELEMENT_TYPE_H
#define FUNCTION_ELEMENT_TYPE_H

#include <stdbool.h>
#include <stddef.h>

#include "function/tokens.h"

typedef enum { NO_NUMBER, SIGNED_NUMBER, UNSIGNED_NUMBER, REAL_NUMBER } number_kind;

typedef struct element_type {
    const char *name;
    size_t size, alignment;
    number_kind number;           /* NO_NUMBER for half, vectors and registered types */
    const char *source;           /* as it was registered; NULL for OpenCL C's own */
    const char *definition;       /* the same, preprocessed */
    struct element_type *earlier; /* the one registered before it */
} element_type;

/* Looks among the registered types from `latest` back, and then among OpenCL C's own, also by their
 * <stdint.h> and cl_ names. NULL if there is none. */
const element_type *type_find_from(const element_type *latest, const char *name);
const element_type *type_find_token(const element_type *latest, const token *name);

/* OpenCL C's own types in turn; NULL past the last. */
const element_type *type_built_in(size_t index);

/* The names from <stdint.h> in turn; NULL past the last. */
const char *type_stdint_name(size_t index);

/* True of vectors of three lanes, and of every registered type, whose fields are not known. */
bool type_may_have_padding(const element_type *type);

#endif
