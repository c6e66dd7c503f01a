/* The file of trace=FILE: all ranks' timelines, in Chrome's trace format. Both are collective. */
#ifndef CONTEXT_TRACE_FILE_H
#define CONTEXT_TRACE_FILE_H

#include "context/context.h"

/* Finds out now if the file cannot be written, and starts the ranks' clocks together. */
skl_status trace_file_start(skl_context *context);

/* Takes the agreed status of the run. A failed run's timeline is written too. */
skl_status trace_file_write(skl_context *context, skl_status status);

#endif
