/* The decision for one node. It pools the devices that the node's ranks see, works out which of
 * them are the same hardware, and assigns those to ranks. Every rank runs it on the same table, and
 * so gets the same answer. */
#ifndef PLACEMENT_NODE_H
#define PLACEMENT_NODE_H

#include "base/status.h"
#include "device/candidate.h"

/* One device as one rank sees it. Plain data, which ranks exchange. */
typedef struct {
    bool present; /* false in the padding of a row */
    device_candidate device;
    int candidate;     /* its index among the rank's candidates */
    int index;         /* what the option `devices` calls it */
    int earlier_twins; /* how many earlier candidates have the same UUID and address */
    int distance;      /* from the rank's CPUs, as machine_distance gives it */
    int locality;      /* the first CPU near it, or -1 */
    int max_devices;   /* the rank's cap; 0 if it names its devices itself, by setting `driven` */

    /* The outcome, as in skl_placement_entry. */
    bool driven;
    int identity; /* the device's number within the node; -1 for a CPU device */
    int drivers;  /* how many ranks drive it */
} visible_device;

/* What the ranks of a node see: a row for each rank, padded to one width. */
typedef struct {
    visible_device *cells;
    int ranks, width;
} node_table;

static inline visible_device *node_row(const node_table *table, int rank)
{
    return table->cells + (ptrdiff_t)rank * table->width;
}

static inline int node_cell_count(const node_table *table)
{
    return table->ranks * table->width;
}

/* For qsort, on two device_candidates. */
int compare_pci_addresses(const void *first, const void *second);

/* Whether a UUID or a PCI address shows that two candidates are one device. */
bool is_same_hardware(const device_candidate *a, const device_candidate *b);

/* Fills in the outcome of every cell. */
skl_status node_assign_devices(node_table *table);

#endif
