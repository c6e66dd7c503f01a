#include "placement/roster.h"

#include <stdlib.h>
#include <string.h>

#include "placement/choice.h"

typedef struct {
    sighting *rows;
    int ranks, width;
    sighting *devices; /* the first sighting of each device */
    int device_count;
} roster;

static uint64_t pci_number(const device_candidate *device)
{
    return (uint64_t)device->pci.domain << 24 | device->pci.bus << 16 | device->pci.device << 8 |
           device->pci.function;
}

int in_pci_order(const void *first, const void *second)
{
    uint64_t a = pci_number(first), b = pci_number(second);
    return (a > b) - (a < b);
}

/* Partitions of a GPU share its address and differ in UUID. Two drivers of one GPU agree on its
 * address, but need not on its UUID. */
bool is_same_hardware(const device_candidate *a, const device_candidate *b)
{
    bool by_uuid = a->has_uuid && b->has_uuid && strcmp(a->platform, b->platform) == 0;
    bool by_address = a->has_pci && b->has_pci;
    return (by_uuid || by_address) && (!by_uuid || memcmp(a->uuid, b->uuid, UUID_BYTES) == 0) &&
           (!by_address || in_pci_order(a, b) == 0);
}

/* Where a driver tells nothing, or the same of several devices, ranks are taken to see them in the
 * same order. */
static bool is_same_device(const sighting *a, const sighting *b)
{
    if (a->device.has_uuid || a->device.has_pci || b->device.has_uuid || b->device.has_pci)
        return is_same_hardware(&a->device, &b->device) && a->twin == b->twin;
    return a->candidate == b->candidate && strcmp(a->device.name, b->device.name) == 0;
}

/* A CPU device is a pool of threads in one process, so there is nothing to share out. */
static bool is_shared_out(const sighting *seen)
{
    return seen->present && seen->device.kind != DEVICE_CPU;
}

static int find_device(const roster *node, const sighting *seen)
{
    for (int d = 0; d < node->device_count; d++)
        if (is_same_device(&node->devices[d], seen))
            return d;
    return -1;
}

static int in_machine_order(const void *first, const void *second)
{
    const sighting *a = first, *b = second;
    if (a->locality != b->locality)
        return a->locality - b->locality;
    int by_address = in_pci_order(&a->device, &b->device);
    return by_address != 0 ? by_address : a->identity - b->identity;
}

static void identify_devices(roster *node)
{
    int total = node->ranks * node->width;
    for (sighting *seen = node->rows; seen < node->rows + total; seen++)
        if (is_shared_out(seen) && find_device(node, seen) < 0) {
            seen->identity = node->device_count;
            node->devices[node->device_count++] = *seen;
        }
    qsort(node->devices, (size_t)node->device_count, sizeof *node->devices, in_machine_order);
    for (sighting *seen = node->rows; seen < node->rows + total; seen++)
        seen->identity = is_shared_out(seen) ? find_device(node, seen) : -1;
}

/* numbers has room for the problem's three arrays, and drives for its answer. */
static skl_status share_out(roster *node, int *numbers, bool *drives)
{
    int devices = node->device_count, pairs = node->ranks * devices;
    int *distance = numbers, *most = distance + pairs, *locality = most + node->ranks;
    for (int pair = 0; pair < pairs; pair++)
        distance[pair] = CHOICE_UNSEEN;
    for (int d = 0; d < devices; d++)
        locality[d] = node->devices[d].locality;
    for (int s = 0; s < node->ranks * node->width; s++) {
        const sighting *seen = &node->rows[s];
        if (seen->identity < 0)
            continue;
        int rank = s / node->width;
        most[rank] = seen->most;
        distance[rank * devices + seen->identity] = seen->distance;
        drives[rank * devices + seen->identity] = seen->driven;
    }

    if (!choose_devices(&(choice_problem){node->ranks, devices, distance, most, locality}, drives))
        return FAIL(SKL_ERR_MEMORY, "cannot allocate the memory to place %d ranks", node->ranks);

    for (int pair = 0; pair < pairs; pair++)
        node->devices[pair % devices].drivers += drives[pair];
    for (int s = 0; s < node->ranks * node->width; s++) {
        sighting *seen = &node->rows[s];
        if (seen->identity < 0)
            continue;
        seen->driven = drives[s / node->width * devices + seen->identity];
        seen->drivers = node->devices[seen->identity].drivers;
    }
    return SKL_OK;
}

static void take_own_cpus(sighting *row, int width)
{
    int taken = 0;
    for (int s = 0; s < width; s++)
        taken += row[s].driven;
    for (sighting *seen = row; seen < row + width; seen++) {
        if (!seen->present || is_shared_out(seen))
            continue;
        if (taken++ < seen->most)
            seen->driven = true;
        seen->drivers = seen->driven;
    }
}

skl_status roster_decide(sighting *rows, int ranks, int width)
{
    roster node = {rows, ranks, width, NULL, 0};
    RETURN_IF_ERROR(ALLOCATE(node.devices, (size_t)ranks * (size_t)width));
    identify_devices(&node);

    size_t pairs = (size_t)ranks * (size_t)node.device_count;
    int *numbers = NULL;
    bool *drives = NULL;
    skl_status status = ALLOCATE(numbers, pairs + (size_t)ranks + (size_t)node.device_count);
    if (status == SKL_OK)
        status = ALLOCATE(drives, pairs);
    if (status == SKL_OK)
        status = share_out(&node, numbers, drives);
    for (int r = 0; r < ranks && status == SKL_OK; r++)
        take_own_cpus(rows + (ptrdiff_t)r * width, width);
    free(drives);
    free(numbers);
    free(node.devices);
    return status;
}
