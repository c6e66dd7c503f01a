#include "skeleton/call.h"

#include <stdlib.h>

#include "function/stack.h"
#include "skeleton/gather.h"
#include "vector/redistribute.h"

enum {
    ARGS_DESCRIPTION = 512,
    /* How many elements a template itself holds at once, without and with an operator. */
    HELD_ELEMENTS = 2,
    HELD_OPERANDS = 12
};

entry skeleton_entry(const char *name, const skl_function *f, const skl_function *op,
                     const skl_vector *x, const skl_vector *y, const skl_arg *args,
                     const skl_vector *out, const char *more)
{
    const skl_function *function = f ? f : op;
    const skl_vector *vector = x ? x : y ? y : out;
    entry opened = function ? entry_open(function->context, name) : vector_entry(vector, name);
    if (opened.context && opened.context->checks) {
        char described[ARGS_DESCRIPTION];
        describe_args(args, !f, described, sizeof described);
        entry_check(&opened,
                    "\"%s\" #%" PRIu64 " #%" PRIu64 ", inputs #%" PRIu64 " #%" PRIu64
                    "%s, output #%" PRIu64 "%s",
                    function ? function_name(function) : "", function_serial(f),
                    function_serial(op), vector_serial(x), vector_serial(y), described,
                    vector_serial(out), more);
    }
    return opened;
}

/* The arrays at the end are left unset: clearing them would double the cost of a small call. */
void call_begin(skeleton_call *call, entry *opened)
{
    call->entry = opened;
    call->context = opened->context;
    call->x = NULL;
    call->f = (recipe){.bindings = call->f_bindings};
    call->op = (recipe){.bindings = call->op_bindings};
    call->cuts = NULL;
    call->output = NULL;
    call->widest = call->local_bytes = call->private_bytes = 0;
    call->is_costly = call->asks_ids = call->writes_arguments = call->reads_by_index = false;
    call->operand_count = 0;
}

const operand *call_operand(const skeleton_call *call, const skl_vector *vector, operand_role role)
{
    for (int i = 0; i < call->operand_count; i++)
        if (call->operands[i].vector == vector && call->operands[i].role == role)
            return &call->operands[i];
    return NULL;
}

bool call_uses(const skeleton_call *call, const skl_vector *vector)
{
    for (int i = 0; i < call->operand_count; i++)
        if (view_reads(call->operands[i].vector, vector))
            return true;
    return false;
}

static operand *add_operand(skeleton_call *call, skl_vector *vector, operand_role role, bool writes)
{
    operand *found = (operand *)call_operand(call, vector, role);
    if (!found && call->operand_count == MOST_OPERANDS) {
        SHARED(call->entry,
               FAIL(SKL_ERR_ARGUMENT, "one call takes %d vectors at most", MOST_OPERANDS));
        return NULL;
    }
    if (!found) {
        found = &call->operands[call->operand_count++];
        *found = (operand){.vector = vector, .role = role};
    }
    found->writes |= writes;
    return found;
}

/* ---- Checking and collecting the operands ---- */

static skl_status check_distribution(const skeleton_call *call, const binding *bound)
{
    skl_distribution found = skl_vector_distribution(bound->vector);
    const char *name = distribution_name(found);
    if (bound->kind == ARG_EACH)
        return vector_check_length(bound->vector, call->x->store.length);
    if (bound->kind != ARG_WHOLE && found != SKL_BLOCK && found != SKL_REDUCE)
        return FAIL(SKL_ERR_STATE,
                    "needs a device's own block, but the vector is %s; call "
                    "skl_vector_distribute(vector, SKL_BLOCK) first",
                    name);
    if (bound->kind == ARG_WHOLE && bound->vector->is_wrapped)
        return FAIL(SKL_ERR_STATE,
                    "needs the whole vector, but it wraps an array and so stays SKL_BLOCK; pass a "
                    "new vector that is %s, and move the elements with skl_vector_copy",
                    bound->writes ? "SKL_REDUCE" : "SKL_COPY");
    if (bound->kind == ARG_WHOLE && bound->writes && found != SKL_REDUCE)
        return FAIL(SKL_ERR_STATE,
                    "may write the whole vector, but it is %s; call skl_vector_accumulate first, "
                    "or make it a pointer to const",
                    name);
    if (bound->kind == ARG_WHOLE && !bound->writes && found != SKL_COPY)
        return FAIL(SKL_ERR_STATE,
                    "needs the whole vector, but it is %s; call "
                    "skl_vector_distribute(vector, SKL_COPY) first",
                    name);
    return SKL_OK;
}

