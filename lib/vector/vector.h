/* The handle of a vector or a view, and the checks that calls make of it. */
#ifndef VECTOR_VECTOR_H
#define VECTOR_VECTOR_H

#include <inttypes.h>

#include "context/call.h"
#include "function/function.h"
#include "vector/storage.h"

struct skl_vector {
    owned link;
    size_t references; /* the program's handle, and views */
    uint64_t serial;   /* the same on all ranks, so that check=on can name the vector */
    storage store;     /* of a view, only the type, the length and the cuts are used */
    bool is_wrapped, is_read_only;
    skl_access acquired;  /* 0 if it is not */
    bool is_lent_to_cuda; /* CUDA may be working on its buffers */

    /* While it is SKL_REDUCE: the operator and the private copies. `store` has the old contents. */
    skl_function *merging_op;
    storage copies;

    /* What a view computes is lib/skeleton's business. A map or a zip has a closure, in memory that
     * is freed with it. A gather has a pattern and a vector. An index view has neither. */
    bool is_view;
    struct closure *closure;
    skl_pattern *pattern;
    skl_vector *gathered;
    /* The vector whose cuts a view has. That is the view itself if it was given cuts. Otherwise it
     * is the first input that has cuts, directly or through other views, or NULL if none has. */
    const skl_vector *cut_like;
    void (*release_inputs)(skl_vector *view);
};

static inline api_call vector_open_call(const skl_vector *vector, const char *name)
{
    return call_open(vector ? vector->store.context : NULL, name);
}

/* For check=on. */
static inline uint64_t vector_serial(const skl_vector *vector)
{
    return vector ? vector->serial : 0;
}

/* NULL if the call has stopped. The vector is in blocks; NULL cuts are even ones. A view needs no
 * room on the devices. */
skl_vector *vector_create(api_call *call, const element_type *type, uint64_t length,
                          const struct cuts *cuts, bool is_view);

/* Ends a call that makes a vector. The program gets the vector, unless the call has stopped or the
 * ranks agree on a failure now; it is then released. */
skl_status vector_hand_over(api_call *call, skl_vector *vector, skl_vector **result);

/* Drops a reference, and frees the vector with the last. Accepts NULL. */
void vector_release(skl_vector *vector);

/* Waits for CUDA's work if the vector is lent to CUDA, and ends that loan even if the wait fails.
 */
skl_status vector_end_cuda_loan(skl_vector *vector);

/* Even cuts of its length. They are taken from `copies`, since an SKL_COPY storage has such cuts.
 */
static inline const struct cuts *vector_even_cuts(const skl_vector *vector)
{
    return &vector->copies.cuts;
}

/* Its cuts if it is in blocks, a view's first stored input's, or else even ones. */
const struct cuts *vector_block_cuts(const skl_vector *vector);

const char *distribution_name(skl_distribution distribution);

typedef enum {
    TO_COMPUTE, /* a view will do */
    TO_READ,
    TO_WRITE
} vector_use;

/* The checks that depend on the handle alone, and not on whether it is acquired. */
skl_status vector_check_use(const skl_context *context, const skl_vector *vector, vector_use use,
                            const char *what);
skl_status vector_check_released(const skl_vector *vector, const char *what);

/* Makes both checks, and records a failure in the call. With check=on it is collective. */
void vector_require(api_call *call, skl_vector *vector, vector_use use, const char *what);

/* Collective. Merges an SKL_REDUCE vector into blocks, and does nothing to any other. */
void vector_merge(api_call *call, skl_vector *vector);

/* For a vector whose whole contents are about to be replaced: SKL_REDUCE becomes blocks without a
 * merge. */
void vector_abandon_copies(skl_vector *vector);

/* The message starts with "has", and the caller puts the vector's description in front of it. */
skl_status vector_check_length(const skl_vector *vector, uint64_t length);

skl_status vector_check_range(const skl_vector *vector, uint64_t first, uint64_t count);

#endif
