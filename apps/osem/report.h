/* --report: a run's events, devices and times as JSON. doc/osem.md describes the keys. */
#ifndef OSEM_REPORT_H
#define OSEM_REPORT_H

#include "run.h"

/* Collective. The first rank gets the elements of the list of devices, which it frees. */
bool report_gather_devices(const skl_context *context, char **devices);

bool report_write(output *file, const run *finished, const char *devices);

#endif
