/* The types in a function's head. */
#ifndef FUNCTION_HEAD_H
#define FUNCTION_HEAD_H

#include "function/declarations.h"

enum { MAX_PARAMETERS = 64, SPELLING_CAPACITY = NAME_CAPACITY + 48 };

typedef enum { BY_VALUE, GLOBAL_POINTER, CONSTANT_POINTER, LOCAL_POINTER, OTHER_POINTER } passing;

typedef struct {
    /* The type, or what it points to, with typedefs resolved: "uint" for `unsigned`. One that the
     * source itself defines has its scoped name. Empty if it cannot be read. */
    char type[SPELLING_CAPACITY];
    passing passed;
    bool is_const, is_volatile;
    char declared[SPELLING_CAPACITY]; /* as the source has it, for messages */
} declared_type;

declared_type head_result(const translation_unit *unit, const declaration *function,
                          const char *suffix);

/* Reads as many parameters as there is room for, and gives the number of all. */
size_t head_parameters(const translation_unit *unit, const declaration *function,
                       const char *suffix, declared_type *parameters, size_t room);

/* The type that a range of the code spells. */
declared_type head_type(const translation_unit *unit, size_t from, size_t to);

bool head_is_kernel(const translation_unit *unit, const declaration *function);

#endif
