/* Warns of a registered struct whose fields may lie elsewhere on the host than on the device.
 *
 * Both compilers lay the struct out from the same text, and skl_define_type checks that the
 * sizes agree. But the host uses the program's own definitions of float2 and its like, which may
 * be less aligned than OpenCL C's. A field can then move while the size stays the same. */
#ifndef FUNCTION_HOST_LAYOUT_H
#define FUNCTION_HOST_LAYOUT_H

#include "base/monitor.h"
#include "function/element_type.h"

/* The type need not be registered yet, but its `earlier` must lead to those that are. */
skl_status host_layout_check(const monitor *watched, const element_type *type);

#endif
