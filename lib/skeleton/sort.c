/* skl_sort and skl_sort_own. On one device, this is a radix sort (radix.h) of the items that
 * sort_items.h describes. Across devices it takes four steps:
 *
 *     1. Each device sorts its own part.
 *     2. All agree where each device's sorted items are split (splitters.h). That gives each
 *        device one piece for every device, such that no key that a device gets is above one that
 *        a later device gets, and each gets exactly as many items as its part of the output has.
 *     3. The pieces are exchanged, so an item travels only once.
 *     4. Each device sorts what it has received.
 *
 * The whole is stable. Equal keys are dealt to the devices in their original order, pieces arrive
 * in the order of their senders, and both sorts are stable. */
#include <assert.h>
#include <stdlib.h>

#include "exchange/exchange.h"
#include "exchange/route.h"
#include "skeleton/buffers.h"
#include "skeleton/prepare.h"
#include "skeleton/splitters.h"

typedef struct {
    const skeleton_task *task;
    radix_sort plan;
    buffer *sorted; /* each device's own items */
    buffer *tagged; /* where tagged items end up before they are stripped */
    route pieces;
} global_sort;

static place start_of_sorted(const void *subject, int local)
{
    return (place){((const global_sort *)subject)->sorted[local], 0};
}

/* Where a device's items end up: in the output itself, unless their tags must still be removed. */
static place final_place(const void *subject, int local)
{
    const global_sort *job = subject;
    return job->plan.is_tagged ? (place){job->tagged[local], 0}
                               : task_place(job->task, job->task->output->store, local);
}

static buffer *create_item_buffers(const global_sort *job)
{
    const skeleton_task *task = job->task;
    buffer *items = buffers_create(task, 0);
    FOR_EACH_DEVICE (d, task)
        call_record_local(
            task->call, buffer_create(&task->context->devices[d],
                                      range_count(task_part(task, d)) * radix_item_size(&job->plan),
                                      &items[d]));
    return items;
}

/* Collective. Exchanges the lengths of the pieces, which follow from `starts` as splitters_find
 * gives it. False if a rank has failed. */
static bool exchange_lengths(global_sort *job, const uint64_t *starts)
{
    size_t devices = (size_t)job->task->context->device_count;
    route_begin(&job->pieces);
    FOR_EACH_DEVICE (d, job->task) {
        const uint64_t *row = starts + (size_t)d * (devices + 1);
        assert(row[0] == 0);
        for (size_t receiver = 0; receiver < devices; receiver++)
            route_leaving(&job->pieces, d)[receiver] = row[receiver + 1] - row[receiver];
    }
    return route_exchange_lengths(&job->pieces);
}

/* The pieces add up to the device's part, unless the key function has given different answers for
 * one element. They would then overrun the output. */
static skl_status check_arrivals(const global_sort *job, int local)
{
    uint64_t total =
        route_sum(route_arriving(&job->pieces, local), job->task->context->device_count);
    if (total != range_count(task_part(job->task, local)))
        return FAIL(SKL_ERR_ARGUMENT, "\"%s\" must always give the same key for an element",
                    function_name(job->task->f.function));
    return SKL_OK;
}

static void exchange_items(global_sort *job)
{
    const skeleton_task *task = job->task;
    FOR_EACH_DEVICE (d, task)
        call_record_local(task->call, check_arrivals(job, d));
    exchange items = {.call = task->call,
                      .kept = route_plan(&job->pieces, FORWARDS),
                      .size = radix_item_size(&job->plan),
                      .subject = job,
                      .source = start_of_sorted,
                      .target = final_place};
    exchange_run(&items);
    kept_plan_destroy(items.kept);
}

/* Collective. False if the items have not been exchanged, because a rank has failed. */
static bool sort_across(global_sort *job)
{
    const skeleton_task *task = job->task;
    api_call *call = task->call;
    key_bits *seen = NULL;
    if (call->status == SKL_OK)
        call_record_local(call, ALLOCATE(seen, (size_t)task->context->local_count));
    job->sorted = create_item_buffers(job);
    FOR_EACH_DEVICE (d, task)
        call_record_local(call,
                          sort_items_from_input(&job->plan, d, start_of_sorted(job, d), &seen[d]));
    uint64_t *starts = splitters_find(&job->plan, job->sorted, seen);
    bool exchanges = starts && exchange_lengths(job, starts);
    if (exchanges)
        exchange_items(job);
    buffers_release(task, job->sorted);
    route_free(&job->pieces);
    free(starts);
    free(seen);
    if (!exchanges)
        return false;
    FOR_EACH_DEVICE (d, task) {
        radix_array arrived = radix_items_at(final_place(job, d));
        call_record_local(call, radix_sort_items(&job->plan, d, range_count(task_part(task, d)),
                                                 arrived, arrived, NULL));
    }
    return true;
}

static void sort_parts(global_sort *job, bool travels)
{
    const skeleton_task *task = job->task;
    api_call *call = task->call;
    job->tagged = job->plan.is_tagged ? create_item_buffers(job) : NULL;
    bool is_sorted = true;
    if (travels)
        is_sorted = !call->stopped && sort_across(job);
    else
        FOR_EACH_DEVICE (d, task)
            call_record_local(call,
                              sort_items_from_input(&job->plan, d, final_place(job, d), NULL));
    if (job->tagged && is_sorted)
        FOR_EACH_DEVICE (d, task)
            call_record_local(call, sort_items_untag(&job->plan, d, final_place(job, d)));
    buffers_release(task, job->tagged);
}

static skl_status sort(const char *name, skl_function *key, skl_vector *x, const skl_arg *args,
                       skl_vector *out, bool is_global)
{
    api_call call = skeleton_open_call(name, key, NULL, x, NULL, args, out, "");
    skl_vector *stored = view_store(&call, x, "the input");
    const element_type *type = stored ? stored->store.type : NULL;
    bool travels = is_global && skl_device_count(call.context) > 1;
    skeleton_task task;
    global_sort job = {.task = &task, .pieces.call = &call};
    task_begin(&task, &call);
    task_set_input(&task, stored);
    task_set_function(&task, key, &(leading_parameters){.unbound = 1, .types = {type}}, args);
    task_set_output(&task, out, type);
    if (!call.stopped)
        call_record_shared(&call, sort_items_plan(&task, travels, &job.plan));
    task_prepare(&task);
    sort_parts(&job, travels);
    if (is_global)
        call_agree_if_return_mode(&call);
    task_finish(&task);
    vector_release(stored);
    return call_end_collective(&call);
}

skl_status skl_sort(skl_function *key, skl_vector *x, const skl_arg *args, skl_vector *out)
{
    return sort("skl_sort", key, x, args, out, true);
}

skl_status skl_sort_own(skl_function *key, skl_vector *x, const skl_arg *args, skl_vector *out)
{
    return sort("skl_sort_own", key, x, args, out, false);
}
