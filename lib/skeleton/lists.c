#include "skeleton/lists.h"

#include <stdlib.h>
#include <string.h>

#include "device/staging.h"
#include "exchange/exchange.h"
#include "kernels/index.cl.h"
#include "kernels/lists.cl.h"
#include "kernels/packet.cl.h"
#include "skeleton/pairs.h"
#include "skeleton/scan.h"
#include "skeleton/tile.h"

enum { MARKS_PER_WORD = 32 };

#define LIST_KERNEL(name)                                                                  \
    {                                                                                      \
        name, {packet_cl, index_cl, lists_cl}, {"SKL_PACK", "SKL_LONG_INDEX"}, false, NULL \
    }

static const kernel_template mark_outside = LIST_KERNEL("mark_outside");
static const kernel_template mark_changes = LIST_KERNEL("mark_changes");
static const kernel_template list_marked = LIST_KERNEL("list_marked");
static const kernel_template take = LIST_KERNEL("take");
static const kernel_template count_below = LIST_KERNEL("count_below");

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

skl_status list_create(device *on, const element_type *type, uint64_t count, list *created)
{
    buffer memory;
    RETURN_IF_ERROR(buffer_create(on, count * type->size, &memory));
    *created = (list){type, {memory, 0}, count};
    return SKL_OK;
}

void list_release(device *on, list *released)
{
    buffer_release(on, &released->at.in);
    *released = (list){0};
}

static skl_status keep_unless_failed(device *on, skl_status status, list *created)
{
    if (status != SKL_OK)
        list_release(on, created);
    return status;
}

list *lists_create(const skeleton_task *task)
{
    list *lists = NULL;
    if (task->call->status == SKL_OK)
        call_record_local(task->call, ALLOCATE(lists, (size_t)task->context->local_count));
    return lists;
}

void lists_release(const skeleton_task *task, list *lists)
{
    for (int d = 0; lists && d < task->context->local_count; d++)
        list_release(&task->context->devices[d], &lists[d]);
    free(lists);
}

skl_status list_copy(device *on, list from, list to)
{
    if (from.count == 0)
        return SKL_OK;
    size_t size = from.type->size;
    return buffer_copy(on, from.at.in, from.at.offset * size, to.at.in, to.at.offset * size,
                       from.count * size);
}

static place start_of_source(const void *both, int local)
{
    return ((const list *const *)both)[0][local].at;
}

static place start_of_target(const void *both, int local)
{
    return ((const list *const *)both)[1][local].at;
}

void lists_exchange(api_call *call, kept_plan *kept, size_t size, const list *from, const list *to)
{
    const list *const both[] = {from, to};
    exchange moving = {.call = call,
                       .kept = kept,
                       .size = size,
                       .subject = (const void *)both,
                       .source = start_of_source,
                       .target = start_of_target};
    exchange_run(&moving);
    exchange_warn_receivers(&moving);
}

void lists_send(const skeleton_task *task, const route *pieces, const element_type *type,
                const list *from, list *to)
{
    skl_context *context = task->context;
    FOR_EACH_DEVICE (d, task)
        if (task->call->status == SKL_OK)
            call_record_local(
                task->call,
                list_create(&context->devices[d], type,
                            route_sum(route_arriving(pieces, d), context->device_count), &to[d]));
    kept_plan *kept = route_plan(pieces, FORWARDS);
    lists_exchange(task->call, kept, type->size, from, to);
    kept_plan_destroy(kept);
}

void lists_give_to_vector(const skeleton_task *task, list *parts, skl_vector *vector)
{
    vector->store.is_uniform = false; /* on a rank that has failed too */
    FOR_EACH_DEVICE (d, task)
        storage_adopt_buffer(&vector->store, d, storage_part(&vector->store, d).first,
                             &parts[d].at.in);
}

