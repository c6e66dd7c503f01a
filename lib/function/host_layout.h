/* The host's compiler lays a registered struct out from the same text as the device's, but with the
 * program's own idea of float2 and its like, which the library cannot see. */
#ifndef FUNCTION_HOST_LAYOUT_H
#define FUNCTION_HOST_LAYOUT_H

#include "base/monitor.h"
#include "function/element_type.h"

/* Warns if some such idea gives the type its right size, but a field another place. The type's
 * `earlier` leads to the registered ones. */
skl_status host_layout_check(const monitor *watched, const element_type *type);

#endif
