#include "scaling.h"

#include <skelter_plan.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "common/job.h"

static bool name_devices(const skl_context *whole, int count, subjob *begun)
{
    const skl_placement_entry *entries = NULL;
    int entry_count = 0;
    if (!skelter_ok(skl_placement(whole, &entries, &entry_count)))
        return false;
    strcpy(begun->options, "errors=defer log=quiet devices=");
    for (int e = 0, named = 0; e < entry_count && named < count; e++)
        if (entries[e].driven) {
            size_t length = strlen(begun->options);
            (void)snprintf(begun->options + length, sizeof begun->options - length, "%s%d",
                           named++ > 0 ? "," : "", entries[e].index);
        }
    return true;
}

bool subjob_begin(const skl_context *whole, int devices, subjob *begun)
{
    int own = skl_local_device_count(whole), so_far = 0;
    begun->ranks = MPI_COMM_NULL;
    if (!mpi_ok(MPI_Scan(&own, &so_far, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD)))
        return false;
    int left = devices - (so_far - own);
    if (!all_ok(name_devices(whole, left, begun)) ||
        !mpi_ok(MPI_Comm_split(MPI_COMM_WORLD, left > 0 ? 0 : MPI_UNDEFINED, 0, &begun->ranks)))
        return false;
    job_narrow(begun->ranks);
    return true;
}

bool subjob_end(subjob *ended)
{
    const struct timespec nap = {.tv_nsec = 10000000};
    job_narrow(MPI_COMM_NULL);
    MPI_Request all_here;
    bool ok = (ended->ranks == MPI_COMM_NULL || mpi_ok(MPI_Comm_free(&ended->ranks))) &&
              mpi_ok(MPI_Ibarrier(MPI_COMM_WORLD, &all_here));
    for (int done = 0; ok && !done;) {
        ok = mpi_ok(MPI_Test(&all_here, &done, MPI_STATUS_IGNORE));
        (void)nanosleep(&nap, NULL); /* a signal only makes the nap shorter */
    }
    return ok;
}

bool list_transports(const skl_context *context, char names[TRANSPORTS_CAPACITY])
{
    static const char *const known[] = {"peer", "host", "mpi"};
    enum { KINDS = sizeof known / sizeof *known };
    int used[KINDS] = {0};
    for (int d = 0; d < skl_local_device_count(context); d++)
        for (int other = 0; other < skl_device_count(context); other++) {
            const char *name = "";
            if (!bench_ok(skl_transport(context, d, other, &name, NULL)))
                return false;
            for (int kind = 0; kind < KINDS; kind++)
                used[kind] |= strcmp(name, known[kind]) == 0;
        }
    if (!BENCH_MPI_OK(MPI_Allreduce(MPI_IN_PLACE, used, KINDS, MPI_INT, MPI_MAX, job_ranks())))
        return false;
    (void)snprintf(names, TRANSPORTS_CAPACITY, "none");
    for (int kind = 0, length = 0; kind < KINDS; kind++)
        if (used[kind])
            length += snprintf(names + length, (size_t)(TRANSPORTS_CAPACITY - length), "%s%s",
                               length > 0 ? "+" : "", known[kind]);
    return true;
}
