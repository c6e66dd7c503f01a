#include "skeleton/sort_items.h"

#include "kernels/packet.cl.h"
#include "kernels/sort_key.cl.h"
#include "skeleton/tile.h"

#define KEY_KERNEL(name)                                                            \
    {                                                                               \
        name, {packet_cl, sort_key_cl},                                             \
            {"SKL_PACK", "SKL_KEY_BYTES", "SKL_KEY_KIND", "SKL_TAGGED"}, true, NULL \
    }

static const kernel_template tag_items = KEY_KERNEL("tag");
static const kernel_template untag_items = KEY_KERNEL("untag");
static const kernel_template search_items = KEY_KERNEL("search");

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

static skl_status start(const radix_sort *plan, int local, const kernel_template *template,
                        launch *run)
{
    const skeleton_task *task = plan->task;
    kernel_body body = {.x = template == &tag_items ? task->x : NULL,
                        .x_type = plan->element,
                        .f = template == &tag_items || !plan->is_tagged ? &task->f : NULL};
    return body_start(task, local, template,
                      SETTINGS(1, plan->key_size, plan->key_kind, plan->is_tagged), &body, run);
}

static skl_status run_for_each(const radix_sort *plan, launch *run, uint64_t count)
{
    size_t group = task_fit_group(plan->task, run->on, usual_group(run->on));
    launch_ulong(run, count);
    return launch_run(run, divide_up(count, group), group);
}

skl_status sort_items_from_input(const radix_sort *plan, int local, place to, key_bits *seen)
{
    const skeleton_task *task = plan->task;
    uint64_t count = range_count(task_part(task, local));
    place from = task_place(task, task_operand(task, task->x, BY_INDEX)->store, local);
    if (plan->is_tagged && count > 0) {
        launch run;
        RETURN_IF_ERROR(start(plan, local, &tag_items, &run));
        launch_place(&run, to);
        RETURN_IF_ERROR(run_for_each(plan, &run, count));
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
    launch run;
    RETURN_IF_ERROR(start(plan, local, &untag_items, &run));
    launch_place(&run, from);
    launch_place(&run, task_place(task, task->output->store, local));
    return run_for_each(plan, &run, count);
}

skl_status sort_items_count_before(const radix_sort *plan, int local, place sorted, uint64_t count,
                                   bool with_equal, uint64_t *keys, size_t key_count)
{
    device *on = &plan->task->context->devices[local];
    size_t bytes = key_count * sizeof *keys;
    launch run;
    buffer asked;
    RETURN_IF_ERROR(start(plan, local, &search_items, &run));
    RETURN_IF_ERROR(buffer_create(on, bytes, &asked));
    launch_place(&run, count > 0 ? sorted : (place){0});
    launch_ulong(&run, count);
    launch_uint(&run, with_equal);
    launch_buffer(&run, asked);
    skl_status status = buffer_write(on, asked, 0, bytes, keys);
    if (status == SKL_OK)
        status = run_for_each(plan, &run, key_count);
    if (status == SKL_OK)
        status = buffer_read(on, asked, 0, bytes, keys);
    buffer_release(on, &asked);
    return status;
}
