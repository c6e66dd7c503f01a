/* Preparing is recursive, which is why storing views is in this file. A gather view reads its
 * source at random, so a source that is itself a view is stored first. That is a map, with a task
 * of its own to prepare. The recursion ends, since each step goes to a view further down. */
#include "skeleton/prepare.h"

#include <stdlib.h>

#include "function/stack.h"
#include "skeleton/ghosts.h"
#include "skeleton/grouping.h"
#include "skeleton/map_device.h"
#include "vector/redistribute.h"

/* ---- Gather views ---- */

static bool is_written(const skeleton_task *task, const skl_vector *vector)
{
    for (int i = 0; i < task->operand_count; i++)
        if (task->operands[i].vector == vector && task->operands[i].writes)
            return true;
    return false;
}

/* Call it once the working cuts are chosen, and before any output changes.
 *
 * In the view's own cuts, kernels read the gathered vector itself: the operand's storage is that
 * vector's, in the cuts of the pattern's target, and the ghosts are fetched. If the task also
 * writes that vector it is copied first, since any element may be read at any time. In any other
 * cuts, the view is stored and moved like an ordinary vector. */
static void gather_prepare(skeleton_task *task, operand *view)
{
    skl_pattern *pattern = view->vector->pattern;
    bool is_in_place = gathers_in_place(task, view->vector);
    skl_vector *read = is_in_place ? view->vector->gathered : view->vector;
    const struct cuts *cuts = is_in_place ? &pattern->target : task->cuts;
    if (is_in_place) {
        view->stored_source = view_store_in(task->call, read, cuts, is_written(task, read));
    } else {
        skl_vector *stored = view_store(task->call, read, "a gather view");
        view->stored_source = view_store_in(task->call, stored, cuts, false);
        vector_release(stored);
    }
    if (!view->stored_source)
        return;
    view->store = &view->stored_source->store;
    FOR_EACH_DEVICE (d, task) {
        call_record_local(
            task->call,
            storage_to_device(view->store, d, cuts_part(cuts, task->context->first_device + d)));
        if (task->call->status == SKL_OK && is_in_place)
            call_record_local(task->call, pattern_require_blocks(task_on_device(task, d), pattern));
    }
    if (is_in_place && pattern->to_ghosts)
        fetch_ghosts(task, view);
}

static void gather_finish(const skeleton_task *task, const operand *view)
{
    arrays_release(task, view->ghosts);
    vector_release(view->stored_source);
}

/* ---- Preparing and finishing ---- */

static skl_status check_accumulation(const skeleton_task *task, const operand *used)
{
    if (used->role != AS_WHOLE || !used->vector->merging_op)
        return SKL_OK;
    for (const operand *other = task->operands; other != task->operands + task->operand_count;
         other++)
        if (other != used && view_reads(other->vector, used->vector))
            return FAIL(SKL_ERR_STATE,
                        "an SKL_REDUCE vector cannot be updated through skl_whole and "
                        "read in the same call, since reading merges it");
    return SKL_OK;
}

/* A device's first index and count must fit the parameters that take them, on all devices. */
static skl_status check_indices(const skeleton_task *task, const closure *of)
{
    for (int i = of->unbound; of->function && i < of->function->signature.count; i++) {
        const binding *bound = &of->bindings[i];
        uint64_t unused;
        int devices = task->context->device_count;
        if (bound->kind == ARG_EACH && bound->vector->closure)
            RETURN_IF_ERROR(check_indices(task, bound->vector->closure));
        else if (bound->kind == ARG_OWN_FIRST)
            RETURN_IF_ERROR(closure_convert_index(
                of, i, cuts_start(vector_block_cuts(bound->vector), devices - 1), &unused));
        else if (bound->kind == ARG_OWN_COUNT)
            RETURN_IF_ERROR(closure_convert_index(
                of, i, cuts_longest(vector_block_cuts(bound->vector)), &unused));
    }
    return SKL_OK;
}

static skl_status check_local_total(const skeleton_task *task)
{
    uint64_t limit = task->context->min_limits[LIMIT_LOCAL_MEMORY];
    if (task->local_bytes > limit)
        return FAIL(SKL_ERR_ARGUMENT,
                    "%zu bytes of local memory are asked for, but a device has only %" PRIu64,
                    task->local_bytes, limit);
    return SKL_OK;
}

/* The checks that need all operands to be known. */
static skl_status check_operands(const skeleton_task *task)
{
    for (int i = 0; i < task->operand_count; i++)
        RETURN_IF_ERROR(check_accumulation(task, &task->operands[i]));
    RETURN_IF_ERROR(check_local_total(task));
    RETURN_IF_ERROR(check_indices(task, &task->f));
    return task->x && task->x->closure ? check_indices(task, task->x->closure) : SKL_OK;
}

/* The work goes where the data is: to the cuts of the first input that is in blocks, or else of an
 * output that wraps an array, whose cuts cannot change. Without either, the cuts are even. */
static const struct cuts *choose_cuts(const skeleton_task *task)
{
    for (int i = 0; i < task->operand_count; i++) {
        const operand *used = &task->operands[i];
        bool is_block_input =
            used->role == BY_INDEX && used->vector->store.distribution == SKL_BLOCK;
        bool is_wrapped_output = used->role == AS_OUTPUT && used->vector->is_wrapped;
        if (is_block_input || is_wrapped_output)
            return &used->vector->store.cuts;
    }
    return vector_even_cuts(task->x);
}

/* Sets an operand's `store`. Mostly that is the vector's own. If that does not cover the working
 * cuts, an output in blocks just takes those cuts, since its contents are about to be replaced. Any
 * other operand gets a temporary. */
