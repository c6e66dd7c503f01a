/* Gather. Each device sends the elements that it serves, and receives its ghosts. The kernel that
 * takes the view then reads every element where it lies, through its slot (body.c, gather.cl). */
#include "skeleton/gather.h"

#include "skeleton/grouping.h"
#include "skeleton/map.h"
#include "skeleton/view.h"

static bool is_written(const skeleton_call *call, const skl_vector *vector)
{
    for (int i = 0; i < call->operand_count; i++)
        if (call->operands[i].vector == vector && call->operands[i].writes)
            return true;
    return false;
}

static skl_status pack_served(const skeleton_call *call, const operand *view, int local,
                              list *packed)
{
    const pattern_side *side = &view->vector->pattern->sides[local];
    device_work work = work_on(call, local);
    range part = cuts_part(&view->vector->pattern->target, call->context->first_device + local);
    list own = {view->store->type, storage_place(view->store, local, part.first),
                range_count(part)};
    TRY(list_create(work.on, own.type, count_ghosts(side->counts), &view->ghosts[local]));
    return list_create_taken(work, list_body(&own), side->served, own.type, packed);
}

static void fetch_ghosts(const skeleton_call *call, operand *view)
{
    list *packed = lists_create(call);
    view->ghosts = lists_create(call);
    FOR_EACH_DEVICE (d, call)
        LOCAL(call->entry, pack_served(call, view, d, &packed[d]));
    lists_exchange(call->entry, view->vector->pattern->to_ghosts, view->store->type->size, packed,
                   view->ghosts);
    lists_release(call, packed);
}

/* A vector that the call also writes is copied first, since any element may be read at any time. */
void gather_prepare(skeleton_call *call, operand *view)
{
    skl_pattern *pattern = view->vector->pattern;
    bool is_in_place = gathers_in_place(call, view->vector);
    skl_vector *read = is_in_place ? view->vector->gathered : view->vector;
    const struct cuts *cuts = is_in_place ? &pattern->target : call->cuts;
    if (is_in_place) {
        view->held = view_store_in(call->entry, read, cuts, is_written(call, read));
    } else {
        skl_vector *stored = view_store(call->entry, read, "a gather view");
        view->held = view_store_in(call->entry, stored, cuts, false);
        vector_release(stored);
    }
    if (!view->held)
        return;
    view->store = &view->held->store;
    FOR_EACH_DEVICE (d, call) {
        LOCAL(call->entry,
              storage_to_device(view->store, d, cuts_part(cuts, call->context->first_device + d)));
        if (is_in_place)
            LOCAL(call->entry, pattern_require_blocks(work_on(call, d), pattern));
    }
    if (is_in_place && pattern->to_ghosts)
        fetch_ghosts(call, view);
}

void gather_finish(const skeleton_call *call, const operand *view)
{
    lists_release(call, view->ghosts);
    vector_release(view->held);
}

static void release_inputs(skl_vector *view)
{
    vector_release(view->gathered);
    pattern_release(view->pattern);
}

/* NULL if the call has stopped. */
static skl_vector *create_view(entry *opened, skl_pattern *pattern, skl_vector *x)
{
    if (!opened->stopped && view_weight(x) + GATHER_WEIGHT > MOST_WEIGHT)
        SHARED(opened,
               FAIL(SKL_ERR_ARGUMENT, "the views under the input nest too deeply; map one of "
                                      "them into a vector"));
    if (opened->stopped)
        return NULL;
    skl_vector *view =
        vector_create(opened, x->store.type, pattern->source.length, &pattern->source, true);
    if (!view)
        return NULL;
    view->cut_like = view;
    view->pattern = pattern;
    view->gathered = x;
    view->release_inputs = release_inputs;
    pattern->references++;
    x->references++;
    return view;
}

skl_status skl_gather_view(skl_pattern *pattern, skl_vector *x, skl_vector **view)
{
    entry opened = pattern_entry("skl_gather_view", pattern, NULL, x, NULL, NULL);
    /* As for other views, the input's state is checked when the view is used. */
    SHARED(&opened, vector_check_use(opened.context, x, TO_COMPUTE, "the input"));
    SHARED(&opened, pattern_check_length(pattern, PATTERN_TARGET, x, "the input"));
    LOCAL(&opened, REQUIRED(view, "the place for the view"));
    return vector_hand_over(&opened, create_view(&opened, pattern, x), view);
}

skl_status skl_gather(skl_pattern *pattern, skl_vector *x, skl_vector *out)
{
    entry opened = pattern_entry("skl_gather", pattern, NULL, x, NULL, out);
    pattern_require_vector(&opened, pattern, PATTERN_TARGET, x, TO_COMPUTE, "the input");
    pattern_require_vector(&opened, pattern, PATTERN_SOURCE, out, TO_WRITE, "the output");
    if (x == out)
        SHARED(&opened,
               FAIL(SKL_ERR_ARGUMENT, "the output is the input; gather into another vector"));
    skl_vector *view = create_view(&opened, pattern, x);
    skeleton_call call;
    call_begin(&call, &opened);
    call_set_input(&call, view);
    call_set_output(&call, out, x ? x->store.type : NULL);
    map_run(&call);
    vector_release(view);
    return entry_end(&opened);
}
