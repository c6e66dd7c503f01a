#include "skeleton/array_exchange.h"

#include "exchange/exchange.h"

static place start_of_source(const void *both, int local)
{
    return ((const device_array *const *)both)[0][local].at;
}

static place start_of_target(const void *both, int local)
{
    return ((const device_array *const *)both)[1][local].at;
}

void arrays_exchange(api_call *call, kept_plan *kept, size_t size, const device_array *from,
                     const device_array *to)
{
    const device_array *const both[] = {from, to};
    exchange moving = {.call = call,
                       .kept = kept,
                       .size = size,
                       .subject = (const void *)both,
                       .source = start_of_source,
                       .target = start_of_target};
    exchange_run(&moving);
    exchange_warn_receivers(&moving);
}

void arrays_send(const skeleton_task *task, const route *pieces, const element_type *type,
                 const device_array *from, device_array *to)
{
    skl_context *context = task->context;
    FOR_EACH_DEVICE (d, task)
        call_record_local(task->call,
                          array_create(&context->devices[d], type,
                                       route_sum(route_arriving(pieces, d), context->device_count),
                                       &to[d]));
    kept_plan *kept = route_plan(pieces, FORWARDS);
    arrays_exchange(task->call, kept, type->size, from, to);
    kept_plan_destroy(kept);
}