static void match_cuts(skeleton_task *task, operand *used)
{
    api_call *call = task->call;
    skl_vector *vector = used->vector;
    storage *own = &vector->store;
    if (vector->is_view)
        return;
    used->store = used->role == AS_WHOLE && vector->merging_op ? &vector->copies : own;
    if (call->stopped || used->role == AS_OWN || used->role == AS_WHOLE ||
        storage_covers(own, task->cuts))
        return;
    if (used->role == AS_OUTPUT && own->distribution == SKL_BLOCK && !vector->is_wrapped) {
        call_record_shared(
            call, storage_check_fit(task->context, own->type, own->length, SKL_BLOCK, task->cuts));
        if (!call->stopped)
            storage_relabel(own, SKL_BLOCK, task->cuts);
        return;
    }
    RETRY_WITH_RESERVE(call, ALLOCATE(used->temporary, 1));
    if (!used->temporary)
        return;
    used->store = used->temporary;
    if (used->role == AS_OUTPUT)
        storage_create_like(call, own, SKL_BLOCK, task->cuts, used->store);
    else
        storage_clone(call, own, SKL_BLOCK, task->cuts, used->store);
}

static skl_status bring_to_device(const skeleton_task *task, const operand *used, int local)
{
    /* A kernel of skl_launch gets bare buffers, so each part must start where its buffer does. */
    bool is_launch = !task->x;
    if (used->writes || is_launch)
        RETURN_IF_ERROR(storage_reserve(used->store, local, is_launch));
    if (used->role == AS_OUTPUT || used->vector->is_view)
        return SKL_OK;
    return storage_to_device(used->store, local,
                             used->role == BY_INDEX ? task_part(task, local)
                                                    : storage_part(used->store, local));
}

void task_prepare(skeleton_task *task)
{
    api_call *call = task->call;
    operand *end = task->operands + task->operand_count;
    if (!call->stopped)
        call_record_shared(call, check_operands(task));

    for (operand *used = task->operands; used != end && !call->stopped; used++)
        if (used->role != AS_OUTPUT && used->role != AS_WHOLE)
            vector_merge(call, used->vector);
    if (call->stopped)
        return;
    if (task->x && !task->cuts)
        task->cuts = choose_cuts(task);
    FOR_EACH_DEVICE (d, task)
        call_record_local(call,
                          stack_check(&task->context->devices[d], task_private_bytes(task), 1));
    for (operand *used = task->operands; used != end; used++)
        if (used->vector->pattern && !call->stopped)
            gather_prepare(task, used);
    if (task->output && !call->stopped)
        vector_abandon_copies(task->output->vector);
    for (operand *used = task->operands; used != end; used++)
        match_cuts(task, used);
    for (operand *used = task->operands; used != end; used++)
        FOR_EACH_DEVICE (d, task)
            call_record_local(call, bring_to_device(task, used, d));
}

/* Each device has written only its working part. So an SKL_COPY vector needs the other devices'
 * parts to become whole again. */
static void store_result(const skeleton_task *task, const operand *used)
{
    storage *store = used->store;
    store->is_uniform = false;
    FOR_EACH_DEVICE (d, task)
        storage_mark_device_written(store, d);
    if (used->temporary)
        storage_assign(task->call, store, &used->vector->store);
    else if (store->distribution == SKL_COPY && used->role != AS_WHOLE)
        storage_complete_copy(task->call, store, task->cuts);
}

void task_finish(skeleton_task *task)
{
    for (int i = 0; i < task->operand_count; i++) {
        const operand *used = &task->operands[i];
        if (used->writes && !task->call->stopped)
            store_result(task, used);
        if (used->temporary)
            storage_free(used->temporary);
        free(used->temporary);
        if (used->stored_source)
            gather_finish(task, used);
    }
}

/* ---- Storing views ---- */

void task_execute_map(skeleton_task *task)
{
    task_prepare(task);
    FOR_EACH_DEVICE (d, task)
        call_record_local(task->call, map_on_device(task, d));
    task_finish(task);
}

/* A new vector with the same elements, in the cuts `working` or, if that is NULL, in the vector's
 * own. NULL if the call has stopped. */
static skl_vector *store_copy(api_call *call, skl_vector *vector, const struct cuts *working)
{
    const element_type *type = vector->store.type;
    skl_vector *stored = vector_create(call, type, vector->store.length,
                                       working ? working : vector_block_cuts(vector), false);
    if (vector->is_view) {
        skeleton_task copy;
        task_begin(&copy, call);
        task_set_input(&copy, vector);
        task_set_output(&copy, stored, type);
        copy.cuts = working;
        task_execute_map(&copy);
    } else if (stored) {
        storage_assign(call, &vector->store, &stored->store);
    }
    if (!call->stopped)
        return stored;
    vector_release(stored);
    return NULL;
}

skl_vector *view_store(api_call *call, skl_vector *vector, const char *what)
{
    vector_require(call, vector, TO_COMPUTE, what);
    if (call->stopped)
        return NULL;
    if (vector->is_view)
        return store_copy(call, vector, NULL);
    vector->references++;
    return vector;
}

skl_vector *view_store_in(api_call *call, skl_vector *vector, const struct cuts *cuts, bool copies)
{
    vector_merge(call, vector);
    if (call->stopped)
        return NULL;
    if (copies || vector->is_view || !storage_covers(&vector->store, cuts))
        return store_copy(call, vector, cuts);
    vector->references++;
    return vector;
}
