/* Makes map, zip and index views. A view has no storage: a map or zip view keeps a closure, and
 * glue.c inlines its function into whichever kernel reads it. Gather views are in gather.c. */
#include <stdlib.h>
#include <string.h>

#include "skeleton/task.h"

static void release_inputs(skl_vector *view)
{
    for (int i = 0; i < view->closure->function->signature.count; i++)
        vector_release(view->closure->bindings[i].vector);
    function_release(view->closure->function);
}

/* One allocation holds the closure, its bindings and their values, so that the vector can free it
 * without knowing its layout. */
static skl_status copy_closure(const closure *bound, closure **copy)
{
    size_t count = (size_t)bound->function->signature.count;
    size_t bytes = sizeof *bound + count * sizeof(binding);
    for (size_t i = 0; i < count; i++)
        bytes += bound->bindings[i].value ? bound->bindings[i].size : 0;
    closure *kept = allocate_zeroed(1, bytes);
    if (!kept)
        return SKL_ERR_MEMORY;

    *kept = *bound;
    kept->bindings = memcpy(kept + 1, bound->bindings, count * sizeof(binding));
    char *values = (char *)(kept->bindings + count);
    for (binding *next = kept->bindings; next != kept->bindings + count; next++)
        if (next->value) {
            next->value = memcpy(values, next->value, next->size);
            values += next->size;
        }
    *copy = kept;
    return SKL_OK;
}

/* The view takes references to the function and the inputs, which may then be destroyed before
 * it. */
static void adopt_closure(skl_vector *view, closure *kept)
{
    view->closure = kept;
    view->release_inputs = release_inputs;
    function_retain(kept->function);
    for (int i = 0; i < kept->function->signature.count; i++) {
        skl_vector *input = kept->bindings[i].vector;
        if (input)
            input->references++;
        if (kept->bindings[i].kind == ARG_EACH && !view->cut_like)
            view->cut_like = input->is_view ? input->cut_like : input;
    }
}

/* The state of its inputs is checked when a skeleton uses the view, as it may change till then. */
static skl_status check_view(const skl_context *context, const closure *bound)
{
    const skl_function *f = bound->function;
    if (!f->result.type || f->result.as->passed != BY_VALUE)
        return FAIL(SKL_ERR_TYPE, "\"%s\" returns %s, which is no element type", function_name(f),
                    f->result.as->declared);
    uint64_t length = bound->bindings[0].vector->store.length;
    for (int i = 0; i < f->signature.count; i++) {
        const skl_vector *input = bound->bindings[i].vector;
        if (input && input->store.context != context)
            return closure_prefix_error(bound, i,
                                        FAIL(SKL_ERR_ARGUMENT, "belongs to another context"));
        if (bound->bindings[i].kind == ARG_EACH)
            RETURN_IF_ERROR(closure_prefix_error(bound, i, vector_check_length(input, length)));
    }
    return SKL_OK;
}

static skl_status create_view(api_call *call, skl_function *f, const leading_parameters *leading,
                              const skl_arg *args, skl_vector **result)
{
    binding bindings[MAX_PARAMETERS];
    closure bound = {.bindings = bindings}, *kept = NULL;
    for (int i = 0; i < leading->elements; i++)
        if (!call->stopped)
            call_record_shared(call, REQUIRED(leading->vectors[i], "an input"));
    if (call->status == SKL_OK)
        call_record_local(call, REQUIRED(result, "the place for the view"));
    closure_bind(call, f, leading, args, &bound);
    if (!call->stopped)
        call_record_shared(call, check_view(call->context, &bound));
    if (call->stopped)
        return call_end_collective(call);

    RETRY_WITH_RESERVE(call, copy_closure(&bound, &kept));
    skl_vector *view =
        vector_create(call, f->result.type, leading->vectors[0]->store.length, NULL, true);
    if (view && kept)
        adopt_closure(view, kept);
    else
        free(kept);
    return vector_hand_over(call, view, result);
}

skl_status skl_map_view(skl_function *f, skl_vector *x, const skl_arg *args, skl_vector **view)
{
    api_call call = skeleton_open_call("skl_map_view", f, NULL, x, NULL, args, NULL, "");
    return create_view(&call, f, &(leading_parameters){IN_VIEW, .elements = 1, .vectors = {x}},
                       args, view);
}

skl_status skl_zip_view(skl_function *f, skl_vector *x, skl_vector *y, const skl_arg *args,
                        skl_vector **view)
{
    api_call call = skeleton_open_call("skl_zip_view", f, NULL, x, y, args, NULL, "");
    return create_view(&call, f, &(leading_parameters){IN_VIEW, .elements = 2, .vectors = {x, y}},
                       args, view);
}

/* `cuts` may be NULL. The view then takes those of whatever it is used with. */
static skl_status create_index_view(api_call *call, uint64_t length, const struct cuts *cuts,
                                    skl_vector **view)
{
    if (call->status == SKL_OK)
        call_record_local(call, REQUIRED(view, "the place for the view"));
    if (call->stopped)
        return call_end_collective(call);
    skl_vector *made = vector_create(call, type_find(call->context, "ulong"), length, cuts, true);
    if (made && cuts)
        made->cut_like = made;
    return vector_hand_over(call, made, view);
}

skl_status skl_index_view(skl_context *context, uint64_t length, skl_vector **view)
{
    api_call call = call_open(context, "skl_index_view");
    call_check_same(&call, "%" PRIu64, length);
    if (!call.stopped)
        call_record_shared(&call, REQUIRED(context, "the context"));
    if (!call.stopped && length > INT64_MAX)
        call_record_shared(&call,
                           FAIL(SKL_ERR_ARGUMENT, "a length of %" PRIu64 " is past 2^63", length));
    return create_index_view(&call, length, NULL, view);
}

skl_status skl_index_view_like(skl_vector *model, skl_vector **view)
{
    api_call call = vector_open_call(model, "skl_index_view_like");
    call_check_same(&call, "#%" PRIu64, vector_serial(model));
    if (!call.stopped)
        call_record_shared(&call, REQUIRED(model, "the model"));
    return create_index_view(&call, skl_vector_length(model),
                             model ? vector_block_cuts(model) : NULL, view);
}
