/* The way into and out of every public call: the error mode, the timeline, and check=on. */
#ifndef CONTEXT_ENTRY_H
#define CONTEXT_ENTRY_H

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
} entry;

#define REQUIRED(pointer, what) ((pointer) ? SKL_OK : FAIL(SKL_ERR_ARGUMENT, "%s is NULL", what))

static inline entry entry_open(const skl_context *context, const char *name)
{
    return (entry){.context = (skl_context *)context,
                   .name = name,
                   .start = context ? span_start(&context->monitor) : 0};
}

void entry_fail(entry *call, skl_status status, bool known_to_all);

static inline void entry_note(entry *call, skl_status status, bool known_to_all)
{
    if (status == SKL_OK)
        return;
    entry_fail(call, status, known_to_all);
    /* Said again here, where a reader of the caller's code, or an analyser, can see it. */
    call->status = status;
    call->stopped |= known_to_all;
}

/* A step that has the same outcome on every rank. */
#define SHARED(call, step) ((call)->stopped ? (void)0 : entry_note(call, step, true))

/* A step that may fail on this rank alone. */
#define LOCAL(call, step) ((call)->status != SKL_OK ? (void)0 : entry_note(call, step, false))

/* A step without which this rank could not keep in step with the others, such as taking the memory
 * for a handle or a plan. It runs even if the rank has failed. If it fails, that is noted, the
 * context's reserve of memory is given up, and the step runs again. So afterwards either it has
 * succeeded or the call has stopped. Only a second failure ends the job. */
#define ESSENTIAL(call, step)                                       \
    do {                                                            \
        if (!(call)->stopped && entry_needs_second_try(call, step)) \
            entry_require_second_try(call, step);                   \
    } while (0)
bool entry_needs_second_try(entry *call, skl_status status);
void entry_require_second_try(entry *call, skl_status status);

/* Zeroed memory that a collective needs, for the caller to free; NULL only if the call has stopped.
 * `about` is roughly its size, and alike on all ranks. Up to SURE_BYTES that is an essential step.
 * More may be out of the reserve's reach, so the ranks then agree. */
enum { SURE_BYTES = RESERVE_BYTES / 4 };
void *entry_allocate(entry *call, size_t bytes, size_t about);

/* Collective in every error mode, unless the call has stopped. True if no rank has failed, in this
 * call or in a deferred way. */
bool entry_agree(entry *call);

/* The same, unless every rank has errors=abort, where a failure has ended the job already. */
static inline bool entry_report(entry *call)
{
    return !call->stopped && (call->context->all_abort || entry_agree(call));
}

/* The same under errors=return alone, for the calls that it promises will report on all ranks. In
 * the other modes it does nothing, and is true unless the call has stopped. */
static inline bool entry_confirm(entry *call)
{
    return !call->stopped && (!call->context->confirms || entry_agree(call));
}

/* An agreement that rides on another collective: each rank adds its vote, and all conclude from the
 * largest. Unless it `reports`, only this call's failures count, and they stay deferred. True if
 * there is none. */
uint64_t entry_vote(const entry *call, bool reports);
bool entry_conclude(entry *call, uint64_t largest_vote, bool reports);

/* With check=on, and then collective: fails unless all ranks are in the same call, with arguments
 * that print alike. */
void entry_check(entry *call, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The call's result. A failure that has not stopped it is deferred. Any other gets the call's name,
 * and ends the job unless errors=return. */
skl_status entry_end(entry *call);

/* The same for a local call, whose failure is nobody else's business. */
skl_status entry_close(entry *call, skl_status status);

#endif
