#include "info/links.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/job.h"

/* Adds the runs of one of this rank's devices, or only counts them if own->runs is NULL. */
static bool add_runs(const skl_context *context, int local, int number, link_list *own)
{
    const char *last_name = "", *last_reason = "";
    for (int other = number + 1; other < skl_device_count(context); other++) {
        const char *name = "", *reason = "";
        if (!skelter_ok(skl_transport(context, local, other, &name, &reason)))
            return false;
        bool starts_run = strcmp(name, last_name) != 0 || strcmp(reason, last_reason) != 0;
        own->count += starts_run;
        last_name = name;
        last_reason = reason;
        if (!own->runs)
            continue;
        link_run *run = &own->runs[own->count - 1];
        if (starts_run) {
            *run = (link_run){.device = number, .first_other = other};
            (void)snprintf(run->transport, sizeof run->transport, "%s", name);
            (void)snprintf(run->reason, sizeof run->reason, "%s", reason);
        }
        run->last_other = other;
    }
    return true;
}

static bool add_all_runs(const skl_context *context, int first_device, link_list *own)
{
    bool ok = true;
    own->count = 0;
    for (int d = 0; ok && d < skl_local_device_count(context); d++)
        ok = add_runs(context, d, first_device + d, own);
    return ok;
}

bool links_gather(const skl_context *context, link_list *links)
{
    /* The runs are walked twice: to count them, and then to store them. */
    int devices = skl_local_device_count(context);
    int end = 0; /* one past the number of this rank's last device */
    link_list own = {0};
    bool ok = mpi_ok(MPI_Scan(&devices, &end, 1, MPI_INT, MPI_SUM, job_ranks())) &&
              add_all_runs(context, end - devices, &own);
    own.runs = allocate((uint64_t)own.count, sizeof *own.runs, "the list of transports");
    ok = all_ok(ok && own.runs && add_all_runs(context, end - devices, &own));
    if (ok)
        links->runs = job_gather(own.runs, own.count, sizeof *own.runs, &links->count);
    free(own.runs);
    return ok && links->runs;
}
