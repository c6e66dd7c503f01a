#include "placement/node.h"

#include <stdlib.h>
#include <string.h>

#include "placement/choice.h"

/* The distinct devices that the ranks of a node see, each as the first rank to see it does. */
typedef struct {
    visible_device *devices;
    int count;
} device_list;

static uint64_t pci_number(const device_candidate *device)
{
    return (uint64_t)device->pci.domain << 24 | device->pci.bus << 16 | device->pci.device << 8 |
           device->pci.function;
}

int compare_pci_addresses(const void *first, const void *second)
{
    uint64_t a = pci_number(first), b = pci_number(second);
    return (a > b) - (a < b);
}

/* Partitions of a GPU share its address and differ in UUID, so both are compared. Two drivers of
 * one GPU agree on its address but need not on its UUID, so UUIDs count only within a platform. */
bool is_same_hardware(const device_candidate *a, const device_candidate *b)
{
    bool by_uuid = a->has_uuid && b->has_uuid && strcmp(a->platform, b->platform) == 0;
    bool by_address = a->has_pci && b->has_pci;
    if (by_uuid && memcmp(a->uuid, b->uuid, UUID_BYTES) != 0)
        return false;
    if (by_address && compare_pci_addresses(a, b) != 0)
        return false;
    return by_uuid || by_address;
}

/* A driver may give neither a UUID nor an address, or give the same for several devices. The ranks
 * are then assumed to see those devices in the same order. */
static bool is_same_device(const visible_device *a, const visible_device *b)
{
    if (a->device.has_uuid || a->device.has_pci || b->device.has_uuid || b->device.has_pci)
        return is_same_hardware(&a->device, &b->device) && a->earlier_twins == b->earlier_twins;
    return a->candidate == b->candidate && strcmp(a->device.name, b->device.name) == 0;
}

/* A CPU device is a pool of threads in one process, so there is nothing to share out. */
static bool is_shared_out(const visible_device *seen)
{
    return seen->present && seen->device.kind != DEVICE_CPU;
}

static int find_device(const device_list *distinct, const visible_device *seen)
{
    for (int d = 0; d < distinct->count; d++)
        if (is_same_device(&distinct->devices[d], seen))
            return d;
    return -1;
}

static int in_machine_order(const void *first, const void *second)
{
    const visible_device *a = first, *b = second;
    if (a->locality != b->locality)
        return a->locality - b->locality;
    int by_address = compare_pci_addresses(&a->device, &b->device);
    return by_address != 0 ? by_address : a->identity - b->identity;
}

/* Lists the distinct devices in the machine's order, and gives each cell its device's number. */
static void identify_devices(node_table *table, device_list *distinct)
{
    visible_device *end = table->cells + node_cell_count(table);
    for (visible_device *seen = table->cells; seen < end; seen++)
        if (is_shared_out(seen) && find_device(distinct, seen) < 0) {
            seen->identity = distinct->count; /* for now, to break ties in the sort */
            distinct->devices[distinct->count++] = *seen;
        }
    qsort(distinct->devices, (size_t)distinct->count, sizeof *distinct->devices, in_machine_order);
    for (visible_device *seen = table->cells; seen < end; seen++)
        seen->identity = is_shared_out(seen) ? find_device(distinct, seen) : -1;
}

/* States the table as a choice_problem, and writes the answer back. `numbers` is zeroed room for
 * the problem's three arrays, and `drives` for its answer. */
static skl_status share_out(node_table *table, device_list *distinct, int *numbers, bool *drives)
{
    int ranks = table->ranks, devices = distinct->count, pairs = ranks * devices;
    int *distance = numbers, *max_devices = distance + pairs, *locality = max_devices + ranks;
    for (int pair = 0; pair < pairs; pair++)
        distance[pair] = CHOICE_UNSEEN;
    for (int d = 0; d < devices; d++)
        locality[d] = distinct->devices[d].locality;
    for (int cell = 0; cell < node_cell_count(table); cell++) {
        const visible_device *seen = &table->cells[cell];
        if (seen->identity < 0)
            continue;
        int rank = cell / table->width;
        max_devices[rank] = seen->max_devices;
        distance[rank * devices + seen->identity] = seen->distance;
        drives[rank * devices + seen->identity] = seen->driven;
    }

    if (!choose_devices(&(choice_problem){ranks, devices, distance, max_devices, locality}, drives))
        return FAIL(SKL_ERR_MEMORY, "cannot allocate the memory to place %d ranks", ranks);

    for (int pair = 0; pair < pairs; pair++)
        distinct->devices[pair % devices].drivers += drives[pair];
    for (int cell = 0; cell < node_cell_count(table); cell++) {
        visible_device *seen = &table->cells[cell];
        if (seen->identity < 0)
            continue;
        int rank = cell / table->width;
        seen->driven = drives[rank * devices + seen->identity];
        seen->drivers = distinct->devices[seen->identity].drivers;
    }
    return SKL_OK;
}

/* A rank drives the CPU devices that it sees, as far as its cap leaves room for them. */
static void take_cpu_devices(visible_device *row, int width)
{
    int taken = 0;
    for (int s = 0; s < width; s++)
        taken += row[s].driven;
    for (visible_device *seen = row; seen < row + width; seen++) {
        if (!seen->present || is_shared_out(seen))
            continue;
        if (taken++ < seen->max_devices)
            seen->driven = true;
        seen->drivers = seen->driven;
    }
}

skl_status node_assign_devices(node_table *table)
{
    device_list distinct = {0};
    RETURN_IF_ERROR(ALLOCATE(distinct.devices, (size_t)node_cell_count(table)));
    identify_devices(table, &distinct);

    size_t ranks = (size_t)table->ranks, devices = (size_t)distinct.count;
    int *numbers = NULL;
    bool *drives = NULL;
    skl_status status = ALLOCATE(numbers, ranks * devices + ranks + devices);
    if (status == SKL_OK)
        status = ALLOCATE(drives, ranks * devices);
    if (status == SKL_OK)
        status = share_out(table, &distinct, numbers, drives);
    for (int r = 0; r < table->ranks && status == SKL_OK; r++)
        take_cpu_devices(node_row(table, r), table->width);
    free(drives);
    free(numbers);
    free(distinct.devices);
    return status;
}
