/* skl_migrate, which moves each element to the device that owns its index in a model vector.
 *
 * Each device finds its elements' new owners, and sorts their positions by owner. That gives it one
 * piece for every device, itself included. The sort is stable and the pieces arrive in the order of
 * their senders, so the elements keep their order. */
#include <stdlib.h>

#include "exchange/route.h"
#include "kernels/index.cl.h"
#include "kernels/migrate.cl.h"
#include "kernels/packet.cl.h"
#include "skeleton/array_exchange.h"
#include "skeleton/array_steps.h"
#include "skeleton/prepare.h"

static const kernel_template find_owners = {
    .name = "find_owners", .files = {packet_cl, index_cl, migrate_cl}, .may_contract = true};

/* Fills `owners` with each element's new device. `scratch` has room for a number for each device of
 * the job. */
static skl_status list_owners(device_task here, const struct cuts *model, uint64_t *scratch,
                              device_array owners)
{
    for (int number = 0; number < model->parts; number++)
        scratch[number] = cuts_start(model, number + 1);
    size_t bytes = (size_t)model->parts * sizeof *scratch;
    launch kernel;
    buffer ends;
    RETURN_IF_ERROR(
        task_start_kernel(here.task, here.local, &find_owners, SETTINGS({"SKL_LONG_INDEX", false}),
                          &(kernel_inputs){.x = here.task->x, .f = &here.task->f}, &kernel));
    RETURN_IF_ERROR(buffer_create(here.on, bytes, &ends));
    launch_buffer(&kernel, ends);
    launch_uint(&kernel, (uint64_t)model->parts);
    launch_buffer(&kernel, owners.at.in);
    skl_status status = buffer_write(here.on, ends, 0, bytes, scratch);
    if (status == SKL_OK)
        status = launch_for_each(here.task, &kernel, owners.count);
    buffer_release(here.on, &ends);
    return status;
}

/* Counts the elements for each device into `lengths`, from the sorted `owners`. It fails if some
 * have no owner; those were sorted last. */
static skl_status measure_pieces(device_task here, const struct cuts *model, device_array owners,
                                 device_array order, uint64_t *lengths)
{
    for (int number = 0; number < model->parts; number++)
        lengths[number] = (uint64_t)number + 1;
    RETURN_IF_ERROR(array_count_below(here, owners, lengths, (size_t)model->parts));
    uint64_t placed = lengths[model->parts - 1], position;
    for (int number = model->parts - 1; number > 0; number--)
        lengths[number] -= lengths[number - 1];
    if (placed == order.count)
        return SKL_OK;
    RETURN_IF_ERROR(
        array_read(here.on, array_slice(order, (range){placed, placed + 1}), &position));
    return FAIL(SKL_ERR_ARGUMENT,
                "\"%s\" gives the element at position %" PRIu64
                " an index outside the model, which has %" PRIu64 " elements",
                function_name(here.task->f.function),
                task_part(here.task, here.local).first + position, model->length);
}

static skl_status make_pieces(device_task here, const struct cuts *model, uint64_t *lengths,
                              device_array *pieces)
{
    const skeleton_task *task = here.task;
    uint64_t count = range_count(task_part(task, here.local));
    if (count == 0)
        return SKL_OK;
    device_array owners = {0}, sorted = {0}, order = {0};
    skl_status status = array_create(here.on, type_find(task->context, "uint"), count, &owners);
    if (status == SKL_OK)
        status = list_owners(here, model, lengths, owners);
    if (status == SKL_OK)
        status = array_sort_pairs(here, owners,
                                  positions_up_to(index_type_for(task->context, count), count),
                                  (uint64_t)model->parts, &sorted, &order);
    array_release(here.on, &owners);
    if (status == SKL_OK)
        status = measure_pieces(here, model, sorted, order, lengths);
    array_release(here.on, &sorted);
    if (status == SKL_OK)
        status = array_create_taken(here, (kernel_inputs){.x = task->x}, order, task->x->store.type,
                                    pieces);
    array_release(here.on, &order);
    return status;
}

/* Collective. If a rank has failed and the call goes on, the new vector is empty. */
static skl_vector *migrate(const skeleton_task *task, const struct cuts *model)
{
    api_call *call = task->call;
    const element_type *type = task->x->store.type;
    route pieces = {.call = call};
    route_begin(&pieces);
    device_array *leaving = arrays_create(task), *arriving = arrays_create(task);
    FOR_EACH_DEVICE (d, task)
        call_record_local(call, make_pieces(task_on_device(task, d), model,
                                            route_leaving(&pieces, d), &leaving[d]));
    struct cuts cuts = cuts_even(model->parts, 0);
    bool is_routed = route_exchange_lengths(&pieces) && route_gather_cuts(&pieces, &cuts);
    skl_vector *out = vector_create(call, type, cuts.length, &cuts, false);
    if (is_routed && out) {
        arrays_send(task, &pieces, type, leaving, arriving);
        arrays_give_to_vector(task, arriving, out);
    }
    cuts_release(&cuts);
    arrays_release(task, leaving);
    arrays_release(task, arriving);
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
    api_call call = skeleton_open_call("skl_migrate", index, NULL, x, model, args, NULL, "");
    skeleton_task task;
    task_begin(&task, &call);
    task_set_input(&task, x);
    task_set_function(&task, index,
                      &(leading_parameters){.unbound = 1, .types = {x ? x->store.type : NULL}},
                      args);
    if (!call.stopped)
        call_record_shared(&call, check_index_function(index));
    if (!call.stopped)
        call_record_shared(&call, vector_check_use(call.context, model, TO_COMPUTE, "the model"));
    if (call.status == SKL_OK)
        call_record_local(&call, REQUIRED(out, "the place for the output"));
    task_prepare(&task);
    skl_vector *moved = call.stopped ? NULL : migrate(&task, cuts_of_model(model));
    task_finish(&task);
    return vector_hand_over(&call, moved, out);
}
