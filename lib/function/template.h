/* Joins element types, users' functions and a template from kernels/ into one OpenCL C program,
 * builds it, and finds it again on later calls. The program's text is, in order: prelude.cl, the
 * types that it mentions, the functions, kernel_constants.cl, the settings, the glue, and the
 * template's files. */
#ifndef FUNCTION_TEMPLATE_H
#define FUNCTION_TEMPLATE_H

#include "function/function.h"
#include "function/kernel.h"
#include "function/kernel_constants.cl"

enum { MAX_SETTINGS = 16, MAX_FILES = 5, MAX_FUNCTIONS = 512 };

/* A kernel's source, still without types and functions. A file may hold several kernels. Each is
 * built alone, with SKL_KERNEL_<name> defined so that the file can leave out the others. */
typedef struct {
    const char *name;             /* the __kernel function is skl_<name> */
    const char *files[MAX_FILES]; /* the embedded sources, in order */
    bool may_contract;            /* the compiler may fuse multiplications and additions */
    const char *ptx_options;      /* optional, for NVIDIA's compiler */
} kernel_template;

/* A compile-time constant of a template: `#define name value`. Each set of values is built once.
 * The name must be a string literal, since its address is part of the kernel's key. */
typedef struct {
    const char *name;
    uint64_t value;
} kernel_setting;

/* Up to MAX_SETTINGS of them, as in SETTINGS({"SKL_GROUP", 256}, {"SKL_ROWS", rows}). */
#define SETTINGS(...) ((const kernel_setting[]){__VA_ARGS__, {NULL, 0}})

/* What a request adds to its template: the users' functions, and the glue that calls them. */
typedef struct {
    const skl_function *functions[MAX_FUNCTIONS];
    size_t function_count;
    text glue; /* typedefs and macros that tie the functions to the template */

    /* For a stencil, whose function is the first. */
    const element_type *window_type; /* of the input */
    const char *outside;             /* a user's expression, for skl_outside() to return */
} kernel_parts;

typedef struct {
    const kernel_template *template;
    const kernel_setting *settings; /* from SETTINGS, or NULL for none */
    const char *label;              /* for messages and the timeline */

    /* write(subject, parts) is called only if the kernel is not in memory, so that a repeated call
     * writes no source. `key` must differ whenever what it would write differs. */
    digest key;
    void (*write)(const void *subject, kernel_parts *parts);
    const void *subject;
} kernel_request;

/* Finds or builds the kernel. `started` is then ready for its arguments, and for launch_run. */
skl_status kernel_start(skl_context *context, device *on, const kernel_request *request,
                        launch *started);

/* Adds a function's source to the parts unless it is there already, and appends to `to` the name by
 * which the glue calls it. */
void kernel_name_function(kernel_parts *parts, const skl_function *function, text *to);

#endif
