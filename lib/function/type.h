/* The element types that are registered in a context. */
#ifndef FUNCTION_TYPE_H
#define FUNCTION_TYPE_H

#include "context/context.h"
#include "function/element_type.h"

/* Also by its <stdint.h> or cl_ name. NULL if there is none. */
const element_type *type_find(const skl_context *context, const char *name);

/* The same, with a message if there is none or vectors cannot hold it. */
skl_status type_require(const skl_context *context, const char *name, const element_type **type);

/* The registered types run from this one through `earlier`. */
const element_type *type_latest(const skl_context *context);

/* Takes a checked type's name, source and definition, which were allocated, as the context's own.
 * Reserving first makes sure that it cannot fail. */
skl_status type_reserve(skl_context *context);
void type_register(skl_context *context, element_type added);

/* Writes the definitions of the registered types that a text uses, from `latest` back. */
void type_collect_definitions(const element_type *latest, const char *uses, text *to);

/* The same, after those of the <stdint.h> and cl_ names that they or the text use. */
skl_status type_write_definitions(const skl_context *context, const char *uses, text *to);

#endif