skl_status list_read(device *on, list from, uint64_t *values)
{
    if (from.count == 0)
        return SKL_OK;
    size_t size = from.type->size;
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

skl_status launch_for_each(device_work work, launch *ready, uint64_t count)
{
    size_t group = task_fit_group(work.task, work.on, usual_group(work.on));
    launch_ulong(ready, count);
    return launch_run(ready, divide_up(count, group), group);
}

skl_status list_take(device_work work, kernel_body input, list positions, list to)
{
    if (to.count == 0)
        return SKL_OK;
    input.sum_type = to.type; /* which names it skl_value */
    launch run;
    RETURN_IF_ERROR(body_start(work.task, work.local, &take,
                               SETTINGS(1, positions.type && is_long_index(positions.type)), &input,
                               &run));
    launch_place(&run, positions.at);
    launch_place(&run, to.at);
    return launch_for_each(work, &run, to.count);
}

skl_status list_create_taken(device_work work, kernel_body input, list positions,
                             const element_type *type, list *created)
{
    RETURN_IF_ERROR(list_create(work.on, type, positions.count, created));
    return keep_unless_failed(work.on, list_take(work, input, positions, *created), created);
}

skl_status sort_lists(device_work work, list keys, list values, uint64_t max_key, list *sorted_keys,
                      list *sorted_values)
{
    *sorted_keys = *sorted_values = (list){0};
    skl_status status = list_create(work.on, keys.type, keys.count, sorted_keys);
    if (status == SKL_OK)
        status = list_create(work.on, values.type, keys.count, sorted_values);
    if (keys.count > 0)
        if (status == SKL_OK)
            status = sort_pairs(work.task, work.local, keys.count,
                                (column){keys.type, keys.at, sorted_keys->at},
                                (column){values.type, values.at, sorted_values->at}, max_key);
    return keep_unless_failed(work.on, keep_unless_failed(work.on, status, sorted_keys),
                              sorted_values);
}

/* ---- Picking positions: see lists.cl ---- */

/* Runs a marking kernel whose own arguments are set, over `tested` positions. Gives the number of
 * marks in positions->count and, if `lists`, their positions too. */
static skl_status pick(device_work work, launch *marking, uint64_t tested,
                       const element_type *index_type, bool lists, list *positions)
{
    device *on = work.on;
    uint64_t words = divide_up(tested, MARKS_PER_WORD), total = 0;
    buffer marks = {0};
    list ends = {0};
    skl_status status = buffer_create(on, words * sizeof(cl_uint), &marks);
    if (status == SKL_OK)
        status = list_create(on, index_type, words, &ends);
    launch_buffer(marking, marks);
    launch_buffer(marking, ends.at.in);
    if (status == SKL_OK)
        status = launch_for_each(work, marking, words);
    if (status == SKL_OK)
        status = scan_sums(work.task, work.local, index_type, ends.at.in, words, true);
    if (status == SKL_OK)
        status = list_read(on, list_slice(ends, (range){words - 1, words}), &total);
    *positions = (list){index_type, .count = total};
    if (lists && total > 0) {
        launch run = {.code = CL_INVALID_KERNEL};
        if (status == SKL_OK)
            status = list_create(on, index_type, total, positions);
        if (status == SKL_OK)
            status = body_start(work.task, work.local, &list_marked,
                                SETTINGS(1, is_long_index(index_type)), &(kernel_body){0}, &run);
        launch_buffer(&run, positions->at.in);
        launch_buffer(&run, marks);
        launch_buffer(&run, ends.at.in);
        if (status == SKL_OK)
            status = launch_for_each(work, &run, words);
    }
    buffer_release(on, &marks);
    list_release(on, &ends);
    return keep_unless_failed(on, status, positions);
}

skl_status list_outside(device_work work, kernel_body input, uint64_t count, range allowed,
                        const element_type *index_type, list *positions)
{
    *positions = (list){.type = index_type};
    if (count == 0)
        return SKL_OK;
    launch run;
    RETURN_IF_ERROR(body_start(work.task, work.local, &mark_outside,
                               SETTINGS(MARKS_PER_WORD, is_long_index(index_type)), &input, &run));
    launch_ulong(&run, count);
    launch_ulong(&run, allowed.first);
    launch_ulong(&run, allowed.end);
    return pick(work, &run, count, index_type, true, positions);
}

static skl_status pick_changes(device_work work, list values, const element_type *index_type,
                               bool only_falls, list *positions)
{
    kernel_body body = list_body(&values);
    launch run;
    RETURN_IF_ERROR(body_start(work.task, work.local, &mark_changes,
                               SETTINGS(MARKS_PER_WORD, is_long_index(index_type)), &body, &run));
    launch_ulong(&run, values.count);
    launch_uint(&run, only_falls);
    return pick(work, &run, values.count + 1, index_type, !only_falls, positions);
}

skl_status list_run_starts(device_work work, list values, const element_type *index_type,
                           list *starts)
{
    return pick_changes(work, values, index_type, false, starts);
}

skl_status list_is_sorted(device_work work, list values, bool *is_sorted)
{
    list falls = {0};
    if (values.count > 1)
        RETURN_IF_ERROR(pick_changes(work, values, index_type_for(work.task->context, values.count),
                                     true, &falls));
    *is_sorted = falls.count <= 2; /* the ends are always marked */
    return SKL_OK;
}

/* ---- Bisection ---- */

static skl_status run_count_below(device_work work, list sorted, buffer keys, uint64_t first,
                                  uint64_t step, list to)
{
    kernel_body body = list_body(&sorted);
    launch run;
    RETURN_IF_ERROR(body_start(work.task, work.local, &count_below,
                               SETTINGS(1, is_long_index(to.type)), &body, &run));
    launch_ulong(&run, sorted.count);
    launch_ulong(&run, sign_flip(sorted.type));
    launch_buffer(&run, keys);
    launch_ulong(&run, first);
    launch_ulong(&run, step);
    launch_buffer(&run, to.at.in);
    return launch_for_each(work, &run, to.count);
}

skl_status list_count_below(device_work work, list sorted, uint64_t *keys, size_t count)
{
    if (sorted.count == 0 || count == 0) {
        memset(keys, 0, count * sizeof *keys);
        return SKL_OK;
    }
    list asked;
    RETURN_IF_ERROR(list_create(work.on, type_find(work.task->context, "ulong"), count, &asked));
    skl_status status = buffer_write(work.on, asked.at.in, 0, count * sizeof *keys, keys);
    if (status == SKL_OK)
        status = run_count_below(work, sorted, asked.at.in, 0, 0, asked);
    if (status == SKL_OK)
        status = list_read(work.on, asked, keys);
    list_release(work.on, &asked);
    return status;
}

skl_status list_count_below_steps(device_work work, list sorted, uint64_t first, uint64_t step,
                                  list to)
{
    return run_count_below(work, sorted, (buffer){0}, first, step, to);
}
