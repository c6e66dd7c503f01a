/* Rewrites a compiler's log so that it names the user's own identifiers, files and lines. */
#ifndef FUNCTION_BUILD_LOG_H
#define FUNCTION_BUILD_LOG_H

#include "base/text.h"

/* The suffix that scope.c adds to a source's names: this mark, and this many hexadecimal digits. */
#define SCOPE_MARK "_skl"
enum { SCOPE_DIGITS = 10 };

/* Copies the log without those suffixes. NVIDIA's compiler ignores #line and reports a location
 * as <kernel>:LINE. Such a location is turned into a file and line by following the #line
 * directives of `source`, the text that was compiled. */
void build_log_translate(const char *log, const char *source, text *to);

#endif
