#include "placement/placement.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "placement/seat.h"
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

static skl_status take_seat(seat *own, const device_candidate *candidates, int count)
{
    const char *path = options_get(own->settings, OPTION_TOPOLOGY);
    bool needs_topology = *path;
    for (int c = 0; c < count; c++)
        needs_topology |= candidates[c].has_pci;
    if (needs_topology)
        RETURN_IF_ERROR(machine_load(path, true, &own->machine));
    RETURN_IF_ERROR(set_create(&own->cpus));
    RETURN_IF_ERROR(machine_read_binding(own->cpus));
    RETURN_IF_ERROR(ALLOCATE(own->row, (size_t)count));
    return seat_survey(own, candidates, count);
}

/* A rank on a CPU device would hold back its neighbours on GPUs, and so the whole job. */
static skl_status refuse_lone_cpu(const seat *own, const sighting *rows, size_t count)
{
    if (!options_is(own->settings, OPTION_DEVICE_TYPE, "auto") ||
        own->row[0].device.kind == DEVICE_GPU)
        return SKL_OK;
    for (size_t s = 0; s < count; s++)
        if (rows[s].present && rows[s].device.kind == DEVICE_GPU)
            return FAIL(SKL_ERR_NO_DEVICE,
                        "this rank sees no GPU, though others on its node do; start fewer ranks, "
                        "show it a GPU, or set device_type=all");
    return SKL_OK;
}

static skl_status bind_near_devices(seat *own, const sighting *rows, int ranks, int width,
                                    bool started_mpi)
{
    hwloc_cpuset_t near;
    RETURN_IF_ERROR(set_create(&near));
    skl_status status = seat_find_binding(own, rows, ranks, width, started_mpi, near);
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

/* Collective. Every rank of a node decides alike, from the same rows. */
static skl_status decide_with_neighbours(comm *group, seat *own, int width, bool started_mpi)
{
    MPI_Comm node;
    int rank, ranks;
    MPI_REQUIRE(MPI_Comm_split_type, group->mpi, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_REQUIRE(MPI_Comm_rank, node, &rank);
    MPI_REQUIRE(MPI_Comm_size, node, &ranks);

    sighting *rows = NULL;
    size_t count = (size_t)ranks * (size_t)width;
    skl_status status = comm_agree(group, ALLOCATE(rows, count));
    if (status == SKL_OK) {
        sighting *row = rows + (ptrdiff_t)rank * width;
        memcpy(row, own->row, (size_t)own->count * sizeof *row);
        MPI_REQUIRE(MPI_Allgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, rows,
                    width * (int)sizeof *rows, MPI_BYTE, node);
        status = refuse_lone_cpu(own, rows, count);
        if (status == SKL_OK)
            status = roster_decide(rows, ranks, width);
        memcpy(own->row, row, (size_t)own->count * sizeof *row);
        if (status == SKL_OK)
            status = bind_near_devices(own, rows, ranks, width, started_mpi);
        status = comm_agree(group, status);
    }
    free(rows);
    MPI_REQUIRE(MPI_Comm_free, &node);
    return status;
}

static skl_status record(const seat *own, placement *placed)
{
    RETURN_IF_ERROR(ALLOCATE(placed->entries, (size_t)own->count));
    RETURN_IF_ERROR(ALLOCATE(placed->devices, (size_t)own->count));
    placed->entry_count = own->count;
    seat_describe(own, placed->entries);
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
    seat own = {.rank = group->rank, .settings = settings};
    placement *made = NULL;
    skl_status status = take_seat(&own, candidates, count);
    uint64_t width = (uint64_t)own.count;
    status = comm_agree_max(group, status, &width, 1);
    if (status == SKL_OK)
        status = decide_with_neighbours(group, &own, (int)width, started_mpi);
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
