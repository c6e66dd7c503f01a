/* Whether a line of a header may be a damaged form of a key's line. */
#ifndef OSEM_RESEMBLANCE_H
#define OSEM_RESEMBLANCE_H

#include <stdbool.h>

/* That is so if the key is misspelt, has something before or after it, lacks its colon, or has run
 * into the line before. A key that is written rightly and has no value is not damaged. */
bool line_resembles_key(const char *line, const char *key);

#endif
