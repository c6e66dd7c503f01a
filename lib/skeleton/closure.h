/* A closure is a user's function with its parameters bound to vectors and additional arguments. The
 * first one or two may stay unbound, for the skeleton's kernel to fill in. A task has its closures
 * for the length of a call. A map or zip view keeps one, in which all are bound. */
#ifndef SKELETON_CLOSURE_H
#define SKELETON_CLOSURE_H

#include "skeleton/args.h"

/* What one parameter is bound to. An input of a map or a zip is bound as ARG_EACH. */
typedef struct {
    arg_kind kind;
    bool writes;        /* the function may write `vector` through its pointer */
    skl_vector *vector; /* for the kinds from ARG_WHOLE on */
    size_t size;        /* of a number, of a value, or of local memory */
    const void *value;  /* for ARG_VALUE */
    uint64_t number;    /* converted to the parameter's type, in the first `size` bytes */
} binding;

typedef struct closure {
    skl_function *function;
    int unbound;       /* how many leading parameters the skeleton's kernel fills in */
    binding *bindings; /* one for each parameter; those of the unbound ones are zeroed */
    int binding_count; /* its own, and those of all views beneath it */
} closure;

/* Views are inlined into the kernel that reads them, whose parameters are limited. So is a
 * closure's binding_count, and with it how deeply views nest. A gather view counts as
 * GATHER_BINDINGS. */
enum { MAX_BINDINGS = 240, GATHER_BINDINGS = 6 };

/* What a view adds to the binding_count of a closure that reads it; 0 for a stored vector or
 * NULL. */
int view_binding_count(const skl_vector *vector);

/* Whether `view` is `vector`, or reads it, however indirectly. */
bool view_reads(const skl_vector *view, const skl_vector *vector);

/* Where a function is used, which decides what kinds of arguments it may take. */
typedef enum { IN_SKELETON, IN_VIEW, IN_OPERATOR, IN_KERNEL } closure_use;

/* What a function's first parameters take, before those that get the additional arguments. A
 * skeleton sets either `unbound` and `types`, or `elements` and `vectors`. */
typedef struct {
    closure_use use;

    /* So many stay unbound, and get values of these types from the template, as in
     * SKL_F(AT, value). A NULL type stands for a stencil's window. */
    int unbound;
    const element_type *types[2];

    /* So many are bound to the current elements of these vectors, as in a map or a zip. */
    int elements;
    skl_vector *vectors[2];
} leading_parameters;

/* Checks the function and the arguments, and fills in the closure, whose `bindings` must have room
 * for MAX_PARAMETERS. The closure points at the values in `args`, and takes no references to the
 * function or the vectors. */
void closure_bind(api_call *call, skl_function *function, const leading_parameters *leading,
                  const skl_arg *args, closure *bound);

/* Converts an index to the type of a scalar parameter, and fails if it does not fit. */
skl_status closure_convert_index(const closure *of, int position, uint64_t index, uint64_t *number);

/* If `status` is a failure, puts the parameter's number and declaration in front of its message.
 * Returns `status`. */
skl_status closure_prefix_error(const closure *of, int position, skl_status status);

#endif
