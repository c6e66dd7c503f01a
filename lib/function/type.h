/* Element types: OpenCL C's own, and those registered in a context. Equal types are one object. */
#ifndef FUNCTION_TYPE_H
#define FUNCTION_TYPE_H

#include "context/context.h"

typedef enum { NO_NUMBER, SIGNED_NUMBER, UNSIGNED_NUMBER, REAL_NUMBER } number_kind;

typedef struct element_type {
    const char *name;
    size_t size, alignment;
    number_kind number;           /* for scalars */
    const char *source;           /* NULL for OpenCL C's own */
    struct element_type *earlier; /* the one registered before it */
} element_type;

/* Also by its <stdint.h> or cl_ name. NULL if there is none. */
const element_type *type_find(const skl_context *context, const char *name);

/* The same, with a message if there is none or vectors cannot hold it. */
skl_status type_require(const skl_context *context, const char *name, const element_type **type);

/* True of vectors of three lanes, and of every registered type, whose fields are not known. */
bool type_may_have_padding(const element_type *type);

/* OpenCL C's own types in turn; NULL past the last. */
const element_type *type_built_in(size_t index);

/* The registered types run from this one through `earlier`. */
const element_type *type_latest(const skl_context *context);

/* Takes a checked type's name and source, which were allocated, as the context's own. Reserving
 * first makes sure that it cannot fail. */
skl_status type_reserve(skl_context *context);
void type_register(skl_context *context, element_type added);

/* Writes the definitions of the types, and of the other names for types, that a text uses. */
skl_status type_write_definitions(const skl_context *context, const char *uses, text *to);

#endif
