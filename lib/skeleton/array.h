/* Typed arrays in one device's memory. Skeletons use them for intermediate results, since unlike
 * vectors they have no distribution and no host copy. The array_ functions work on one. The arrays_
 * functions work on a C array with one for each of this rank's devices. All are local. */
#ifndef SKELETON_ARRAY_H
#define SKELETON_ARRAY_H

#include "skeleton/task.h"

typedef struct device_array {
    const element_type *type;
    place at;
    uint64_t count;
} device_array;

/* The type for positions up to `max`: uint if that leaves its largest value free to mean "none"
 * (SKL_NO_INDEX in index.cl), and otherwise ulong. */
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

/* The new array's contents are unset. array_release accepts a zeroed array, and leaves one. */
skl_status array_create(device *on, const element_type *type, uint64_t count,
                        device_array *created);
void array_release(device *on, device_array *released);

/* A zeroed array for each of this rank's devices; NULL after a failure, which arrays_release
 * accepts. */
device_array *arrays_create(const skeleton_task *task);
void arrays_release(const skeleton_task *task, device_array *arrays);

/* Some of an array's elements, in the same memory. It must not be released. */
static inline device_array array_slice(device_array of, range elements)
{
    return (device_array){
        of.type, {of.at.in, of.at.offset + elements.first}, range_count(elements)};
}

skl_status array_copy(device *on, device_array from, device_array to);

/* The arrays' buffers become the parts of a new vector, whose cuts must match their lengths. */
void arrays_give_to_vector(const skeleton_task *task, device_array *parts, skl_vector *vector);

/* Downloads an array of uint or ulong as 64-bit values, and waits for them. */
skl_status array_read(device *on, device_array from, uint64_t *values);

#endif