static void collect_recipe(skeleton_call *call, const recipe *of);

static void collect_elements(skeleton_call *call, skl_vector *vector)
{
    if (call->entry->stopped)
        return;
    if (vector->recipe) {
        collect_recipe(call, vector->recipe);
    } else if (vector->pattern) {
        vector_require(call->entry, vector->gathered, TO_COMPUTE, "the input of a gather view");
        add_operand(call, vector, BY_INDEX, false);
        call->widest = most(call->widest, most(vector->store.type->size, sizeof(cl_uint)));
    } else if (!vector->is_view) {
        add_operand(call, vector, BY_INDEX, false);
        call->widest = most(call->widest, vector->store.type->size);
    } else if (vector->cut_like) {
        add_operand(call, vector, BY_INDEX, false); /* only to offer its cuts */
    }
}

void call_add_window(skeleton_call *call, skl_vector *vector, const char *what)
{
    vector_require(call->entry, vector, TO_READ, what);
    if (!call->entry->stopped && add_operand(call, vector, AS_OWN, false))
        call->widest = most(call->widest, vector->store.type->size);
}

static void collect_binding(skeleton_call *call, const recipe *of, int position)
{
    const binding *bound = &of->bindings[position];
    bool points = of->function->parameters[position].as->passed != BY_VALUE;
    call->local_bytes += bound->kind == ARG_LOCAL ? bound->size : 0;
    if (bound->kind == ARG_AROUND)
        call_add_window(call, bound->vector, "a vector of skl_around");
    if (!bound->vector || bound->kind == ARG_AROUND)
        return;
    vector_require(call->entry, bound->vector,
                   bound->writes ? TO_WRITE
                   : points      ? TO_READ
                                 : TO_COMPUTE,
                   "a vector argument");
    SHARED(call->entry, recipe_blame(of, position, check_distribution(call, bound)));
    call->writes_arguments |= bound->writes;
    call->reads_by_index |= bound->kind == ARG_EACH && of == &call->f;
    if (bound->kind == ARG_EACH && !points)
        collect_elements(call, bound->vector);
    if (call->entry->stopped || !points)
        return;
    operand *added = add_operand(call, bound->vector, role_of(bound), bound->writes);
    if (added)
        added->is_pointed_into = true;
}

static void collect_recipe(skeleton_call *call, const recipe *of)
{
    if (call->entry->stopped)
        return;
    const signature *read = &of->function->signature;
    call->is_costly |= read->has_loops && of != &call->op;
    call->asks_ids |= read->asks_ids;
    call->private_bytes += read->private_bytes;
    for (int i = of->open; i < read->count && !call->entry->stopped; i++)
        collect_binding(call, of, i);
}

void call_set_input(skeleton_call *call, skl_vector *x)
{
    vector_require(call->entry, x, TO_COMPUTE, "the input");
    call->x = x;
    collect_elements(call, x);
}

void call_add_input(skeleton_call *call, skl_vector *stored)
{
    collect_elements(call, stored);
}

void call_set_function(skeleton_call *call, skl_function *f, const recipe_head *head,
                       const skl_arg *args)
{
    recipe_bind(call->entry, f, head, args, &call->f);
    collect_recipe(call, &call->f);
}

void call_set_operator(skeleton_call *call, skl_function *op, const element_type *elements,
                       const skl_arg *args)
{
    SHARED(call->entry, function_require_operator(call->context, op, elements));
    recipe_bind(call->entry, op, &(recipe_head){IN_OPERATOR, 2, .types = {elements, elements}},
                args, &call->op);
    collect_recipe(call, &call->op);
}

