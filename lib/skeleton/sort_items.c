#include "skeleton/sort_items.h"

#include "kernels/packet.cl.h"
#include "kernels/sort_key.cl.h"

static const kernel_template tag_items = {
    .name = "tag", .files = {packet_cl, sort_key_cl}, .may_contract = true};
static const kernel_template untag_items = {
    .name = "untag", .files = {packet_cl, sort_key_cl}, .may_contract = true};
static const kernel_template search_items = {
    .name = "search", .files = {packet_cl, sort_key_cl}, .may_contract = true};

skl_status sort_items_plan(const skeleton_task *task, bool items_travel, radix_sort *plan)
{
    const skl_function *key = task->f.function;
    const parameter *result = &key->result;
    if (result->as->passed != BY_VALUE ||
        !(result->is_bool || (result->type && result->type->number != NO_NUMBER)))
        return FAIL(SKL_ERR_TYPE,
                    "\"%s\" must return an integer or a floating-point number, not %s",
                    function_name(key), result->as->declared);

    *plan = (radix_sort){.task = task,
                         .element = task->x->store.type,
                         .key_size = result->size,
                         .key_kind = result->is_bool ? UNSIGNED_NUMBER : result->type->number};
    plan->is_tagged = task->is_costly || task->reads_by_index || task->writes_arguments ||
                      task->local_bytes > 0 || (items_travel && key->signature.count > 1);
    return SKL_OK;
}

static skl_status start_kernel(const radix_sort *plan, int local, const kernel_template *template,
                               launch *kernel)
{
    const skeleton_task *task = plan->task;
    kernel_inputs inputs = {.x = template == &tag_items ? task->x : NULL,
                            .x_type = plan->element,
                            .f = template == &tag_items || !plan->is_tagged ? &task->f : NULL};
    return task_start_kernel(task, local, template,
                             SETTINGS({"SKL_KEY_BYTES", plan->key_size},
                                      {"SKL_KEY_IS_SIGNED", plan->key_kind == SIGNED_NUMBER},
                                      {"SKL_KEY_IS_UNSIGNED", plan->key_kind == UNSIGNED_NUMBER},
                                      {"SKL_TAGGED", plan->is_tagged}),
                             &inputs, kernel);
}

skl_status sort_items_from_input(const radix_sort *plan, int local, place to, key_bits *seen)
{
    const skeleton_task *task = plan->task;
    uint64_t count = range_count(task_part(task, local));
    place from = task_place(task, task_operand(task, task->x, BY_INDEX)->store, local);
    if (plan->is_tagged && count > 0) {
        launch kernel;
        RETURN_IF_ERROR(start_kernel(plan, local, &tag_items, &kernel));
        launch_place(&kernel, to);
        RETURN_IF_ERROR(launch_for_each(plan->task, &kernel, count));
        from = to;
    }
    return radix_sort_items(plan, local, count, radix_items_at(from), radix_items_at(to), seen);
}

skl_status sort_items_untag(const radix_sort *plan, int local, place from)
{
    const skeleton_task *task = plan->task;
    uint64_t count = range_count(task_part(task, local));
    if (count == 0)
        return SKL_OK;
    launch kernel;
    RETURN_IF_ERROR(start_kernel(plan, local, &untag_items, &kernel));
    launch_place(&kernel, from);
    launch_place(&kernel, task_place(task, task->output->store, local));
    return launch_for_each(plan->task, &kernel, count);
}

skl_status sort_items_count_before(const radix_sort *plan, int local, place sorted, uint64_t count,
                                   bool with_equal, uint64_t *keys, size_t key_count)
{
    device *on = &plan->task->context->devices[local];
    size_t bytes = key_count * sizeof *keys;
    launch kernel;
    buffer asked;
    RETURN_IF_ERROR(start_kernel(plan, local, &search_items, &kernel));
    RETURN_IF_ERROR(buffer_create(on, bytes, &asked));
    launch_place(&kernel, count > 0 ? sorted : (place){0});
    launch_ulong(&kernel, count);
    launch_uint(&kernel, with_equal);
    launch_buffer(&kernel, asked);
    skl_status status = buffer_write(on, asked, 0, bytes, keys);
    if (status == SKL_OK)
        status = launch_for_each(plan->task, &kernel, key_count);
    if (status == SKL_OK)
        status = buffer_read(on, asked, 0, bytes, keys);
    buffer_release(on, &asked);
    return status;
}
