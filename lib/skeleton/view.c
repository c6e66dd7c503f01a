/* Views: vectors that are a recipe and no storage. */
#include "skeleton/view.h"

#include <stdlib.h>
#include <string.h>

#include "skeleton/map.h"
#include "vector/redistribute.h"

static void release_inputs(skl_vector *view)
{
    for (int i = 0; i < view->recipe->function->signature.count; i++)
        vector_release(view->recipe->bindings[i].vector);
    function_release(view->recipe->function);
}

/* One allocation holds the recipe, its bindings and their values. */
static skl_status copy_recipe(const recipe *bound, recipe **copy)
{
    size_t count = (size_t)bound->function->signature.count;
    size_t bytes = sizeof *bound + count * sizeof(binding);
    for (size_t i = 0; i < count; i++)
        bytes += bound->bindings[i].value ? bound->bindings[i].size : 0;
    recipe *kept = allocate_zeroed(1, bytes);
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

static void adopt_recipe(skl_vector *view, recipe *kept)
{
    view->recipe = kept;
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
static skl_status check_view(const skl_context *context, const recipe *bound)
{
    const skl_function *f = bound->function;
    if (!f->result.type || f->result.as->passed != BY_VALUE)
        return FAIL(SKL_ERR_TYPE, "\"%s\" returns %s, which is no element type", function_name(f),
                    f->result.as->declared);
    uint64_t length = bound->bindings[0].vector->store.length;
    for (int i = 0; i < f->signature.count; i++) {
        const skl_vector *input = bound->bindings[i].vector;
        if (input && input->store.context != context)
            return recipe_blame(bound, i, FAIL(SKL_ERR_ARGUMENT, "belongs to another context"));
        if (bound->bindings[i].kind == ARG_EACH)
            RETURN_IF_ERROR(recipe_blame(bound, i, vector_check_length(input, length)));
    }
    return SKL_OK;
}

static skl_status create_view(api_call *opened, skl_function *f, const recipe_head *head,
                              const skl_arg *args, skl_vector **result)
{
    binding bindings[MAX_PARAMETERS];
    recipe bound = {.bindings = bindings}, *kept = NULL;
    for (int i = 0; i < head->elements; i++)
        if (!opened->stopped)
            call_record_shared(opened, REQUIRED(head->vectors[i], "an input"));
    if (opened->status == SKL_OK)
        call_record_local(opened, REQUIRED(result, "the place for the view"));
    recipe_bind(opened, f, head, args, &bound);
    if (!opened->stopped)
        call_record_shared(opened, check_view(opened->context, &bound));
    if (opened->stopped)
        return call_end(opened);

    if (!opened->stopped)
        RETRY_WITH_RESERVE(opened, copy_recipe(&bound, &kept));
    skl_vector *view =
        vector_create(opened, f->result.type, head->vectors[0]->store.length, NULL, true);
    if (view && kept)
        adopt_recipe(view, kept);
    else
        free(kept);
    return vector_hand_over(opened, view, result);
}

skl_status skl_map_view(skl_function *f, skl_vector *x, const skl_arg *args, skl_vector **view)
{
    api_call opened = skeleton_open_call("skl_map_view", f, NULL, x, NULL, args, NULL, "");
    return create_view(&opened, f, &(recipe_head){IN_VIEW, .elements = 1, .vectors = {x}}, args,
                       view);
}

skl_status skl_zip_view(skl_function *f, skl_vector *x, skl_vector *y, const skl_arg *args,
                        skl_vector **view)
{
    api_call opened = skeleton_open_call("skl_zip_view", f, NULL, x, y, args, NULL, "");
    return create_view(&opened, f, &(recipe_head){IN_VIEW, .elements = 2, .vectors = {x, y}}, args,
                       view);
}

/* Without cuts it takes those of whatever it is used with. */
static skl_status create_index_view(api_call *opened, uint64_t length, const struct cuts *cuts,
                                    skl_vector **view)
{
    if (opened->status == SKL_OK)
        call_record_local(opened, REQUIRED(view, "the place for the view"));
    if (opened->stopped)
        return call_end(opened);
    skl_vector *made =
        vector_create(opened, type_find(opened->context, "ulong"), length, cuts, true);
    if (made && cuts)
        made->cut_like = made;
    return vector_hand_over(opened, made, view);
}

skl_status skl_index_view(skl_context *context, uint64_t length, skl_vector **view)
{
    api_call opened = call_open(context, "skl_index_view");
    call_check(&opened, "%" PRIu64, length);
    if (!opened.stopped)
        call_record_shared(&opened, REQUIRED(context, "the context"));
    if (length > INT64_MAX)
        if (!opened.stopped)
            call_record_shared(
                &opened, FAIL(SKL_ERR_ARGUMENT, "a length of %" PRIu64 " is past 2^63", length));
    return create_index_view(&opened, length, NULL, view);
}

skl_status skl_index_view_like(skl_vector *model, skl_vector **view)
{
    api_call opened = vector_open_call(model, "skl_index_view_like");
    call_check(&opened, "#%" PRIu64, vector_serial(model));
    if (!opened.stopped)
        call_record_shared(&opened, REQUIRED(model, "the model"));
    return create_index_view(&opened, skl_vector_length(model),
                             model ? vector_block_cuts(model) : NULL, view);
}

/* Without working cuts, the call chooses them. */
static skl_vector *store_copy(api_call *opened, skl_vector *vector, const struct cuts *working)
{
    const element_type *type = vector->store.type;
    skl_vector *stored = vector_create(opened, type, vector->store.length,
                                       working ? working : vector_block_cuts(vector), false);
    if (vector->is_view) {
        skeleton_task copy;
        task_begin(&copy, opened);
        task_set_input(&copy, vector);
        task_set_output(&copy, stored, type);
        copy.cuts = working;
        map_run(&copy);
    } else if (stored) {
        storage_assign(opened, &vector->store, &stored->store);
    }
    if (!opened->stopped)
        return stored;
    vector_release(stored);
    return NULL;
}

skl_vector *view_store(api_call *opened, skl_vector *vector, const char *what)
{
    vector_require(opened, vector, TO_COMPUTE, what);
    if (opened->stopped)
        return NULL;
    if (vector->is_view)
        return store_copy(opened, vector, NULL);
    vector->references++;
    return vector;
}

skl_vector *view_store_in(api_call *opened, skl_vector *vector, const struct cuts *cuts,
                          bool copies)
{
    vector_merge(opened, vector);
    if (opened->stopped)
        return NULL;
    if (copies || vector->is_view || !storage_covers(&vector->store, cuts))
        return store_copy(opened, vector, cuts);
    vector->references++;
    return vector;
}
