/* The way into and out of every public call: the error mode, the timeline, and check=on. */
#ifndef CONTEXT_ENTRY_H
#define CONTEXT_ENTRY_H

#include "context/context.h"

/* A call in progress. A failure that all ranks know of stops it. After one that this rank may have
 * alone, it goes on through the same collectives and bookkeeping as the others, but does no work.
 */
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

static inline void entry_note(entry *call, skl_status status, bool known_to_all)
{
    if (status != SKL_OK) {
        call->status = status;
        call->stopped = known_to_all || !call->context || call->context->comm.size == 1;
        if (call->stopped && !known_to_all)
            message_prefix("rank 0: ");
    }
}

/* A step that has the same outcome on every rank. */
#define SHARED(call, step) ((call)->stopped ? (void)0 : entry_note(call, step, true))

/* A step that may fail on this rank alone. */
#define LOCAL(call, step) ((call)->status != SKL_OK ? (void)0 : entry_note(call, step, false))

/* Collective, unless the call has stopped. True if no rank has failed. See comm_agree_most. */
bool entry_agree_most(entry *call, uint64_t *values, int count);

static inline bool entry_agree(entry *call)
{
    return entry_agree_most(call, NULL, 0);
}

/* With check=on, and then collective: fails unless all ranks are in the same call, with arguments
 * that print alike. */
void entry_check(entry *call, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The call's result. A failure that has not stopped it is deferred. Any other gets the call's name,
 * and ends the job unless errors=return. */
skl_status entry_end(entry *call);

/* The same for a local call, whose failure is nobody else's business. */
skl_status entry_close(entry *call, skl_status status);

#endif
