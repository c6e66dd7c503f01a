/* Placement on a machine that is only described: this process plays every rank in turn. */
#include <stdlib.h>
#include <string.h>

#include "placement/seat.h"

enum { MAX_RANKS = 1024, MAX_CPUS = 1 << 16 };

typedef struct {
    options settings;
    hwloc_topology_t machine;
    device_candidate *gpus;
    int gpu_count, ranks;
    seat *seats;
    sighting *rows;
    hwloc_cpuset_t near;
} plan;

/* hwloc's own reader stops silently at a stray character, and takes memory for any number. */
static bool is_cpu_list(const char *list)
{
    for (bool in_range = false;; list++) {
        char *end;
        if (*list < '0' || *list > '9' || strtoul(list, &end, 10) >= MAX_CPUS)
            return false;
        if (*list == '0' && end > list + 1)
            return false;
        list = end;
        if (*list != ',' && (*list != '-' || in_range))
            return *list == '\0';
        in_range = *list == '-';
    }
}

static skl_status launch_rank(seat *own, const char *list)
{
    hwloc_const_cpuset_t all = hwloc_topology_get_allowed_cpuset(own->machine);
    RETURN_IF_ERROR(set_create(&own->cpus));
    if (!list)
        return set_status(hwloc_bitmap_copy(own->cpus, all));
    if (is_cpu_list(list) && hwloc_bitmap_list_sscanf(own->cpus, list) == 0 &&
        !hwloc_bitmap_iszero(own->cpus) && hwloc_bitmap_isincluded(own->cpus, all))
        return SKL_OK;

    char available[256];
    (void)hwloc_bitmap_list_snprintf(available, sizeof available, all);
    return FAIL(SKL_ERR_ARGUMENT, "rank %d cannot run on \"%s\": the machine's CPUs are %s",
                own->rank, list, available);
}

static skl_status decide(plan *job, const char *topology, const char *const *cpus)
{
    RETURN_IF_ERROR(machine_load(topology, false, &job->machine));
    RETURN_IF_ERROR(machine_list_gpus(job->machine, &job->gpus, &job->gpu_count));
    if (job->gpu_count == 0)
        return FAIL(SKL_ERR_NO_DEVICE,
                    "the topology %s shows no GPU; write it on a node that has them, without "
                    "--no-io",
                    topology);
    qsort(job->gpus, (size_t)job->gpu_count, sizeof *job->gpus, in_pci_order);

    RETURN_IF_ERROR(ALLOCATE(job->seats, (size_t)job->ranks));
    RETURN_IF_ERROR(ALLOCATE(job->rows, (size_t)job->ranks * (size_t)job->gpu_count));
    for (int r = 0; r < job->ranks; r++) {
        seat *own = &job->seats[r];
        *own = (seat){.rank = r,
                      .settings = &job->settings,
                      .machine = job->machine,
                      .row = job->rows + (ptrdiff_t)r * job->gpu_count};
        RETURN_IF_ERROR(launch_rank(own, cpus ? cpus[r] : NULL));
        RETURN_IF_ERROR(seat_survey(own, job->gpus, job->gpu_count));
    }
    return roster_decide(job->rows, job->ranks, job->gpu_count);
}

static skl_status describe(plan *job, skl_placement_entry **entries, int *count)
{
    RETURN_IF_ERROR(set_create(&job->near));
    for (seat *own = job->seats; own < job->seats + job->ranks; own++) {
        RETURN_IF_ERROR(
            seat_find_binding(own, job->rows, job->ranks, job->gpu_count, true, job->near));
        if (!hwloc_bitmap_iszero(job->near))
            RETURN_IF_ERROR(set_status(hwloc_bitmap_copy(own->cpus, job->near)));
    }

    skl_placement_entry *all;
    RETURN_IF_ERROR(ALLOCATE(all, (size_t)job->ranks * (size_t)job->gpu_count));
    *entries = all;
    *count = 0;
    for (const seat *own = job->seats; own < job->seats + job->ranks; own++) {
        seat_describe(own, all + *count);
        *count += own->count;
    }
    return SKL_OK;
}

skl_status skl_plan(const char *topology, int ranks, const char *const *cpus, const char *options,
                    skl_placement_entry **entries, int *count)
{
    if (!topology || !*topology || !entries || !count)
        return FAIL(SKL_ERR_ARGUMENT, "skl_plan: it needs a topology file, entries and count");
    if (ranks < 1 || ranks > MAX_RANKS)
        return FAIL(SKL_ERR_ARGUMENT, "skl_plan: a plan is for 1 to %d ranks on a node, not %d",
                    MAX_RANKS, ranks);

    plan job = {.ranks = ranks};
    skl_status status = options_parse(options, &job.settings);
    if (status == SKL_OK)
        status = decide(&job, topology, cpus);
    if (status == SKL_OK)
        status = describe(&job, entries, count);
    if (status != SKL_OK)
        message_prefix("skl_plan: ");

    hwloc_bitmap_free(job.near);
    for (int r = 0; job.seats && r < ranks; r++)
        hwloc_bitmap_free(job.seats[r].cpus);
    free(job.rows);
    free(job.seats);
    free(job.gpus);
    machine_unload(job.machine);
    options_free(&job.settings);
    return status;
}
