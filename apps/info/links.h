/* The transport between each pair of a job's devices, as the first rank holds it. */
#ifndef INFO_LINKS_H
#define INFO_LINKS_H

#include <skelter.h>
#include <stdbool.h>

/* The transport between one device and each of a run of consecutive devices with higher numbers.
 * Devices are numbered over all ranks. */
typedef struct {
    int device, first_other, last_other;
    char transport[8], reason[400];
} link_run;

typedef struct {
    link_run *runs; /* by device, then by the other; the caller frees them */
    int count;
} link_list;

/* Collective. */
bool links_gather(const skl_context *context, link_list *links);

#endif
