#include "context/entry.h"

#include <stdarg.h>
#include <stdio.h>

enum { ARGUMENTS_CAPACITY = 1024, NAME_CAPACITY = 64 };

bool entry_agree_most(entry *call, uint64_t *values, int count)
{
    SHARED(call, comm_agree_most(&call->context->comm, call->status, values, count));
    return !call->stopped;
}

void entry_check(entry *call, const char *format, ...)
{
    if (!call->context || !call->context->checks)
        return;
    char listed[ARGUMENTS_CAPACITY], description[ARGUMENTS_CAPACITY + NAME_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(listed, sizeof listed, format, arguments);
    va_end(arguments);
    (void)snprintf(description, sizeof description, "%s(%s)", call->name, listed);
    SHARED(call, comm_check_same(&call->context->comm, description));
}

skl_status entry_end(entry *call)
{
    bool deferring = call->status != SKL_OK && !call->stopped;
    if (deferring)
        comm_defer(&call->context->comm, call->status, call->name);
    return entry_close(call, deferring ? SKL_OK : call->status);
}

skl_status entry_close(entry *call, skl_status status)
{
    skl_context *context = call->context;
    if (context)
        span_end(&context->monitor, "call", call->name, call->start);
    if (status == SKL_OK)
        return SKL_OK;
    message_prefix("%s: ", call->name);
    if (context ? context->aborts : context_all_abort())
        comm_abort(context ? &context->comm : NULL);
    return status;
}
