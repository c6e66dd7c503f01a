/* The element types that are registered in a context. */
#ifndef FUNCTION_TYPE_H
#define FUNCTION_TYPE_H

#include "context/context.h"
#include "function/element_type.h"

/* A registered or built-in type, the latter also by its <stdint.h> or cl_ name. NULL if there is
 * none. */
const element_type *type_find(const skl_context *context, const char *name);

/* The same, but it is an error if there is none. */
skl_status type_require(const skl_context *context, const char *name, const element_type **type);

/* The type that was registered last, or NULL. The others follow through `earlier`. */
const element_type *type_latest(const skl_context *context);

/* Registering takes two steps, so that the ranks can agree between them and then all succeed.
 * type_reserve allocates what is needed. type_register cannot fail, and takes over the type's
 * name, source and definition, which must come from malloc. */
skl_status type_reserve(skl_context *context);
void type_register(skl_context *context, element_type added);

/* Writes the definitions of the registered types that a text mentions, and of those that these
 * mention, the earliest first. Only `latest` and the types before it are considered. */
void type_collect_definitions(const element_type *latest, const char *uses, text *to);

/* The same for all of a context's types, after a #define for each <stdint.h> or cl_ name that is
 * used. */
skl_status type_write_definitions(const skl_context *context, const char *uses, text *to);

#endif
