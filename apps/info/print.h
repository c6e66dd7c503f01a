/* The report on standard output. Options are listed only if there is a context. */
#ifndef INFO_PRINT_H
#define INFO_PRINT_H

#include "info/census.h"

bool print_table(const census *job, const skl_context *context);
bool print_json(const census *job, const skl_context *context);

#endif
