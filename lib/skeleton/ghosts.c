#include "skeleton/ghosts.h"

#include "skeleton/array_exchange.h"
#include "skeleton/array_steps.h"
#include "skeleton/pattern_data.h"

/* Copies a device's exported elements together, and creates the array for its ghosts. */
static skl_status pack_exports(const skeleton_task *task, const operand *view, int local,
                               device_array *packed)
{
    const pattern_part *on_device = &view->vector->pattern->parts[local];
    device_task here = task_on_device(task, local);
    range part = cuts_part(&view->vector->pattern->target, task->context->first_device + local);
    device_array own = {view->store->type, storage_place(view->store, local, part.first),
                        range_count(part)};
    RETURN_IF_ERROR(
        array_create(here.on, own.type, count_ghosts(on_device->counts), &view->ghosts[local]));
    return array_create_taken(here, array_as_input(&own), on_device->exports, own.type, packed);
}

void fetch_ghosts(const skeleton_task *task, operand *view)
{
    device_array *packed = arrays_create(task);
    view->ghosts = arrays_create(task);
    FOR_EACH_DEVICE (d, task)
        call_record_local(task->call, pack_exports(task, view, d, &packed[d]));
    arrays_exchange(task->call, view->vector->pattern->to_ghosts, view->store->type->size, packed,
                    view->ghosts);
    arrays_release(task, packed);
}
