/* Migration. Each device finds its elements' new devices, sorts their positions by that, and so has
 * a piece for every device. The sort is stable and the pieces arrive in the order of their senders,
 * so the elements keep their order. A device's piece for itself is copied within its memory. */
#include <stdlib.h>

#include "exchange/route.h"
#include "kernels/index.cl.h"
#include "kernels/migrate.cl.h"
#include "kernels/packet.cl.h"
#include "skeleton/lists.h"

static const kernel_template find_holders = {
    "find_holders", {packet_cl, index_cl, migrate_cl}, {"SKL_PACK", "SKL_LONG_INDEX"}, true, NULL};

/* `scratch` has an entry for each device of the job. */
static skl_status list_holders(device_work work, const struct cuts *model, uint64_t *scratch,
                               list holders)
{
    for (int number = 0; number < model->parts; number++)
        scratch[number] = cuts_start(model, number + 1);
    size_t bytes = (size_t)model->parts * sizeof *scratch;
    launch run;
    buffer ends;
    TRY(body_start(work.call, work.local, &find_holders, SETTINGS(1),
                   &(kernel_body){.x = work.call->x, .f = &work.call->f}, &run));
    TRY(buffer_create(work.on, bytes, &ends));
    launch_buffer(&run, ends);
    launch_uint(&run, (uint64_t)model->parts);
    launch_buffer(&run, holders.at.in);
    skl_status status = buffer_write(work.on, ends, 0, bytes, scratch);
    THEN(status, launch_for_each(work, &run, holders.count));
    buffer_release(work.on, &ends);
    return status;
}

/* Elements that no device holds are sorted last. */
static skl_status measure_pieces(device_work work, const struct cuts *model, list holders,
                                 list order, uint64_t *lengths)
{
    for (int number = 0; number < model->parts; number++)
        lengths[number] = (uint64_t)number + 1;
    TRY(list_count_below(work, holders, lengths, (size_t)model->parts));
    uint64_t placed = lengths[model->parts - 1], position;
    for (int number = model->parts - 1; number > 0; number--)
        lengths[number] -= lengths[number - 1];
    if (placed == order.count)
        return SKL_OK;
    TRY(list_read(work.on, list_slice(order, (range){placed, placed + 1}), &position));
    return FAIL(SKL_ERR_ARGUMENT,
                "\"%s\" gives the element at position %" PRIu64
                " an index outside the model, which has %" PRIu64 " elements",
                function_name(work.call->f.function),
                call_part(work.call, work.local).first + position, model->length);
}

static skl_status make_pieces(device_work work, const struct cuts *model, uint64_t *lengths,
                              list *pieces)
{
    const skeleton_call *call = work.call;
    uint64_t count = range_count(call_part(call, work.local));
    if (count == 0)
        return SKL_OK;
    list holders = {0}, sorted = {0}, order = {0};
    skl_status status = list_create(work.on, type_find(call->context, "uint"), count, &holders);
    THEN(status, list_holders(work, model, lengths, holders));
    THEN(status,
         sort_lists(work, holders, positions_up_to(index_type_for(call->context, count), count),
                    (uint64_t)model->parts, &sorted, &order));
    list_release(work.on, &holders);
    THEN(status, measure_pieces(work, model, sorted, order, lengths));
    list_release(work.on, &sorted);
    THEN(status,
         list_create_taken(work, (kernel_body){.x = call->x}, order, call->x->store.type, pieces));
    list_release(work.on, &order);
    return status;
}

/* If a rank has failed and the call goes on, the new vector is empty. */
static skl_vector *migrate(const skeleton_call *call, const struct cuts *model)
{
    entry *opened = call->entry;
    const element_type *type = call->x->store.type;
    route pieces = {.call = opened};
    route_begin(&pieces);
    list *leaving = lists_create(call), *arriving = lists_create(call);
    FOR_EACH_DEVICE (d, call)
        LOCAL(opened, make_pieces(work_on(call, d), model, route_leaving(&pieces, d), &leaving[d]));
    struct cuts cuts = cuts_even(model->parts, 0);
    bool is_told = route_tell(&pieces) && route_gather_cuts(&pieces, &cuts);
    skl_vector *out = vector_create(opened, type, cuts.length, &cuts, false);
    if (is_told && out) {
        lists_send(call, &pieces, type, leaving, arriving);
        lists_give_to_vector(call, arriving, out);
    }
    cuts_release(&cuts);
    lists_release(call, leaving);
    lists_release(call, arriving);
    route_free(&pieces);
    return out;
}

static skl_status check_index_function(const skl_function *index)
{
    if (index->result.as->passed != BY_VALUE || !is_integer(index->result.type))
        return FAIL(SKL_ERR_TYPE, "\"%s\" must return an integer, not %s", function_name(index),
                    index->result.as->declared);
    return SKL_OK;
}

/* Every device holds all of a copy, so any cuts would do for one. */
static const struct cuts *cuts_of_model(const skl_vector *model)
{
    return skl_vector_distribution(model) == SKL_SINGLE ? &model->store.cuts
                                                        : vector_block_cuts(model);
}

skl_status skl_migrate(skl_function *index, skl_vector *x, const skl_arg *args, skl_vector *model,
                       skl_vector **out)
{
    entry opened = skeleton_entry("skl_migrate", index, NULL, x, model, args, NULL, "");
    skeleton_call call;
    call_begin(&call, &opened);
    call_set_input(&call, x);
    call_set_function(&call, index, &(recipe_head){.open = 1, .types = {x ? x->store.type : NULL}},
                      args);
    SHARED(&opened, check_index_function(index));
    SHARED(&opened, vector_check_use(opened.context, model, TO_COMPUTE, "the model"));
    LOCAL(&opened, REQUIRED(out, "the place for the output"));
    call_prepare(&call);
    skl_vector *moved = opened.stopped ? NULL : migrate(&call, cuts_of_model(model));
    call_finish(&call);
    return vector_hand_over(&opened, moved, out);
}
