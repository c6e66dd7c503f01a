/* Reads a preprocessed source: the signature of its last function, and the source in a scope of its
 * own. Nothing here needs a device. */
#ifndef FUNCTION_SIGNATURE_H
#define FUNCTION_SIGNATURE_H

#include "function/element_type.h"
#include "function/head.h"

typedef struct {
    char name[NAME_CAPACITY];
    declared_type result;
    declared_type *parameters;
    int count; /* of the parameters */
    bool is_kernel, takes_window;
    bool declares_local; /* the function has __local variables */

    /* Of the function and all that it may call. */
    bool has_loops;           /* so a call is probably costly */
    bool uses_work_item_ids;  /* it calls get_local_id or its like */
    bool has_offset_count[3]; /* [n]: some skl_at has n offsets. Three suit any grid */
    uint64_t private_bytes;   /* an estimate of all parameters, results and variables */
    uint64_t local_bytes;     /* and of the __local variables */

    text scoped; /* the source for the compiler, with its names in a scope of their own */
    /* If the first parameter is a window that names no element type, the same source rewritten
     * to compile for any: see window_check.h. Otherwise empty. */
    text for_any_window;
} signature;

/* `suffix` is added to the names of the file's scope. With an identity, the scoped source also
 * defines skl_identity<suffix>(). Call signature_free after a failure too. */
skl_status signature_read(const translation_unit *unit, const element_type *registered,
                          const char *suffix, bool has_identity, signature *read);
void signature_free(signature *read);

#endif
