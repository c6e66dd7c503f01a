/* The placement of a whole job, real or planned, as the first rank holds it. */
#ifndef INFO_CENSUS_H
#define INFO_CENSUS_H

#include <skelter_plan.h>
#include <stdbool.h>

#include "info/links.h"

enum { NOTE_CAPACITY = 1024 };

typedef struct {
    char node[MPI_MAX_PROCESSOR_NAME];
    char driver_note[NOTE_CAPACITY]; /* why the rank may be missing a device, or empty */
} census_rank;

typedef struct {
    census_rank *ranks;
    int rank_count;
    skl_placement_entry *entries; /* by node, then by rank, then by index */
    int entry_count;
    link_list links; /* empty for a plan */
} census;

/* Collective. Without a context there are ranks, but no entries. */
bool census_gather(const skl_context *context, census *job);

/* cpus is NULL, or lists such as "0-5:6-11" that are dealt to the ranks in turn. */
bool census_plan(const char *topology, int ranks, const char *cpus, census *job);

void census_free(census *job);

/* The value that an option has in a program that does not set it. */
bool census_option(const skl_context *context, const char *name, const char **value);

static inline const char *census_node(const census *job, const skl_placement_entry *entry)
{
    return job->ranks[entry->rank].node;
}

#endif