static skl_status check_output(const skeleton_call *call, const skl_vector *out,
                               const element_type *type)
{
    if (out->store.type != type)
        return FAIL(SKL_ERR_TYPE, "the result's elements are %s, but the output holds %s",
                    type ? type->name : call->f.function->result.as->declared,
                    out->store.type->name);
    skl_status status = vector_check_length(out, call->x->store.length);
    if (status != SKL_OK)
        return FAIL(status, "the output %s", message_buffer());
    for (int i = 0; i < call->operand_count; i++)
        if (call->operands[i].vector == out && call->operands[i].is_pointed_into)
            return FAIL(SKL_ERR_ARGUMENT, "the output is a vector that an argument points into");
    return SKL_OK;
}

void call_set_output(skeleton_call *call, skl_vector *out, const element_type *type)
{
    vector_require(call->entry, out, TO_WRITE, "the output");
    SHARED(call->entry, check_output(call, out, type));
    if (!call->entry->stopped)
        call->output = add_operand(call, out, AS_OUTPUT, true);
}

void call_set_result(skeleton_call *call, skl_vector *out)
{
    if (call->entry->stopped)
        return;
    const skl_function *f = call->f.function;
    bool by_value = f->result.as->passed == BY_VALUE;
    if (!f->result.is_void || !by_value)
        call_set_output(call, out, by_value ? f->result.type : NULL);
    else if (out)
        SHARED(call->entry, FAIL(SKL_ERR_TYPE, "\"%s\" returns nothing, so the output must be NULL",
                                 function_name(f)));
}

/* ---- Bringing them to the devices, and back ---- */

static skl_status check_accumulation(const skeleton_call *call, const operand *used)
{
    if (used->role != AS_WHOLE || !used->vector->merging_op)
        return SKL_OK;
    for (const operand *other = call->operands; other != call->operands + call->operand_count;
         other++)
        if (other != used && view_reads(other->vector, used->vector))
            return FAIL(SKL_ERR_STATE,
                        "an SKL_REDUCE vector cannot be updated through skl_whole and "
                        "read in the same call, since reading merges it");
    return SKL_OK;
}

/* A device's first index and count must fit the parameters that take them, on all devices. */
static skl_status check_indices(const skeleton_call *call, const recipe *of)
{
    for (int i = of->open; of->function && i < of->function->signature.count; i++) {
        const binding *bound = &of->bindings[i];
        uint64_t unused;
        int devices = call->context->device_count;
        if (bound->kind == ARG_EACH && bound->vector->recipe)
            TRY(check_indices(call, bound->vector->recipe));
        else if (bound->kind == ARG_OWN_FIRST)
            TRY(recipe_convert_index(
                of, i, cuts_start(vector_block_cuts(bound->vector), devices - 1), &unused));
        else if (bound->kind == ARG_OWN_COUNT)
            TRY(recipe_convert_index(of, i, cuts_longest(vector_block_cuts(bound->vector)),
                                     &unused));
    }
    return SKL_OK;
}

static skl_status check_local_total(const skeleton_call *call)
{
    uint64_t limit = call->context->least_limits[LIMIT_LOCAL_MEMORY];
    if (call->local_bytes > limit)
        return FAIL(SKL_ERR_ARGUMENT,
                    "%zu bytes of local memory are asked for, but a device has only %" PRIu64,
                    call->local_bytes, limit);
    return SKL_OK;
}

/* What one work-item keeps in private memory: the functions' data, and the template's elements. */
static uint64_t private_total(const skeleton_call *call)
{
    size_t largest = most(call->widest, call->output ? call->output->vector->store.type->size : 0);
    return call->private_bytes + (call->op.function ? HELD_OPERANDS : HELD_ELEMENTS) * largest;
}

size_t call_fit_group(const skeleton_call *call, const device *on, size_t group)
{
    return stack_fit_group(on, private_total(call), group);
}

