/* One rank's side of placement, before and after the roster's decision. A real rank and a planned
 * one go through the same steps. */
#ifndef PLACEMENT_SEAT_H
#define PLACEMENT_SEAT_H

#include "base/options.h"
#include "placement/machine.h"
#include "placement/roster.h"
#include "skelter_plan.h"

typedef struct {
    int rank;
    const options *settings;
    hwloc_topology_t machine; /* NULL if no device has a place in it */
    hwloc_cpuset_t cpus;      /* where the rank may run */
    sighting *row;
    int count;
} seat;

/* Fills the row, which has room for all candidates, with those that the options admit: at least
 * one, or SKL_ERR_NO_DEVICE. */
skl_status seat_survey(seat *own, const device_candidate *candidates, int count);

/* Sets `near` to the CPUs to bind the rank to, and leaves it empty if the rank stays as it is.
 * `rows` is the roster's decision for the node: a row of `width` sightings for each of its ranks.
 */
skl_status seat_find_binding(const seat *own, const sighting *rows, int ranks, int width,
                             bool started_mpi, hwloc_cpuset_t near);

/* An entry for each sighting in the row. */
void seat_describe(const seat *own, skl_placement_entry *entries);

#endif
