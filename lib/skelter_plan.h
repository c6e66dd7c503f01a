/* What placement chose, or would choose on another machine. skelter-info prints both. */
#ifndef SKELTER_PLAN_H
#define SKELTER_PLAN_H

#include "skelter.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One device as one rank sees it, whether the rank drives it or not. Only devices of the kind
 * that the option device_type asks for are listed, and under auto an integrated GPU only if
 * there is no discrete one or the option devices is set. Text that does not fit is cut. */
typedef struct {
    int rank;
    int index;     /* what the option `devices` calls it on this rank */
    int identity;  /* the same for all ranks of the node; -1 for a CPU device, each rank's own */
    int driven;    /* 1 if this rank drives it */
    int drivers;   /* how many ranks of the context do: 0 if it is idle, above 1 if shared */
    int far;       /* 1 if none of the rank's CPUs is among those nearest to the device */
    int numa_node; /* -1 if unknown */
    char type[8];  /* gpu, cpu or other */
    char pci_address[20]; /* such as 0002:01:00.0; empty if unknown */
    char name[128];
    char cpus[256]; /* where the rank may run, such as 0-5,12-17 */
} skl_placement_entry;

/* Local. This rank's entries, which live as long as the context. */
skl_status skl_placement(const skl_context *context, const skl_placement_entry **entries,
                         int *count);

/* Local, and needs neither MPI nor devices. The entries of all ranks, in order, if `ranks` ranks
 * (1024 at most) ran on the GPUs of the machine in an hwloc XML file and Skelter started MPI.
 * cpus is NULL if the launcher binds no rank, or has a list such as "0-5,12" for each. options
 * is as for skl_init, but an error is always returned. The caller frees *entries with free. */
skl_status skl_plan(const char *topology, int ranks, const char *const *cpus, const char *options,
                    skl_placement_entry **entries, int *count);

#ifdef __cplusplus
}
#endif

#endif