static const struct cuts *choose_cuts(const skeleton_call *call)
{
    for (int i = 0; i < call->operand_count; i++) {
        const operand *used = &call->operands[i];
        if (used->role == BY_INDEX ? used->vector->store.distribution == SKL_BLOCK
                                   : used->role == AS_OUTPUT && used->vector->is_wrapped)
            return &used->vector->store.cuts;
    }
    return vector_even_cuts(call->x);
}

static void match_cuts(skeleton_call *call, operand *used)
{
    entry *opened = call->entry;
    skl_vector *vector = used->vector;
    storage *own = &vector->store;
    if (vector->is_view)
        return;
    used->store = used->role == AS_WHOLE && vector->merging_op ? &vector->copies : own;
    if (opened->stopped || used->role == AS_OWN || used->role == AS_WHOLE ||
        storage_covers(own, call->cuts))
        return;
    if (used->role == AS_OUTPUT && own->distribution == SKL_BLOCK && !vector->is_wrapped) {
        SHARED(opened,
               storage_check_fit(call->context, own->type, own->length, SKL_BLOCK, call->cuts));
        if (!opened->stopped)
            storage_relabel(own, SKL_BLOCK, call->cuts);
        return;
    }
    ESSENTIAL(opened, ALLOCATE(used->temporary, 1));
    if (!used->temporary)
        return;
    used->store = used->temporary;
    if (used->role == AS_OUTPUT)
        storage_create_like(opened, own, SKL_BLOCK, call->cuts, used->store);
    else
        storage_clone(opened, own, SKL_BLOCK, call->cuts, used->store);
}

static skl_status bring_to_device(const skeleton_call *call, const operand *used, int local)
{
    /* A whole kernel is given bare buffers, with no offset. */
    if (used->writes || !call->x)
        TRY(storage_reserve(used->store, local, !call->x));
    if (used->role == AS_OUTPUT || used->vector->is_view)
        return SKL_OK;
    return storage_to_device(used->store, local,
                             used->role == BY_INDEX ? call_part(call, local)
                                                    : storage_part(used->store, local));
}

void call_prepare(skeleton_call *call)
{
    entry *opened = call->entry;
    operand *end = call->operands + call->operand_count;
    for (operand *used = call->operands; used != end; used++)
        SHARED(opened, check_accumulation(call, used));
    SHARED(opened, check_local_total(call));
    SHARED(opened, check_indices(call, &call->f));
    if (!opened->stopped && call->x && call->x->recipe)
        SHARED(opened, check_indices(call, call->x->recipe));

    for (operand *used = call->operands; used != end && !opened->stopped; used++)
        if (used->role != AS_OUTPUT && used->role != AS_WHOLE)
            vector_merge(opened, used->vector);
    if (opened->stopped)
        return;
    if (call->x && !call->cuts)
        call->cuts = choose_cuts(call);
    FOR_EACH_DEVICE (d, call)
        LOCAL(opened, stack_check(&call->context->devices[d], private_total(call), 1));
    for (operand *used = call->operands; used != end; used++)
        if (used->vector->pattern && !opened->stopped)
            gather_prepare(call, used);
    if (call->output && !opened->stopped)
        vector_abandon_copies(call->output->vector);
    for (operand *used = call->operands; used != end; used++)
        match_cuts(call, used);
    for (operand *used = call->operands; used != end; used++)
        FOR_EACH_DEVICE (d, call)
            LOCAL(opened, bring_to_device(call, used, d));
}

static void hand_back(const skeleton_call *call, const operand *used)
{
    storage *store = used->store;
    store->is_uniform = false;
    FOR_EACH_DEVICE (d, call)
        storage_mark_device_written(store, d);
    if (used->temporary)
        storage_assign(call->entry, store, &used->vector->store);
    else if (store->distribution == SKL_COPY && used->role != AS_WHOLE)
        storage_complete_copy(call->entry, store, call->cuts);
}

void call_finish(skeleton_call *call)
{
    for (int i = 0; i < call->operand_count; i++) {
        const operand *used = &call->operands[i];
        if (used->writes && !call->entry->stopped)
            hand_back(call, used);
        if (used->temporary)
            storage_free(used->temporary);
        free(used->temporary);
        if (used->held)
            gather_finish(call, used);
    }
}
