/* A CPU device keeps private variables on the stack of a driver's thread, and crashes if they do
 * not fit. No driver tells how much a kernel needs, so these work from an estimate. */
#ifndef FUNCTION_STACK_H
#define FUNCTION_STACK_H

#include "device/device.h"

/* Fails if a group of work-items with this much private data each would overflow the stack. */
skl_status stack_check(const device *on, uint64_t private_bytes, uint64_t group);

/* Halves a work-group size until it leaves the stack ample room, or is 1. */
size_t stack_fit_group(const device *on, uint64_t private_bytes, size_t group);

#endif
