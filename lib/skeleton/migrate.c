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
    RETURN_IF_ERROR(body_start(work.task, work.local, &find_holders, SETTINGS(1),
                               &(kernel_body){.x = work.task->x, .f = &work.task->f}, &run));
    RETURN_IF_ERROR(buffer_create(work.on, bytes, &ends));
    launch_buffer(&run, ends);
    launch_uint(&run, (uint64_t)model->parts);
    launch_buffer(&run, holders.at.in);
    skl_status status = buffer_write(work.on, ends, 0, bytes, scratch);
    if (status == SKL_OK)
        status = launch_for_each(work, &run, holders.count);
    buffer_release(work.on, &ends);
    return status;
}

/* Elements that no device holds are sorted last. */
static skl_status measure_pieces(device_work work, const struct cuts *model, list holders,
                                 list order, uint64_t *lengths)
{
    for (int number = 0; number < model->parts; number++)
        lengths[number] = (uint64_t)number + 1;
    RETURN_IF_ERROR(list_count_below(work, holders, lengths, (size_t)model->parts));
    uint64_t placed = lengths[model->parts - 1], position;
    for (int number = model->parts - 1; number > 0; number--)
        lengths[number] -= lengths[number - 1];
    if (placed == order.count)
        return SKL_OK;
    RETURN_IF_ERROR(list_read(work.on, list_slice(order, (range){placed, placed + 1}), &position));
    return FAIL(SKL_ERR_ARGUMENT,
                "\"%s\" gives the element at position %" PRIu64
                " an index outside the model, which has %" PRIu64 " elements",
                function_name(work.task->f.function),
                task_part(work.task, work.local).first + position, model->length);
}

static skl_status make_pieces(device_work work, const struct cuts *model, uint64_t *lengths,
                              list *pieces)
{
    const skeleton_task *task = work.task;
    uint64_t count = range_count(task_part(task, work.local));
    if (count == 0)
        return SKL_OK;
    list holders = {0}, sorted = {0}, order = {0};
    skl_status status = list_create(work.on, type_find(task->context, "uint"), count, &holders);
    if (status == SKL_OK)
        status = list_holders(work, model, lengths, holders);
    if (status == SKL_OK)
        status =
            sort_lists(work, holders, positions_up_to(index_type_for(task->context, count), count),
                       (uint64_t)model->parts, &sorted, &order);
    list_release(work.on, &holders);
    if (status == SKL_OK)
        status = measure_pieces(work, model, sorted, order, lengths);
    list_release(work.on, &sorted);
    if (status == SKL_OK)
        status = list_create_taken(work, (kernel_body){.x = task->x}, order, task->x->store.type,
                                   pieces);
    list_release(work.on, &order);
    return status;
}

/* If a rank has failed and the call goes on, the new vector is empty. */
static skl_vector *migrate(const skeleton_task *task, const struct cuts *model)
{
    api_call *opened = task->call;
    const element_type *type = task->x->store.type;
    route pieces = {.call = opened};
    route_begin(&pieces);
    list *leaving = lists_create(task), *arriving = lists_create(task);
    FOR_EACH_DEVICE (d, task)
        if (opened->status == SKL_OK)
            call_record_local(opened, make_pieces(work_on(task, d), model,
                                                  route_leaving(&pieces, d), &leaving[d]));
    struct cuts cuts = cuts_even(model->parts, 0);
    bool is_told = route_tell(&pieces) && route_gather_cuts(&pieces, &cuts);
    skl_vector *out = vector_create(opened, type, cuts.length, &cuts, false);
    if (is_told && out) {
        lists_send(task, &pieces, type, leaving, arriving);
        lists_give_to_vector(task, arriving, out);
    }
    cuts_release(&cuts);
    lists_release(task, leaving);
    lists_release(task, arriving);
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
    api_call opened = skeleton_open_call("skl_migrate", index, NULL, x, model, args, NULL, "");
    skeleton_task task;
    task_begin(&task, &opened);
    task_set_input(&task, x);
    task_set_function(&task, index, &(recipe_head){.open = 1, .types = {x ? x->store.type : NULL}},
                      args);
    if (!opened.stopped)
        call_record_shared(&opened, check_index_function(index));
    if (!opened.stopped)
        call_record_shared(&opened,
                           vector_check_use(opened.context, model, TO_COMPUTE, "the model"));
    if (opened.status == SKL_OK)
        call_record_local(&opened, REQUIRED(out, "the place for the output"));
    task_prepare(&task);
    skl_vector *moved = opened.stopped ? NULL : migrate(&task, cuts_of_model(model));
    task_finish(&task);
    return vector_hand_over(&opened, moved, out);
}
