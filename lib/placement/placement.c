#include "placement/placement.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "comm/collective.h"
#include "placement/binding.h"
#include "placement/warnings.h"

typedef struct {
    int candidate;
    const char *pci_address;
    char numa_node[12];
} driven_device;

struct placement {
    skl_placement_entry *entries;
    int entry_count;
    driven_device *devices;
    int device_count;
    char missing_gpu[CAUSE_CAPACITY], warnings[WARNINGS_CAPACITY];
};

static skl_status list_own_devices(rank_state *own, const device_candidate *candidates, int count)
{
    const char *path = options_get(own->settings, OPTION_TOPOLOGY);
    bool needs_topology = *path;
    for (int c = 0; c < count; c++)
        needs_topology |= candidates[c].has_pci;
    if (needs_topology)
        RETURN_IF_ERROR(machine_load(path, true, &own->machine));
    RETURN_IF_ERROR(cpuset_create(&own->cpus));
    RETURN_IF_ERROR(machine_read_binding(own->cpus));
    RETURN_IF_ERROR(ALLOCATE(own->row, (size_t)count));
    return rank_list_devices(own, candidates, count);
}

/* A rank on a CPU device would hold back its neighbours on GPUs, and so the whole job. */
static skl_status refuse_lone_cpu(const rank_state *own, const node_table *table)
{
    if (!options_is(own->settings, OPTION_DEVICE_TYPE, "auto") ||
        own->row[0].device.kind == DEVICE_GPU)
        return SKL_OK;
    for (int cell = 0; cell < node_cell_count(table); cell++)
        if (table->cells[cell].present && table->cells[cell].device.kind == DEVICE_GPU)
            return FAIL(SKL_ERR_NO_DEVICE,
                        "this rank sees no GPU, though others on its node do; start fewer ranks, "
                        "show it a GPU, or set device_type=all");
    return SKL_OK;
}

static skl_status bind_near_devices(rank_state *own, const node_table *table, bool started_mpi)
{
    hwloc_cpuset_t near;
    RETURN_IF_ERROR(cpuset_create(&near));
    skl_status status = binding_choose(own, table, started_mpi, near);
    if (status == SKL_OK && !hwloc_bitmap_iszero(near)) {
        if (hwloc_set_cpubind(own->machine, near, HWLOC_CPUBIND_PROCESS) == 0)
            status = machine_read_binding(own->cpus);
        else if (options_is(own->settings, OPTION_BIND, "on"))
            status = FAIL(SKL_ERR_DEVICE, "option bind=on, but the rank cannot be bound: %s",
                          strerror(errno));
    }
    hwloc_bitmap_free(near);
    return status;
}

/* Collective over the node. Its result is this rank's alone. */
static skl_status assign_and_bind(comm *node, rank_state *own, node_table *table, bool started_mpi)
{
    assert(own->count <= table->width);
    visible_device *row = node_row(table, node->rank);
    memcpy(row, own->row, (size_t)own->count * sizeof *row);
    comm_all_gather(node, table->cells, (size_t)table->width * sizeof *row);
    RETURN_IF_ERROR(refuse_lone_cpu(own, table));
    RETURN_IF_ERROR(node_assign_devices(table));
    memcpy(own->row, row, (size_t)own->count * sizeof *row);
    return bind_near_devices(own, table, started_mpi);
}

/* Collective, with the same status on all ranks of the group. */
static skl_status decide_for_node(comm *group, rank_state *own, int width, bool started_mpi)
{
    comm node;
    comm_open_node(group, &node);
    node_table table = {.ranks = node.size, .width = width};
    skl_status status = comm_agree(group, ALLOCATE(table.cells, (size_t)node_cell_count(&table)));
    if (status == SKL_OK)
        status = comm_agree(group, assign_and_bind(&node, own, &table, started_mpi));
    free(table.cells);
    comm_close(&node);
    return status;
}

static skl_status record(const rank_state *own, placement *placed)
{
    RETURN_IF_ERROR(ALLOCATE(placed->entries, (size_t)own->count));
    RETURN_IF_ERROR(ALLOCATE(placed->devices, (size_t)own->count));
    placed->entry_count = own->count;
    rank_describe(own, placed->entries);
    warnings_find_missing_gpu(own, placed->missing_gpu);
    for (int s = 0; s < own->count; s++) {
        const skl_placement_entry *entry = &placed->entries[s];
        if (!entry->driven)
            continue;
        driven_device *device = &placed->devices[placed->device_count++];
        device->candidate = own->row[s].candidate;
        device->pci_address = entry->pci_address;
        if (entry->numa_node >= 0)
            (void)snprintf(device->numa_node, sizeof device->numa_node, "%d", entry->numa_node);
    }
    return SKL_OK;
}

skl_status placement_create(comm *group, const options *settings,
                            const device_candidate *candidates, int count, bool started_mpi,
                            placement **placed)
{
    rank_state own = {.rank = group->rank, .settings = settings};
    placement *made = NULL;
    skl_status status = list_own_devices(&own, candidates, count);
    uint64_t width = (uint64_t)own.count; /* becomes that of the longest row */
    status = comm_agree_max(group, status, &width, 1);
    if (status == SKL_OK)
        status = decide_for_node(group, &own, (int)width, started_mpi);
    if (status == SKL_OK) {
        status = ALLOCATE(made, 1);
        if (status == SKL_OK)
            status = record(&own, made);
        status = comm_agree(group, status);
    }
    if (status == SKL_OK)
        status = warnings_gather(group, &own, made->missing_gpu, made->warnings);

    free(own.row);
    hwloc_bitmap_free(own.cpus);
    machine_unload(own.machine);
    if (status == SKL_OK)
        *placed = made;
    else
        placement_destroy(made);
    return status;
}

void placement_destroy(placement *placed)
{
    if (!placed)
        return;
    free(placed->entries);
    free(placed->devices);
    free(placed);
}

int placement_device_count(const placement *placed)
{
    return placed->device_count;
}

int placement_candidate(const placement *placed, int device)
{
    return placed->devices[device].candidate;
}

const char *placement_property(const placement *placed, int device, const char *name)
{
    if (strcmp(name, "warnings") == 0)
        return placed->warnings;
    if (strcmp(name, "missing_gpu") == 0)
        return placed->missing_gpu;
    if (strcmp(name, "pci_address") == 0)
        return placed->devices[device].pci_address;
    return strcmp(name, "numa_node") == 0 ? placed->devices[device].numa_node : NULL;
}

const skl_placement_entry *placement_entries(const placement *placed, int *count)
{
    *count = placed->entry_count;
    return placed->entries;
}
