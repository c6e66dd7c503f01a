/* What skelter-info prints: the placement of a whole job, real or planned. Only the first rank
 * holds it. */
#ifndef INFO_REPORT_H
#define INFO_REPORT_H

#include <skelter_plan.h>
#include <stdbool.h>

#include "info/links.h"

enum { NOTE_CAPACITY = 1024 };

typedef struct {
    char node[MPI_MAX_PROCESSOR_NAME];
    char driver_note[NOTE_CAPACITY]; /* why the rank may be missing a device, or empty */
} rank_report;

typedef struct {
    rank_report *ranks;
    int rank_count;
    skl_placement_entry *entries; /* by node, then by rank, then by index */
    int entry_count;
    link_list links; /* empty for a plan */
} job_report;

/* Collective. Without a context there are ranks, but no entries. */
bool report_gather(const skl_context *context, job_report *job);

/* cpus is NULL, or lists such as "0-5:6-11" that are dealt to the ranks in turn. */
bool report_plan(const char *topology, int ranks, const char *cpus, job_report *job);

void report_free(job_report *job);

/* The value that an option has in a program that does not set it. */
bool report_option(const skl_context *context, const char *name, const char **value);

static inline const char *report_node(const job_report *job, const skl_placement_entry *entry)
{
    return job->ranks[entry->rank].node;
}

#endif
