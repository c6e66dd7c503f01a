#include "context/call.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { ARGUMENTS_CAPACITY = 1024, NAME_CAPACITY = 64 };

static _Noreturn void end_job(const api_call *call)
{
    message_prefix("%s: rank %d: ", call->name, call->context->comm.rank);
    comm_abort(&call->context->comm);
}

void call_fail(api_call *call, skl_status status, bool is_shared)
{
    assert(status != SKL_OK);
    call->status = status;
    if (is_shared) {
        call->stopped = true;
    } else if (!call->context || call->context->comm.size == 1) {
        /* There is nobody to tell. The message is what an agreement would have made of it. */
        call->stopped = true;
        message_prefix("rank 0: ");
    } else if (call->context->aborts) {
        end_job(call);
    }
}

bool call_needs_second_try(api_call *call, skl_status status)
{
    skl_context *context = call->context;
    if (status == SKL_OK) {
        /* An earlier shortage may have used the reserve up. Until it can be allocated again, calls
         * fail here and do no work, so that the shortage cannot get worse. */
        if (call->status == SKL_OK)
            call_record_local(call, context_keep_reserve(context));
        return false;
    }
    if (call->status == SKL_OK)
        call_record_local(call, status);
    free(context->reserve);
    context->reserve = NULL;
    return !call->stopped;
}

void call_require_second_try(api_call *call, skl_status status)
{
    if (status != SKL_OK)
        end_job(call);
}

bool call_agree(api_call *call)
{
    if (!call->stopped)
        call_record_shared(call, comm_agree_max(&call->context->comm, call->status, NULL, 0));
    return !call->stopped;
}

void *call_allocate(api_call *call, size_t bytes, size_t estimate)
{
    char *memory = NULL;
    if (estimate <= SURE_BYTES) {
        if (!call->stopped)
            RETRY_WITH_RESERVE(call, ALLOCATE(memory, bytes));
    } else {
        if (call->status == SKL_OK)
            call_record_local(call, ALLOCATE(memory, bytes));
        call_agree_unless_abort_mode(call);
    }
    if (!call->stopped)
        return memory;
    free(memory);
    return NULL;
}

uint64_t call_vote(const api_call *call, bool reports)
{
    return reports || call->status != SKL_OK ? comm_vote(&call->context->comm, call->status) : 0;
}

bool call_conclude(api_call *call, uint64_t largest_vote, bool reports)
{
    comm *group = &call->context->comm;
    if (reports && !call->stopped)
        call_record_shared(call, comm_conclude(group, largest_vote));
    if (!reports && largest_vote != 0 && call->status == SKL_OK)
        comm_defer_foreign(group, largest_vote);
    return largest_vote == 0;
}

void call_check_same(api_call *call, const char *format, ...)
{
    if (call->stopped || !call->context || !call->context->checks)
        return;
    char listed[ARGUMENTS_CAPACITY], description[ARGUMENTS_CAPACITY + NAME_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(listed, sizeof listed, format, arguments);
    va_end(arguments);
    (void)snprintf(description, sizeof description, "%s(%s)", call->name, listed);
    call_record_shared(call, comm_check_same(&call->context->comm, description));
}

skl_status call_end_collective(api_call *call)
{
    if (call->status == SKL_OK || call->stopped)
        return call_end_local(call, call->status);
    comm_defer(&call->context->comm, call->status, call->name);
    return call_end_local(call, SKL_OK);
}

skl_status call_end_local(api_call *call, skl_status status)
{
    skl_context *context = call->context;
    if (context)
        span_end(&context->monitor, "call", call->name, call->start);
    if (status == SKL_OK)
        return SKL_OK;
    message_prefix("%s: ", call->name);
    context_abort_if_asked(context);
    return status;
}
