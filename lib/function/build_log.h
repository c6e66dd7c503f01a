/* Makes a compiler's log speak of what the user wrote. */
#ifndef FUNCTION_BUILD_LOG_H
#define FUNCTION_BUILD_LOG_H

#include "base/text.h"

/* A scope's suffix is this mark and then this many hexadecimal digits. */
#define SCOPE_MARK "_skl"
enum { SCOPE_DIGITS = 10 };

/* Drops scopes' suffixes from names. NVIDIA's compiler ignores #line, and gives places as
 * <kernel>:LINE; those are looked up in the source. */
void build_log_translate(const char *log, const char *source, text *to);

#endif
