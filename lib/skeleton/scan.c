/* skl_scan and skl_scan_inclusive.
 *
 * With several devices, each first reduces its part, and all ranks gather those totals. The fold of
 * the totals before a part is its carry. Each device then scans its part, starting from its carry
 * (scan_device.h). Every fold keeps its operands in order, so the operator need only be
 * associative. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "skeleton/buffers.h"
#include "skeleton/prepare.h"
#include "skeleton/reduce.h"
#include "skeleton/scan_device.h"

/* Folds the totals of the parts before this device's into `carry`. `totals` leaves out empty
 * parts. */
static skl_status fold_carry(const skeleton_task *task, int local, const kernel_inputs *inputs,
                             const char *totals, buffer carry)
{
    device *on = &task->context->devices[local];
    size_t size = inputs_value_type(inputs)->size, count = 0;
    for (int number = 0; number < task->context->first_device + local; number++)
        count += !range_is_empty(cuts_part(task->cuts, number));
    assert(count > 0);
    place before = {0};
    kernel_inputs array = inputs_for_partials(inputs, &before);
    RETURN_IF_ERROR(buffer_create(on, count * size, &before.in));
    skl_status status = buffer_write(on, before.in, 0, count * size, totals);
    if (status == SKL_OK)
        status = reduce_on_device(task, local, &array, count, (place){carry, 0});
    buffer_release(on, &before.in);
    return status;
}

static bool needs_carry(const skeleton_task *task, int local)
{
    return task_part(task, local).first > 0 && !range_is_empty(task_part(task, local));
}

/* Collective. Leaves each device's carry in its buffer, which on the way holds its total. No part
 * needs the last one's total. False if a rank has failed. */
static bool gather_carries(const skeleton_task *task, const kernel_inputs *inputs,
                           const buffer *carries)
{
    size_t size = inputs_value_type(inputs)->size, kept = 0;
    FOR_EACH_DEVICE (d, task) {
        range part = task_part(task, d);
        if (!range_is_empty(part) && part.end < task->x->store.length)
            call_record_local(task->call, reduce_on_device(task, d, inputs, range_count(part),
                                                           (place){carries[d], 0}));
    }
    char *totals = gather_from_devices(task, carries, size, false);
    if (!totals)
        return false;
    for (int number = 0; number < task->context->device_count; number++)
        if (!range_is_empty(cuts_part(task->cuts, number)))
            memmove(totals + size * kept++, totals + size * (size_t)number, size);
    FOR_EACH_DEVICE (d, task)
        if (needs_carry(task, d))
            call_record_local(task->call, fold_carry(task, d, inputs, totals, carries[d]));
    free(totals);
    return true;
}

static void scan_parts(const skeleton_task *task, bool inclusive)
{
    kernel_inputs inputs = {.x = task->x, .op = &task->op};
    bool has_carries = task->context->device_count > 1;
    buffer *carries = has_carries ? buffers_create(task, inputs_value_type(&inputs)->size) : NULL;
    if (!has_carries || gather_carries(task, &inputs, carries))
        FOR_EACH_DEVICE (d, task) {
            place carry = carries && needs_carry(task, d) ? (place){carries[d], 0} : (place){0};
            call_record_local(task->call,
                              scan_on_device(task, d, &inputs, range_count(task_part(task, d)),
                                             inclusive, carry,
                                             task_place(task, task->output->store, d)));
        }
    buffers_release(task, carries);
}

static skl_status scan(const char *name, skl_function *op, skl_vector *x, const skl_arg *args,
                       skl_vector *out, bool inclusive)
{
    api_call call = skeleton_open_call(name, NULL, op, x, NULL, args, out, "");
    const element_type *type = x ? x->store.type : NULL;
    skeleton_task task;
    task_begin(&task, &call);
    task_set_input(&task, x);
    task_set_operator(&task, op, type, args);
    task_set_output(&task, out, type);
    task_prepare(&task);
    if (!call.stopped)
        scan_parts(&task, inclusive);
    call_agree_if_return_mode(&call);
    task_finish(&task);
    return call_end_collective(&call);
}

skl_status skl_scan(skl_function *op, skl_vector *x, const skl_arg *args, skl_vector *out)
{
    return scan("skl_scan", op, x, args, out, false);
}

skl_status skl_scan_inclusive(skl_function *op, skl_vector *x, const skl_arg *args, skl_vector *out)
{
    return scan("skl_scan_inclusive", op, x, args, out, true);
}
