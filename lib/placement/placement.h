/* Which rank drives which device, and CPU binding. */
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
