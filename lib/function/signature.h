/* Reads a user's source: the signature of its last function, and the source in a scope of its own.
 * Nothing here needs a device. */
#ifndef FUNCTION_SIGNATURE_H
#define FUNCTION_SIGNATURE_H

#include "base/text.h"

enum { MOST_PARAMETERS = 64, NAME_CAPACITY = 128, SPELLING_CAPACITY = NAME_CAPACITY + 32 };

typedef enum { BY_VALUE, GLOBAL_POINTER, CONSTANT_POINTER, LOCAL_POINTER, OTHER_POINTER } passing;

typedef struct {
    /* The type, or what it points to, with macros and typedefs resolved: "uint" for `unsigned`.
     * One that the source itself defines has its scoped name. */
    char type[SPELLING_CAPACITY];
    passing passed;
    bool is_const;
    char declared[SPELLING_CAPACITY]; /* as the source has it, for messages */
} declared_type;

typedef struct {
    char name[NAME_CAPACITY];
    declared_type result;
    declared_type *parameters;
    int count;
    bool is_kernel;
    bool declares_local;    /* the function has __local variables */
    bool has_loops;         /* anywhere in the source: a call is probably costly */
    bool asks_ids;          /* the source calls get_local_id or its like */
    uint64_t private_bytes; /* an estimate of all parameters, results and variables */
    text scoped;
} signature;

/* `suffix` is added to the source's top-level names. With an identity expression, the scoped source
 * also defines skl_identity<suffix>(). `regions` is as for preprocess(), and may be NULL. Call
 * signature_free after a failure too. */
skl_status signature_read(const char *source, const char *identity, const char *suffix,
                          const uint64_t *regions, signature *read);
void signature_free(signature *read);

#endif
