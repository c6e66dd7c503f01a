/* One rank's part in placement: which devices it may use, and what it reports in the end. */
#ifndef PLACEMENT_RANK_H
#define PLACEMENT_RANK_H

#include "base/options.h"
#include "placement/machine.h"
#include "placement/node.h"
#include "skelter_plan.h"

typedef struct {
    int rank;
    const options *settings;
    hwloc_topology_t machine; /* NULL if no device has a PCI address to look up in it */
    hwloc_cpuset_t cpus;      /* where the rank may run */
    visible_device *row;      /* the devices that it may use */
    int count;
} rank_state;

/* Fills the row, which has room for all candidates, with those that the options admit: at least
 * one, or SKL_ERR_NO_DEVICE. */
skl_status rank_list_devices(rank_state *own, const device_candidate *candidates, int count);

/* Writes an entry for each device in the row. */
void rank_describe(const rank_state *own, skl_placement_entry *entries);

#endif
