#include "skeleton/array.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "device/staging.h"

const element_type *index_type_for(const skl_context *context, uint64_t max)
{
    return type_find(context, max < UINT32_MAX ? "uint" : "ulong");
}

skl_status check_integers(const skl_vector *vector, const char *what)
{
    if (!is_integer(vector->store.type))
        return FAIL(SKL_ERR_TYPE, "%s must be of an integer type, not %s", what,
                    vector->store.type->name);
    return SKL_OK;
}

skl_status array_create(device *on, const element_type *type, uint64_t count, device_array *created)
{
    buffer memory;
    RETURN_IF_ERROR(buffer_create(on, count * type->size, &memory));
    *created = (device_array){type, {memory, 0}, count};
    return SKL_OK;
}

void array_release(device *on, device_array *released)
{
    buffer_release(on, &released->at.in);
    *released = (device_array){0};
}

device_array *arrays_create(const skeleton_task *task)
{
    device_array *arrays = NULL;
    if (task->call->status == SKL_OK)
        call_record_local(task->call, ALLOCATE(arrays, (size_t)task->context->local_count));
    return arrays;
}

void arrays_release(const skeleton_task *task, device_array *arrays)
{
    for (int d = 0; arrays && d < task->context->local_count; d++)
        array_release(&task->context->devices[d], &arrays[d]);
    free(arrays);
}

skl_status array_copy(device *on, device_array from, device_array to)
{
    if (from.count == 0)
        return SKL_OK;
    assert(from.count <= to.count && from.type == to.type);
    size_t size = from.type->size;
    return buffer_copy(on, from.at.in, from.at.offset * size, to.at.in, to.at.offset * size,
                       from.count * size);
}

void arrays_give_to_vector(const skeleton_task *task, device_array *parts, skl_vector *vector)
{
    vector->store.is_uniform = false; /* on a rank that has failed too */
    FOR_EACH_DEVICE (d, task)
        storage_adopt_buffer(&vector->store, d, storage_part(&vector->store, d).first,
                             &parts[d].at.in);
}

skl_status array_read(device *on, device_array from, uint64_t *values)
{
    if (from.count == 0)
        return SKL_OK;
    size_t size = from.type->size;
    assert(size == sizeof(cl_uint) || size == sizeof(cl_ulong));
    RETURN_IF_ERROR(
        staging_read_small(on, from.at.in, from.at.offset * size, from.count * size, values));
    /* Widened from the end, so that none is overwritten before it is read. */
    for (uint64_t k = from.count; size == sizeof(cl_uint) && k-- > 0;) {
        cl_uint narrow;
        memcpy(&narrow, (char *)values + k * size, size);
        values[k] = narrow;
    }
    return SKL_OK;
}
