/* The public calls that only look something up in a context. */
#include <string.h>

#include "base/numbers.h"
#include "context/call.h"
#include "device/setup.h"
#include "skelter_cl.h"
#include "skelter_plan.h"

int skl_rank(const skl_context *context)
{
    return context ? context->comm.rank : -1;
}

int skl_device_count(const skl_context *context)
{
    return context ? context->device_count : 0;
}

int skl_local_device_count(const skl_context *context)
{
    return context ? context->local_count : 0;
}

static skl_status check_query(const skl_context *context, const void *value)
{
    RETURN_IF_ERROR(REQUIRED(context, "the context"));
    return REQUIRED(value, "the place for the result");
}

static skl_status check_named_query(const skl_context *context, const char *name, const void *value)
{
    RETURN_IF_ERROR(REQUIRED(context, "the context"));
    RETURN_IF_ERROR(REQUIRED(name, "the name"));
    return REQUIRED(value, "the place for the result");
}

static skl_status check_device(const skl_context *context, int index)
{
    if (index < 0 || index >= context->local_count)
        return FAIL(SKL_ERR_ARGUMENT, "there is no device %d: rank %d drives %d", index,
                    context->comm.rank, context->local_count);
    return SKL_OK;
}

static skl_status find_limit(const skl_context *context, const char *name, uint64_t *value)
{
    static const char *const names[LIMIT_COUNT] = {
        [LIMIT_LOCAL_MEMORY] = "local_memory",   [LIMIT_WORK_GROUP] = "work_group",
        [LIMIT_ALLOCATION] = "allocation",       [LIMIT_GLOBAL_MEMORY] = "global_memory",
        [LIMIT_COMPUTE_UNITS] = "compute_units",
    };
    for (limit_id id = 0; id < LIMIT_COUNT; id++)
        if (strcmp(name, names[id]) == 0) {
            *value = context->min_limits[id];
            return SKL_OK;
        }
    return unknown_name("limit", name, names, LIMIT_COUNT);
}

skl_status skl_device_limit(const skl_context *context, const char *name, uint64_t *value)
{
    api_call call = call_open(context, "skl_device_limit");
    skl_status status = check_named_query(context, name, value);
    if (status == SKL_OK)
        status = find_limit(context, name, value);
    return call_end_local(&call, status);
}

skl_status skl_counter(const skl_context *context, const char *name, uint64_t *value)
{
    api_call call = call_open(context, "skl_counter");
    skl_status status = check_named_query(context, name, value);
    if (status == SKL_OK)
        status = monitor_counter(&context->monitor, name, value);
    return call_end_local(&call, status);
}

static skl_status find_property(const skl_context *context, int index, const char *name,
                                const char **value)
{
    const device *on = &context->devices[index];
    const char *own[][2] = {{"name", on->identity.name},
                            {"type", device_kind_name(on->identity.kind)},
                            {"platform", on->identity.platform},
                            {"driver", on->identity.driver},
                            {"tuning", device_tuning(on)}};
    const char *found = placement_property(context->placement, index, name);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (strcmp(name, own[i][0]) == 0)
            found = own[i][1];
    if (!found)
        return FAIL(SKL_ERR_ARGUMENT, "a device has no property \"%s\"", name);
    *value = found;
    return SKL_OK;
}

skl_status skl_device_property(const skl_context *context, int index, const char *name,
                               const char **value)
{
    api_call call = call_open(context, "skl_device_property");
    skl_status status = check_named_query(context, name, value);
    if (status == SKL_OK)
        status = check_device(context, index);
    if (status == SKL_OK)
        status = find_property(context, index, name, value);
    return call_end_local(&call, status);
}

static skl_status check_pair(const skl_context *context, int index, int other)
{
    RETURN_IF_ERROR(check_device(context, index));
    if (other < 0 || other >= context->device_count)
        return FAIL(SKL_ERR_ARGUMENT, "there is no device %d: the job has %d", other,
                    context->device_count);
    return SKL_OK;
}

skl_status skl_transport(const skl_context *context, int index, int other, const char **name,
                         const char **reason)
{
    api_call call = call_open(context, "skl_transport");
    skl_status status = check_query(context, name);
    if (status == SKL_OK)
        status = check_pair(context, index, other);
    if (status == SKL_OK) {
        const transport *links = &context->transport;
        bool is_itself = other == context->first_device + index;
        *name = is_itself ? "self" : transport_name(transport_between(links, index, other));
        if (reason)
            *reason = is_itself ? "" : transport_reason(links, index, other);
    }
    return call_end_local(&call, status);
}

skl_status skl_option(const skl_context *context, const char *name, const char **value)
{
    api_call call = call_open(context, "skl_option");
    skl_status status = check_named_query(context, name, value);
    if (status == SKL_OK && options_find(name) == OPTION_COUNT)
        status = FAIL(SKL_ERR_ARGUMENT, "unknown option \"%s\"", name);
    if (status == SKL_OK)
        *value = options_get(&context->options, options_find(name));
    return call_end_local(&call, status);
}

skl_status skl_cl_get_device(const skl_context *context, int index, skl_cl_device *handles)
{
    api_call call = call_open(context, "skl_cl_get_device");
    skl_status status = check_query(context, handles);
    if (status == SKL_OK)
        status = check_device(context, index);
    if (status == SKL_OK) {
        const device *on = &context->devices[index];
        *handles = (skl_cl_device){on->identity.id, on->context, on->queue};
    }
    return call_end_local(&call, status);
}

skl_status skl_placement(const skl_context *context, const skl_placement_entry **entries,
                         int *count)
{
    api_call call = call_open(context, "skl_placement");
    skl_status status = check_query(context, entries);
    if (status == SKL_OK)
        status = REQUIRED(count, "the place for the count");
    if (status == SKL_OK)
        *entries = placement_entries(context->placement, count);
    return call_end_local(&call, status);
}
