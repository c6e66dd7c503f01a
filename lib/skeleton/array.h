#ifndef SKELETON_ARRAY_H
#define SKELETON_ARRAY_H

#include "skeleton/task.h"

typedef struct device_array {
    const element_type *type;
    place at;
    uint64_t count;
} device_array;

/* uint if that holds every position up to `max` and one value more, which stands for none. */
const element_type *index_type_for(const skl_context *context, uint64_t max);

static inline bool is_long_index(const element_type *type)
{
    return type->size > sizeof(cl_uint);
}

static inline bool is_integer(const element_type *type)
{
    return type && (type->number == SIGNED_NUMBER || type->number == UNSIGNED_NUMBER);
}

/* For a vector of indices, counts or keys. */
skl_status check_integers(const skl_vector *vector, const char *what);

/* Its contents are unset. Releasing accepts a zeroed list, and leaves one. */
skl_status array_create(device *on, const element_type *type, uint64_t count,
                        device_array *created);
void array_release(device *on, device_array *released);

/* A list for each of this rank's devices, all zeroed; NULL after a failure. */
device_array *arrays_create(const skeleton_task *task);
void arrays_release(const skeleton_task *task, device_array *lists);

/* Some of a list's elements, in the same memory. */
static inline device_array array_slice(device_array of, range elements)
{
    return (device_array){
        of.type, {of.at.in, of.at.offset + elements.first}, range_count(elements)};
}

skl_status array_copy(device *on, device_array from, device_array to);

/* The lists become the parts of a new vector with their lengths. */
void arrays_give_to_vector(const skeleton_task *task, device_array *parts, skl_vector *vector);

/* Waits for some elements of a list of uint or ulong. */
skl_status array_read(device *on, device_array from, uint64_t *values);

#endif
