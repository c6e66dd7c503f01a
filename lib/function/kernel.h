/* Joins types, users' functions and a template into a kernel. */
#ifndef FUNCTION_KERNEL_H
#define FUNCTION_KERNEL_H

#include "function/function.h"

enum { MAX_SETTINGS = 16, MAX_FILES = 5, MAX_FUNCTIONS = 512 };

/* One kernel of a template. It is built alone, with SKL_KERNEL_<name> defined. */
typedef struct {
    const char *name;
    const char *files[MAX_FILES];       /* the embedded sources, in order */
    const char *settings[MAX_SETTINGS]; /* macros that each request gives a number */
    bool contracts;                     /* multiplications and additions may be fused */
    const char *ptx_options;            /* optional, for NVIDIA's compiler */
} kernel_template;

/* What a request adds to its template. */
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
    uint64_t settings[MAX_SETTINGS];
    const char *label;
    /* The parts are written only if the kernel is not in memory. `key` stands for them. */
    digest key;
    void (*write)(const void *subject, kernel_parts *parts);
    const void *subject;
} kernel_request;

skl_status kernel_start(skl_context *context, device *on, const kernel_request *request,
                        launch *started);

/* Includes a function's source, once, and writes the name by which it is called. */
void kernel_name_function(kernel_parts *parts, const skl_function *function, text *to);

/* Checks the kernel's own __local variables and its arguments together, once those are set. The
 * estimate is for drivers that report nothing, as PoCL 5 does. */
skl_status kernel_check_local_memory(const launch *run, uint64_t estimate);

/* The two halves of kernel_start, for a source that needs no template. Finding prepares the launch
 * even if there is no kernel yet; building adds the prelude and the types. */
bool kernel_find(device *on, digest key, const char *label, launch *started);
skl_status kernel_build(skl_context *context, device *on, digest key, const text *body,
                        const char *name, const char *ptx_options, launch *started);

#endif
