/* A probe is a tiny kernel by which the library asks a device's compiler something: whether a
 * text compiles, or what the values of a few expressions are. */
#ifndef FUNCTION_PROBE_H
#define FUNCTION_PROBE_H

#include "context/context.h"

/* A probe's source ends with statements between these two, which write to skl_results. */
#define PROBE_OPENING \
    "\n#line 1 \"probe\"\n__kernel void skl_probe(__global ulong *skl_results) {\n"
#define PROBE_CLOSING "\n}\n"

/* Builds the source. Unless `bytes` is 0, it also runs it once and reads that much of
 * skl_results, which starts as zeros. The program did not ask for that launch and transfer, so
 * the counters leave them out. */
skl_status probe(skl_context *context, device *on, const text *source, const char *label,
                 void *results, size_t bytes);

#endif
