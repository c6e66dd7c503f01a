/* The frame of every public call, and the rules that keep a failure from hanging the job.
 *
 * If one rank returned early from a collective call, the others would wait for its messages for
 * ever. So a call tells two kinds of failure apart:
 *
 *   shared   Every rank has it, as when the types of two arguments do not match. All ranks stop at
 *            the same point, and nobody is left waiting.
 *   local    This rank may have it alone, as when a kernel cannot be launched. Under errors=abort
 *            it ends the job. Otherwise the rank does no more work, but still keeps its bookkeeping
 *            and sends and receives every message.
 *
 * An *agreement* is a collective in which the ranks compare statuses (comm/agreement.h). It turns
 * any rank's local failure into a shared one. A local failure that meets no agreement before the
 * call ends is *deferred*: the call returns SKL_OK, and the next agreement reports it.
 *
 * A call is thus in one of three states, and only moves down this table:
 *
 *   status    stopped   meaning             the rank goes on with
 *   SKL_OK    false     all is well here    everything
 *   failure   false     a local failure     messages and bookkeeping, but no work
 *   failure   true      a shared failure    cleaning up only
 *
 * `stopped` is alike on all ranks, and `status` is not. So whether a rank communicates may depend
 * on the first, and never on the second. Code after a local step must cope without its results.
 *
 * A collective call looks like this:
 *
 *     api_call call = call_open(context, "skl_example");
 *     call_record_shared(&call, check_arguments(...));
 *     if (call.status == SKL_OK)
 *         call_record_local(&call, launch_kernels(...));
 *     if (!call.stopped)
 *         exchange_results(&call, ...);
 *     call_agree_if_return_mode(&call);
 *     return call_end_collective(&call);
 */
#ifndef CONTEXT_CALL_H
#define CONTEXT_CALL_H

#include "context/context.h"

/* A public call in progress. */
typedef struct {
    skl_context *context; /* NULL if no argument leads to one */
    const char *name;     /* for messages and the timeline */
    uint64_t start;       /* on the timeline */
    skl_status status;
    bool stopped;
} api_call;

/* Yields a failure if an argument is NULL. */
#define REQUIRED(pointer, what) ((pointer) ? SKL_OK : FAIL(SKL_ERR_ARGUMENT, "%s is NULL", what))

/* ---- Opening and ending ----------------------------------------------------------------- */

static inline api_call call_open(const skl_context *context, const char *name)
{
    return (api_call){.context = (skl_context *)context,
                      .name = name,
                      .start = context ? span_start(&context->monitor) : 0};
}

/* Ends a call that all ranks make, and gives its result, which is the same on all of them. It sends
 * nothing. A local failure is deferred, and the result is SKL_OK. A shared failure gets the call's
 * name before its message, and is returned; under errors=abort it ends the job instead. */
skl_status call_end_collective(api_call *call);

/* Ends a call that a rank makes by itself, such as skl_counter. Such a call records nothing, and
 * passes its status here. No other rank needs to know, so a failure is returned at once, with the
 * call's name, or ends the job under errors=abort. */
skl_status call_end_local(api_call *call, skl_status status);

/* With check=on, this is collective, and stops the call unless all ranks are in the same call with
 * arguments that print alike. Otherwise it does nothing. */
void call_check_same(api_call *call, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* ---- Recording the result of a step ----------------------------------------------------- */

/* The part of the next two that is not inlined. */
void call_fail(api_call *call, skl_status status, bool is_shared);

/* For a step that has the same outcome on every rank. A failure stops the call. Run such a step
 * even after a local failure, since the other ranks do:
 *
 *     if (!call->stopped)
 *         call_record_shared(call, check_types(x, y));
 */
static inline void call_record_shared(api_call *call, skl_status status)
{
    if (status == SKL_OK)
        return;
    call_fail(call, status, true);
    /* call_fail has set these. Setting them again lets the compiler see what the caller skips. */
    call->status = status;
    call->stopped = true;
}

/* For a step that may fail on this rank alone. If there is only one rank, a failure stops the call.
 * Run such a step only while nothing has failed:
 *
 *     if (call->status == SKL_OK)
 *         call_record_local(call, launch_kernel(device));
 */
static inline void call_record_local(api_call *call, skl_status status)
{
    if (status == SKL_OK)
        return;
    call_fail(call, status, false);
    call->status = status; /* as above */
}

/* For a step that may fail on this rank alone, but without which the rank cannot send and receive
 * its messages, such as allocating a plan. Run it even after a local failure:
 *
 *     if (!call->stopped)
 *         RETRY_WITH_RESERVE(call, make_plan(&plan));
 *
 * If the step fails, that is recorded as a local failure, the context's reserve of memory is freed,
 * and the step is evaluated a second time. A second failure ends the job. So afterwards either the
 * step has succeeded or the call has stopped. */
#define RETRY_WITH_RESERVE(call, step)           \
    do {                                         \
        if (call_needs_second_try(call, step))   \
            call_require_second_try(call, step); \
    } while (0)
bool call_needs_second_try(api_call *call, skl_status status);
void call_require_second_try(api_call *call, skl_status status);

/* Zeroed memory that a rank needs for its messages, for the caller to free; NULL only if the call
 * has stopped. `estimate` is roughly `bytes`, and must be alike on all ranks, since it chooses the
 * method. Up to SURE_BYTES, this is RETRY_WITH_RESERVE. The reserve may not cover more, so the
 * ranks then agree on whether all have got their memory. */
enum { SURE_BYTES = RESERVE_BYTES / 4 };
void *call_allocate(api_call *call, size_t bytes, size_t estimate);

/* ---- Agreements ------------------------------------------------------------------------- */

/* An agreement costs a collective, so the option `errors` decides which of them are made:
 *
 *                                   abort   defer   return
 *     call_agree                    yes     yes     yes
 *     call_agree_unless_abort_mode  no      yes     yes
 *     call_agree_if_return_mode     no      no      yes
 *
 * If ranks have different modes, all follow the rightmost column that any of them has. An agreement
 * stops the call if any rank has a failure, of this call or deferred. A stopped call makes none.
 * All three return false if the call has stopped. */

/* For the calls that compare statuses in every mode, such as skl_wait and skl_function_create. If
 * it returns true, no rank has failed. */
bool call_agree(api_call *call);

/* For a call that must not go on, or hand out a result, after any rank's failure. If it returns
 * true, no rank has failed: under errors=abort a failure would have ended the job. */
static inline bool call_agree_unless_abort_mode(api_call *call)
{
    return !call->stopped && (call->context->all_ranks_abort || call_agree(call));
}

/* For the end of a call that has communicated, which errors=return promises will report failures.
 * Under errors=defer it returns true even if this rank or another has a local failure. */
static inline bool call_agree_if_return_mode(api_call *call)
{
    return !call->stopped && (!call->context->some_rank_returns || call_agree(call));
}

/* An agreement at no extra cost, for a caller that makes a collective anyway. Each rank sends its
 * vote along with its data, and passes the largest of all votes to call_conclude, which returns
 * true if no vote told of a failure. Give both the same `reports`, alike on all ranks:
 *
 *     true    The two do what call_agree does.
 *     false   The call does not stop. Only ranks that have failed in this call vote. The others
 *             learn that the data is not to be used, and defer the failure. */
uint64_t call_vote(const api_call *call, bool reports);
bool call_conclude(api_call *call, uint64_t largest_vote, bool reports);

#endif
