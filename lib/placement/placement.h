/* Which rank drives which device, and CPU binding. Placement has four steps:
 *
 *  1. Each rank lists the devices that it sees and the options admit (rank.h).
 *  2. The ranks of a node exchange these lists, and all compute the same assignment (node.h).
 *  3. Each rank may bind itself to the CPUs near its devices (binding.h).
 *  4. The ranks warn of an outcome that is needlessly slow (warnings.h).
 *
 * placement.c takes these steps for a running job, and plan.c the first three for skl_plan. */
#ifndef PLACEMENT_PLACEMENT_H
#define PLACEMENT_PLACEMENT_H

#include "base/options.h"
#include "comm/comm.h"
#include "device/discovery.h"
#include "skelter_plan.h"

typedef struct placement placement;

/* Collective, with the same status on all ranks. Gives this rank at least one of its candidates,
 * or SKL_ERR_NO_DEVICE, and binds it if the options say so. It warns of a job that will
 * run far more slowly than it could. */
skl_status placement_create(comm *group, const options *settings,
                            const device_candidate *candidates, int count, bool started_mpi,
                            placement **placed);

/* Accepts NULL. */
void placement_destroy(placement *placed);

int placement_device_count(const placement *placed);

/* The index among the candidates of one of this rank's devices. */
int placement_candidate(const placement *placed, int device);

/* What skl_device_property says for "pci_address", "numa_node", "missing_gpu" and "warnings", or
 * NULL for another name. It lives as long as the placement. */
const char *placement_property(const placement *placed, int device, const char *name);

/* What skl_placement gives. */
const skl_placement_entry *placement_entries(const placement *placed, int *count);

#endif
