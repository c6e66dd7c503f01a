/* The way into and out of every public call: the error mode, the timeline, and check=on. */
#ifndef CONTEXT_CALL_H
#define CONTEXT_CALL_H

#include "context/context.h"

/* A call in progress. A failure that all ranks know of stops it. One that this rank may have alone
 * ends the job under errors=abort. Otherwise the rank goes on through the same messages and
 * bookkeeping as the others, but does no work, until an agreement tells them. */
typedef struct {
    skl_context *context; /* NULL if no argument leads to one */
    const char *name;
    uint64_t start;
    skl_status status;
    bool stopped;
} api_call;

#define REQUIRED(pointer, what) ((pointer) ? SKL_OK : FAIL(SKL_ERR_ARGUMENT, "%s is NULL", what))

static inline api_call call_open(const skl_context *context, const char *name)
{
    return (api_call){.context = (skl_context *)context,
                      .name = name,
                      .start = context ? span_start(&context->monitor) : 0};
}

void call_fail(api_call *call, skl_status status, bool known_to_all);

static inline void call_note(api_call *call, skl_status status, bool known_to_all)
{
    if (status == SKL_OK)
        return;
    call_fail(call, status, known_to_all);
    /* Said again here, where a reader of the caller's code, or an analyser, can see it. */
    call->status = status;
    call->stopped |= known_to_all;
}

/* Records the result of a step that has the same outcome on every rank, such as a type check. A
 * failure stops the call. Run such a step unless the call has stopped:
 *
 *     if (!call->stopped)
 *         call_record_shared(call, check_types(x, y));
 */
static inline void call_record_shared(api_call *call, skl_status status)
{
    call_note(call, status, true);
}

/* Records the result of a step that may fail on this rank alone, such as a kernel launch. After a
 * failure the rank does no more work, but still sends and receives every message, so that no other
 * rank waits for it in vain. Run such a step only while nothing has failed:
 *
 *     if (call->status == SKL_OK)
 *         call_record_local(call, launch_kernel(device));
 */
static inline void call_record_local(api_call *call, skl_status status)
{
    call_note(call, status, false);
}

/* Runs a step that a rank needs in order to send and receive its messages at all, such as
 * allocating a plan. So it runs even after a local failure, unless the call has stopped. If the
 * step fails, that is recorded, the context's reserve of memory is freed, and the step runs a
 * second time. Afterwards either it has succeeded or the call has stopped. A second failure ends
 * the job. */
#define RETRY_WITH_RESERVE(call, step)           \
    do {                                         \
        if (call_needs_second_try(call, step))   \
            call_require_second_try(call, step); \
    } while (0)
bool call_needs_second_try(api_call *call, skl_status status);
void call_require_second_try(api_call *call, skl_status status);

/* Zeroed memory that a collective needs, for the caller to free; NULL only if the call has stopped.
 * `about` is roughly its size, and alike on all ranks. Up to SURE_BYTES that is an essential step.
 * More may be out of the reserve's reach, so the ranks then agree. */
enum { SURE_BYTES = RESERVE_BYTES / 4 };
void *call_allocate(api_call *call, size_t bytes, size_t about);

/* Collective in every error mode, unless the call has stopped. True if no rank has failed, in this
 * call or in a deferred way. */
bool call_agree(api_call *call);

/* The same, unless every rank has errors=abort, where a failure has ended the job already. */
static inline bool call_report(api_call *call)
{
    return !call->stopped && (call->context->all_abort || call_agree(call));
}

/* The same under errors=return alone, for the calls that it promises will report on all ranks. In
 * the other modes it does nothing, and is true unless the call has stopped. */
static inline bool call_confirm(api_call *call)
{
    return !call->stopped && (!call->context->confirms || call_agree(call));
}

/* An agreement that rides on another collective: each rank adds its vote, and all conclude from the
 * largest. Unless it `reports`, only this call's failures count, and they stay deferred. True if
 * there is none. */
uint64_t call_vote(const api_call *call, bool reports);
bool call_conclude(api_call *call, uint64_t largest_vote, bool reports);

/* With check=on, and then collective: fails unless all ranks are in the same call, with arguments
 * that print alike. */
void call_check(api_call *call, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The call's result. A failure that has not stopped it is deferred. Any other gets the call's name,
 * and ends the job unless errors=return. */
skl_status call_end(api_call *call);

/* The same for a local call, whose failure is nobody else's business. */
skl_status call_close(api_call *call, skl_status status);

#endif
