#include "info/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/job.h"

static int in_table_order(const void *first, const void *second, void *job)
{
    const skl_placement_entry *a = first, *b = second;
    int by_node = strverscmp(report_node(job, a), report_node(job, b));
    if (by_node != 0)
        return by_node;
    return a->rank != b->rank ? a->rank - b->rank : a->index - b->index;
}

/* If the job could not start, each rank tries alone, so that each node tells its own cause. */
static bool find_driver_note(const skl_context *context, char note[NOTE_CAPACITY])
{
    static const char call[] = "skl_init: ";
    skl_context *alone = NULL;
    const char *cause = "";
    if (!context && skl_init(MPI_COMM_SELF, "errors=return log=quiet trace=''", &alone) != SKL_OK) {
        cause = skl_error_message();
        if (strncmp(cause, call, strlen(call)) == 0)
            cause += strlen(call);
    } else if (!skelter_ok(
                   skl_device_property(context ? context : alone, 0, "missing_gpu", &cause))) {
        cause = failure_message();
    }
    (void)snprintf(note, NOTE_CAPACITY, "%s", cause);
    return !alone || skelter_ok(skl_finalize(alone));
}

static bool gather_ranks(const skl_context *context, job_report *job)
{
    rank_report own = {0};
    int length;
    bool ok = find_driver_note(context, own.driver_note) &&
              mpi_ok(MPI_Get_processor_name(own.node, &length));
    if (ok && job_rank() == 0) {
        job->ranks = allocate((uint64_t)job_size(), sizeof own, "the list of ranks");
        job->rank_count = job_size();
        ok = job->ranks != NULL;
    }
    return all_ok(ok) && mpi_ok(MPI_Gather(&own, sizeof own, MPI_BYTE, job->ranks, sizeof own,
                                           MPI_BYTE, 0, MPI_COMM_WORLD));
}

bool report_gather(const skl_context *context, job_report *job)
{
    const skl_placement_entry *own = NULL;
    int count = 0;
    if (!all_ok(!context || skelter_ok(skl_placement(context, &own, &count))) ||
        !gather_ranks(context, job))
        return false;
    job->entries = job_gather(own, count, sizeof *own, &job->entry_count);
    if (!job->entries)
        return false;
    qsort_r(job->entries, (size_t)job->entry_count, sizeof *own, in_table_order, job);
    return !context || links_gather(context, &job->links);
}

/* Splits the text at its colons. If there are fewer lists than ranks, they are used again. */
static void deal_lists(char *text, const char **lists, int ranks)
{
    int given = 0;
    while (text && given < ranks)
        lists[given++] = strsep(&text, ":");
    for (int rank = given; rank < ranks; rank++)
        lists[rank] = lists[rank - given];
}

bool report_plan(const char *topology, int ranks, const char *cpus, job_report *job)
{
    job->ranks = allocate((uint64_t)ranks, sizeof *job->ranks, "the list of ranks");
    const char **lists = allocate((uint64_t)ranks, sizeof *lists, "the lists of CPUs");
    char *text = allocate(cpus ? strlen(cpus) + 1 : 1, 1, "the lists of CPUs");
    bool ok = job->ranks && lists && text;
    if (ok) {
        job->rank_count = ranks;
        for (rank_report *rank = job->ranks; rank < job->ranks + ranks; rank++)
            (void)snprintf(rank->node, sizeof rank->node, "%s", basename(topology));
        if (cpus)
            deal_lists(strcpy(text, cpus), lists, ranks);
        ok = skelter_ok(
            skl_plan(topology, ranks, cpus ? lists : NULL, NULL, &job->entries, &job->entry_count));
    }
    free(text);
    free(lists);
    return ok;
}

void report_free(job_report *job)
{
    free(job->ranks);
    free(job->entries);
    free(job->links.runs);
}

bool report_option(const skl_context *context, const char *name, const char **value)
{
    if (strcmp(name, "errors") != 0)
        return skelter_ok(skl_option(context, name, value));

    /* This program sets errors=return for itself, so its context cannot tell. */
    const char *given = getenv("SKL_ERRORS");
    *value = given && *given ? given : skl_option_default(name);
    return true;
}
