/* The report on standard output. Options are listed only if there is a context. */
#ifndef INFO_PRINT_H
#define INFO_PRINT_H

#include "info/report.h"

bool print_table(const job_report *job, const skl_context *context);
bool print_json(const job_report *job, const skl_context *context);

#endif
