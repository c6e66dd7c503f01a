/* Whether to bind a rank to the CPUs near its devices: the option `bind`. */
#ifndef PLACEMENT_BINDING_H
#define PLACEMENT_BINDING_H

#include "placement/rank.h"

/* Sets `near` to the CPUs to bind the rank to, or empties it if the rank stays as it is. The table
 * holds the outcome of node_assign_devices. Under bind=auto, a rank is bound only if this library
 * started MPI, the launcher left the rank unbound, and it keeps its share of the node's CPUs. */
skl_status binding_choose(const rank_state *own, const node_table *table, bool started_mpi,
                          hwloc_cpuset_t near);

#endif
