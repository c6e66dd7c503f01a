/* The reference: a source that is built alone by plain OpenCL calls, and called from a plain
 * kernel. */
#ifndef FUNCTIONS_PLAIN_H
#define FUNCTIONS_PLAIN_H

#include <stdbool.h>
#include <stdint.h>

bool plain_compiles(const char *source);

/* name(x[i]) for each i, on the first device of test_context() and with its build_options. */
uint32_t *plain_map(const char *source, const char *name, const uint32_t *x, uint64_t length);

#endif
