#include "context/entry.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { ARGUMENTS_CAPACITY = 1024, NAME_CAPACITY = 64 };

static _Noreturn void end_job(const entry *call)
{
    message_prefix("%s: rank %d: ", call->name, call->context->comm.rank);
    comm_abort(&call->context->comm);
}

void entry_fail(entry *call, skl_status status, bool known_to_all)
{
    call->status = status;
    call->stopped = known_to_all || !call->context || call->context->comm.size == 1;
    if (call->stopped && !known_to_all)
        message_prefix("rank 0: ");
    else if (!call->stopped && call->context->aborts)
        end_job(call);
}

bool entry_needs_second_try(entry *call, skl_status status)
{
    skl_context *context = call->context;
    if (status == SKL_OK) {
        /* Until the reserve is back, every such call fails, so that a shortage cannot get worse. */
        LOCAL(call, context_keep_reserve(context));
        return false;
    }
    LOCAL(call, status);
    free(context->reserve);
    context->reserve = NULL;
    return !call->stopped;
}

void entry_require_second_try(entry *call, skl_status status)
{
    if (status != SKL_OK)
        end_job(call);
}

bool entry_agree(entry *call)
{
    SHARED(call, comm_agree_most(&call->context->comm, call->status, NULL, 0));
    return !call->stopped;
}

void *entry_allocate(entry *call, size_t bytes, size_t about)
{
    char *memory = NULL;
    if (about <= SURE_BYTES) {
        ESSENTIAL(call, ALLOCATE(memory, bytes));
    } else {
        LOCAL(call, ALLOCATE(memory, bytes));
        entry_report(call);
    }
    if (!call->stopped)
        return memory;
    free(memory);
    return NULL;
}

uint64_t entry_vote(const entry *call, bool reports)
{
    return reports || call->status != SKL_OK ? comm_vote(&call->context->comm, call->status) : 0;
}

bool entry_conclude(entry *call, uint64_t largest_vote, bool reports)
{
    comm *group = &call->context->comm;
    if (reports)
        SHARED(call, comm_conclude(group, largest_vote));
    else if (largest_vote != 0 && call->status == SKL_OK)
        comm_defer_foreign(group, largest_vote);
    return largest_vote == 0;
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
