/* A recipe is a function with its parameters bound to vectors and additional arguments. A skeleton
 * makes one for the length of a call; a view keeps one. */
#ifndef SKELETON_RECIPE_H
#define SKELETON_RECIPE_H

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
    int open;          /* the leading parameters that the skeleton's kernel fills */
    binding *bindings; /* for all parameters; the open ones are unused */
    int weight;        /* how many bindings it has once its views are written out */
} recipe;

/* A bound on a recipe's weight, and so on how deeply views nest. */
enum { MAX_WEIGHT = 240, GATHER_WEIGHT = 6 };

/* 0 for NULL, or for a stored vector. */
int view_weight(const skl_vector *vector);

/* Whether it is that vector, or a view that reads it, however indirectly. */
bool view_reads(const skl_vector *view, const skl_vector *vector);

/* What a function may be given. */
typedef enum { IN_SKELETON, IN_VIEW, IN_OPERATOR, IN_KERNEL } recipe_use;

typedef struct {
    recipe_use use;
    /* The leading parameters: open ones of these types, or else the elements of these vectors. A
     * NULL type is a stencil's window. */
    int open, elements;
    const element_type *types[2];
    skl_vector *vectors[2];
} recipe_head;

/* Checks the function and the arguments, and fills in the recipe, whose `bindings` must have room
 * for MAX_PARAMETERS. It refers to values of `args`, and takes no references. */
void recipe_bind(api_call *call, skl_function *function, const recipe_head *head,
                 const skl_arg *args, recipe *bound);

/* Converts an index to an integer or real parameter's type. */
skl_status recipe_convert_index(const recipe *of, int position, uint64_t index, uint64_t *number);

/* Starts a message about one parameter. */
skl_status recipe_blame(const recipe *of, int position, skl_status status);

/* For check=on. Numbers and values may differ between ranks, except for an operator's. */
void describe_args(const skl_arg *args, bool with_values, char *description, size_t size);

#endif
