/* A recipe is a function with its parameters bound to vectors and additional arguments. A skeleton
 * makes one for the length of a call; a view keeps one. */
#ifndef SKELETON_CLOSURE_H
#define SKELETON_CLOSURE_H

#include "vector/vector.h"

/* skl_arg's kinds. A zeroed one ends the list. */
typedef enum {
    ARG_END,
    ARG_INT,
    ARG_UINT,
    ARG_REAL,
    ARG_VALUE,
    ARG_LOCAL,
    ARG_WHOLE,
    ARG_EACH,
    ARG_OWN,
    ARG_OWN_FIRST,
    ARG_OWN_COUNT,
    ARG_AROUND
} arg_kind;

typedef struct {
    arg_kind kind;
    bool writes;
    skl_vector *vector;
    size_t size;       /* of a value, or of local memory */
    const void *value; /* NULL for a number */
    uint64_t number;   /* converted to the parameter's type, in the first `size` bytes */
} binding;

typedef struct recipe {
    skl_function *function;
    int unbound;       /* the leading parameters that the skeleton's kernel fills */
    binding *bindings; /* for all parameters; the open ones are unused */
    int binding_count; /* how many bindings it has once its views are written out */
} closure;

/* A bound on a recipe's weight, and so on how deeply views nest. */
enum { MAX_BINDINGS = 240, GATHER_BINDINGS = 6 };

/* 0 for NULL, or for a stored vector. */
int view_binding_count(const skl_vector *vector);

/* Whether it is that vector, or a view that reads it, however indirectly. */
bool view_reads(const skl_vector *view, const skl_vector *vector);

/* What a function may be given. */
typedef enum { IN_SKELETON, IN_VIEW, IN_OPERATOR, IN_KERNEL } closure_use;

typedef struct {
    closure_use use;
    /* The leading parameters: open ones of these types, or else the elements of these vectors. A
     * NULL type is a stencil's window. */
    int unbound, elements;
    const element_type *types[2];
    skl_vector *vectors[2];
} leading_parameters;

/* Checks the function and the arguments, and fills in the recipe, whose `bindings` must have room
 * for MAX_PARAMETERS. It refers to values of `args`, and takes no references. */
void closure_bind(api_call *call, skl_function *function, const leading_parameters *head,
                  const skl_arg *args, closure *bound);

/* Converts an index to an integer or real parameter's type. */
skl_status closure_convert_index(const closure *of, int position, uint64_t index, uint64_t *number);

/* Starts a message about one parameter. */
skl_status closure_prefix_error(const closure *of, int position, skl_status status);

/* For check=on. Numbers and values may differ between ranks, except for an operator's. */
void describe_args(const skl_arg *args, bool with_values, char *description, size_t size);

#endif
