/* A customising function: its scoped source, and its signature in terms of element types.
 * compile.c has the steps by which one is made from a user's source. */
#ifndef FUNCTION_FUNCTION_H
#define FUNCTION_FUNCTION_H

#include "base/digest.h"
#include "device/launch.h"
#include "function/signature.h"
#include "function/type.h"

enum { SUFFIX_CAPACITY = 16 };

/* A parameter or the result, with its type looked up. */
typedef struct {
    const declared_type *as;  /* as the source declares it */
    const element_type *type; /* NULL for void, bool, a window, or a type of the source's own */
    size_t size;              /* of a value; 0 if none can be passed */
    bool is_void, is_bool, is_window;
    const element_type *window_type; /* of a window's elements, if it names them */
} parameter;

struct skl_function {
    owned link;
    skl_context *context;
    size_t references;
    uint64_t serial; /* the same on all ranks, for check=on */

    digest key;                   /* of the source and the identity, preprocessed */
    char suffix[SUFFIX_CAPACITY]; /* of its names at file scope: see scope.h */
    signature signature;
    parameter result, *parameters;

    /* These have an entry for each of the rank's devices. A device that is like the first has
     * empty ones, and uses `signature.scoped` and the first's outside scope. */
    text *other_texts;
    struct outside_scope *outside_scopes;
    int text_count; /* of entries in both */

    unsigned char *identity; /* an operator's, as an element; NULL for any other function */

    size_t work_group;        /* 0 leaves it to the runtime */
    size_t required_group[3]; /* a kernel's reqd_work_group_size, or zeros */
};

static inline const char *function_name(const skl_function *function)
{
    return function->signature.name;
}

/* For check=on. */
static inline uint64_t function_serial(const skl_function *function)
{
    return function ? function->serial : 0;
}

/* The scoped source, as preprocessed for a device. */
const text *function_text(const skl_function *function, const device *on);

/* What a stencil's `outside` may use on a device. */
const struct outside_scope *function_outside_scope(const skl_function *function, const device *on);

/* Frees all that function_compile has made, and leaves the function ready for it again. */
void function_clear(skl_function *function);

/* A function with one reference and no source yet, which the context owns. */
skl_status function_allocate(skl_context *context, skl_function **made);

void function_retain(skl_function *function);

/* Accepts NULL. */
void function_release(skl_function *function);

/* Checks a handle that is to be used in the context. */
skl_status function_require(const skl_context *context, const skl_function *function,
                            const char *what);
skl_status function_require_operator(const skl_context *context, const skl_function *op,
                                     const element_type *elements);

/* Starts a launch of a function that is itself a __kernel. */
skl_status function_start_kernel(const skl_function *kernel, device *on, launch *started);

#endif
