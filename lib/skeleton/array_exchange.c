#include "skeleton/array_exchange.h"

#include "exchange/exchange.h"

typedef struct {
    const device_array *from, *to;
} array_transfer;

static place start_of_source(const void *subject, int local)
{
    return ((const array_transfer *)subject)->from[local].at;
}

static place start_of_target(const void *subject, int local)
{
    return ((const array_transfer *)subject)->to[local].at;
}

void arrays_exchange(api_call *call, kept_plan *kept, size_t size, const device_array *from,
                     const device_array *to)
{
    const array_transfer both = {from, to};
    exchange moving = {.call = call,
                       .kept = kept,
                       .size = size,
                       .subject = &both,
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
