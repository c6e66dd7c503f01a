/* Asks a device's compiler: whether a text compiles, and what it makes of a few expressions. */
#ifndef FUNCTION_PROBE_H
#define FUNCTION_PROBE_H

#include "context/context.h"

/* A probe's source ends with statements between these two, which write to skl_facts. */
#define PROBE_OPENING "\n#line 1 \"probe\"\n__kernel void skl_probe(__global ulong *skl_facts) {\n"
#define PROBE_CLOSING "\n}\n"

/* Builds the source, and runs it if any bytes of facts are wanted. Its run is the library's own
 * business, and does not show in the counters of launches and transfers. */
skl_status probe(skl_context *context, device *on, const text *source, const char *label,
                 void *facts, size_t bytes);

#endif
