/* Reads the types in a function's head, which is all of its definition before the body. */
#ifndef FUNCTION_HEAD_H
#define FUNCTION_HEAD_H

#include "function/declarations.h"

enum { MAX_PARAMETERS = 64, SPELLING_CAPACITY = NAME_CAPACITY + 48 };

/* OTHER_POINTER points to private memory, or to another pointer. */
typedef enum { BY_VALUE, GLOBAL_POINTER, CONSTANT_POINTER, LOCAL_POINTER, OTHER_POINTER } passing;

typedef struct {
    /* The type, or what it points to, with typedefs resolved: "uint" for `unsigned`. One that the
     * source itself defines has its scoped name. Empty if it cannot be read. */
    char type[SPELLING_CAPACITY];
    passing passed;
    bool is_const, is_volatile;       /* of what `type` names, not of the pointer */
    char declared[SPELLING_CAPACITY]; /* as the source has it, for messages */
} declared_type;

/* `suffix` is that of the source's scope, and is added to the names of the source's own types. */
declared_type head_result(const translation_unit *unit, const declaration *function,
                          const char *suffix);

/* Reads up to `capacity` parameters, and returns how many the function has. */
size_t head_parameters(const translation_unit *unit, const declaration *function,
                       const char *suffix, declared_type *parameters, size_t capacity);

/* The type that a range of the code spells. */
declared_type head_type(const translation_unit *unit, size_t from, size_t to);

bool head_is_kernel(const translation_unit *unit, const declaration *function);

#endif
