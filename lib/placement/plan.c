/* Placement on a machine that is only described: this process plays every rank in turn. */
#include <stdlib.h>
#include <string.h>

#include "placement/binding.h"

enum { MAX_RANKS = 1024, MAX_CPUS = 1 << 16 };

typedef struct {
    options settings;
    hwloc_topology_t machine;
    device_candidate *gpus;
    int gpu_count, ranks;
    rank_state *states;
    node_table table;
    hwloc_cpuset_t near;
} planned_node;

/* Whether the text has the form 0-5,12. hwloc's own reader cannot be left to judge: it stops
 * silently at a stray character, and allocates a bitmap as large as any number that it meets. */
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

/* Gives the rank the CPUs in the list, or all of them if that is NULL. */
static skl_status bind_as_launcher(rank_state *own, const char *list)
{
    hwloc_const_cpuset_t all = hwloc_topology_get_allowed_cpuset(own->machine);
    RETURN_IF_ERROR(cpuset_create(&own->cpus));
    if (!list)
        return cpuset_status(hwloc_bitmap_copy(own->cpus, all));
    if (is_cpu_list(list) && hwloc_bitmap_list_sscanf(own->cpus, list) == 0 &&
        !hwloc_bitmap_iszero(own->cpus) && hwloc_bitmap_isincluded(own->cpus, all))
        return SKL_OK;

    char available[256];
    (void)hwloc_bitmap_list_snprintf(available, sizeof available, all);
    return FAIL(SKL_ERR_ARGUMENT, "rank %d cannot run on \"%s\": the machine's CPUs are %s",
                own->rank, list, available);
}

static skl_status decide(planned_node *node, const char *topology, const char *const *cpus)
{
    RETURN_IF_ERROR(machine_load(topology, false, &node->machine));
    RETURN_IF_ERROR(machine_list_gpus(node->machine, &node->gpus, &node->gpu_count));
    if (node->gpu_count == 0)
        return FAIL(SKL_ERR_NO_DEVICE,
                    "the topology %s shows no GPU; write it on a node that has them, without "
                    "--no-io",
                    topology);
    qsort(node->gpus, (size_t)node->gpu_count, sizeof *node->gpus, compare_pci_addresses);

    RETURN_IF_ERROR(ALLOCATE(node->states, (size_t)node->ranks));
    node->table = (node_table){.ranks = node->ranks, .width = node->gpu_count};
    RETURN_IF_ERROR(ALLOCATE(node->table.cells, (size_t)node_cell_count(&node->table)));
    for (int r = 0; r < node->ranks; r++) {
        rank_state *own = &node->states[r];
        *own = (rank_state){.rank = r,
                            .settings = &node->settings,
                            .machine = node->machine,
                            .row = node_row(&node->table, r)};
        RETURN_IF_ERROR(bind_as_launcher(own, cpus ? cpus[r] : NULL));
        RETURN_IF_ERROR(rank_list_devices(own, node->gpus, node->gpu_count));
    }
    return node_assign_devices(&node->table);
}

static skl_status describe(planned_node *node, skl_placement_entry **entries, int *count)
{
    RETURN_IF_ERROR(cpuset_create(&node->near));
    for (rank_state *own = node->states; own < node->states + node->ranks; own++) {
        RETURN_IF_ERROR(binding_choose(own, &node->table, true, node->near));
        if (!hwloc_bitmap_iszero(node->near))
            RETURN_IF_ERROR(cpuset_status(hwloc_bitmap_copy(own->cpus, node->near)));
    }

    skl_placement_entry *all;
    RETURN_IF_ERROR(ALLOCATE(all, (size_t)node->ranks * (size_t)node->gpu_count));
    *entries = all;
    *count = 0;
    for (const rank_state *own = node->states; own < node->states + node->ranks; own++) {
        rank_describe(own, all + *count);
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

    planned_node node = {.ranks = ranks};
    skl_status status = options_parse(options, &node.settings);
    if (status == SKL_OK)
        status = decide(&node, topology, cpus);
    if (status == SKL_OK)
        status = describe(&node, entries, count);
    if (status != SKL_OK)
        message_prefix("skl_plan: ");

    hwloc_bitmap_free(node.near);
    for (int r = 0; node.states && r < ranks; r++)
        hwloc_bitmap_free(node.states[r].cpus);
    free(node.table.cells);
    free(node.states);
    free(node.gpus);
    machine_unload(node.machine);
    options_free(&node.settings);
    return status;
}
