/* A stencil's function is checked when it is created, but the element type of a plain skl_window
 * is not known until skl_stencil. This edits the source into one that compiles whatever that
 * type is, unless the source has an error that no type would cure. The result is only compiled,
 * never run. */
#ifndef FUNCTION_WINDOW_CHECK_H
#define FUNCTION_WINDOW_CHECK_H

#include "function/element_type.h"
#include "function/scope.h"

/* Adds to the edits that scope_isolate has made. */
skl_status window_check_edit(scope *of, const element_type *registered);

#endif
