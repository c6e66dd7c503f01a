/* A node's CPUs and PCI devices as hwloc describes them, and this process's CPU binding. */
#ifndef PLACEMENT_MACHINE_H
#define PLACEMENT_MACHINE_H

#include <hwloc.h>

#include "base/status.h"
#include "device/candidate.h"

/* path is an XML file, or empty for this machine. `here` says that the process runs on the machine
 * described, so that its limits apply and it can be bound. */
skl_status machine_load(const char *path, bool here, hwloc_topology_t *machine);

/* Accepts NULL. */
void machine_unload(hwloc_topology_t machine);

/* A device's *location* is the smallest object with CPUs that it hangs from, such as a package or
 * a NUMA domain. It is NULL if that is unknown. `machine` may be NULL, and so may the location that
 * the next two take. */
hwloc_obj_t machine_locate(hwloc_topology_t machine, const device_candidate *device);

/* How many levels above the location one of the CPUs is found: 0 if it is near them. */
int machine_distance(hwloc_obj_t location, hwloc_const_cpuset_t cpus);

/* -1 if no one NUMA node serves all of the location's CPUs. */
int machine_numa_node(hwloc_topology_t machine, hwloc_obj_t location);

/* The PCI devices that a driver would offer as GPUs. The caller frees the array. */
skl_status machine_list_gpus(hwloc_topology_t machine, device_candidate **gpus, int *count);

/* The CPUs that this process may run on. It needs no topology, which is slow to load. */
skl_status machine_read_binding(hwloc_cpuset_t cpus);

/* hwloc's operations on sets return a negative number if memory runs out. */
static inline skl_status cpuset_status(int result)
{
    return result < 0 ? FAIL(SKL_ERR_MEMORY, "cannot allocate a set of CPUs") : SKL_OK;
}

static inline skl_status cpuset_create(hwloc_cpuset_t *set)
{
    *set = hwloc_bitmap_alloc();
    return cpuset_status(*set ? 0 : -1);
}

#endif
