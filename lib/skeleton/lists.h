/* Plain arrays on one device, and the small steps from which patterns, keys and migration are
 * built. They are local, and a failure leaves nothing to release. */
#ifndef SKELETON_LISTS_H
#define SKELETON_LISTS_H

#include "exchange/route.h"
#include "skeleton/body.h"

typedef struct list {
    const element_type *type;
    place at;
    uint64_t count;
} list;

/* One device's share of a call. */
typedef struct {
    const skeleton_task *task;
    int local;
    device *on;
} device_work;

static inline device_work work_on(const skeleton_task *task, int local)
{
    return (device_work){task, local, &task->context->devices[local]};
}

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
skl_status list_create(device *on, const element_type *type, uint64_t count, list *created);
void list_release(device *on, list *released);

/* A list for each of this rank's devices, all zeroed; NULL after a failure. */
list *lists_create(const skeleton_task *task);
void lists_release(const skeleton_task *task, list *lists);

/* Some of a list's elements, in the same memory. */
static inline list list_slice(list of, range elements)
{
    return (list){of.type, {of.at.in, of.at.offset + elements.first}, range_count(elements)};
}

/* The input of a kernel that reads the list, which must outlive it. */
static inline kernel_body list_body(const list *of)
{
    return (kernel_body){.x_type = of->type, .plain = &of->at};
}

skl_status list_copy(device *on, list from, list to);

/* Not local. Runs a plan from a list on each device to another; after a failure they may be NULL.
 * It makes no collective: with errors=return, a rank that has failed tells those that it sends to.
 */
void lists_exchange(api_call *call, kept_plan *kept, size_t size, const list *from, const list *to);

/* Not local either. The same along a route that has been told, into new lists. */
void lists_send(const skeleton_task *task, const route *pieces, const element_type *type,
                const list *from, list *to);

/* The lists become the parts of a new vector with their lengths. */
void lists_give_to_vector(const skeleton_task *task, list *parts, skl_vector *vector);

/* Waits for some elements of a list of uint or ulong. */
skl_status list_read(device *on, list from, uint64_t *values);

/* Launches a work-item for each of `count` things. The count is the kernel's last argument. */
skl_status launch_for_each(device_work work, launch *ready, uint64_t count);

/* Stands for the positions 0, 1, and so on, where a call allows a list without a buffer. */
static inline list positions_up_to(const element_type *index_type, uint64_t count)
{
    return (list){index_type, .count = count};
}

/* to[k] = input[positions[k]], converted to the type of `to`. The positions need no buffer. */
skl_status list_take(device_work work, kernel_body input, list positions, list to);

/* The same into a new list. */
skl_status list_create_taken(device_work work, kernel_body input, list positions,
                             const element_type *type, list *created);

/* A new list of the positions, in order, of the input's integers that lie outside a range. */
skl_status list_outside(device_work work, kernel_body input, uint64_t count, range allowed,
                        const element_type *index_type, list *positions);

/* A new list of where each run of equal integers starts, and then their count. */
skl_status list_run_starts(device_work work, list values, const element_type *index_type,
                           list *starts);

/* Two new lists: see sort_pairs. The values need no buffer. */
skl_status sort_lists(device_work work, list keys, list values, uint64_t max_key, list *sorted_keys,
                      list *sorted_values);

skl_status list_is_sorted(device_work work, list values, bool *is_sorted);

/* What must be flipped in an integer, widened to 64 bits, for it to order like an unsigned one. */
static inline uint64_t sign_flip(const element_type *type)
{
    return type->number == SIGNED_NUMBER ? UINT64_C(1) << 63 : 0;
}

/* Replaces each key, flipped like that, by the number of sorted integers below it. It waits. */
skl_status list_count_below(device_work work, list sorted, uint64_t *keys, size_t count);

/* The same for the keys first, first + step, and so on, into a list of positions. */
skl_status list_count_below_steps(device_work work, list sorted, uint64_t first, uint64_t step,
                                  list to);

#endif
