#include "context/context.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The contexts of this process that have errors=abort, and those that do not. */
static atomic_int aborting_contexts, returning_contexts;

void context_register(const skl_context *context)
{
    atomic_fetch_add(context->aborts ? &aborting_contexts : &returning_contexts, 1);
}

void context_unregister(const skl_context *context)
{
    atomic_fetch_sub(context->aborts ? &aborting_contexts : &returning_contexts, 1);
}

void context_abort_if_asked(const skl_context *context)
{
    if (context && context->aborts)
        comm_abort(&context->comm);
    if (!context && aborting_contexts > 0 && returning_contexts == 0)
        comm_abort(NULL);
}

void context_own(skl_context *context, owned *object, void (*destroy)(owned *))
{
    *object = (owned){.earlier = context->latest, .destroy = destroy};
    if (context->latest)
        context->latest->later = object;
    context->latest = object;
}

void context_disown(skl_context *context, owned *object)
{
    if (object->earlier)
        object->earlier->later = object->later;
    if (object->later) {
        object->later->earlier = object->earlier;
    } else {
        assert(context->latest == object);
        context->latest = object->earlier;
    }
}

int context_rank_of(const skl_context *context, int device_number)
{
    return cuts_owner(&context->ranks, (uint64_t)device_number);
}

skl_status context_keep_reserve(skl_context *context)
{
    if (context->reserve || context->comm.size == 1 || context->aborts)
        return SKL_OK;
    context->reserve = malloc(RESERVE_BYTES);
    return context->reserve ? SKL_OK : FAIL_MEMORY(RESERVE_BYTES);
}

skl_status context_finish(skl_context *context)
{
    skl_status status = SKL_OK;
    for (int d = 0; d < context->local_count; d++) {
        skl_status finished = device_finish(&context->devices[d]);
        if (status == SKL_OK)
            status = finished;
    }
    return status;
}
