/* A segmented reduction on one device: the operator over each run of consecutive elements. Runs may
 * have any lengths, and a run's bits depend on its elements alone. kernels/runs.cl says how. */
#ifndef SKELETON_RUNS_H
#define SKELETON_RUNS_H

#include "skeleton/array_steps.h"
#include "skeleton/run_levels.h"
#include "skeleton/slots.h"

/* Accepts zeroed runs, and leaves them zeroed. */
void runs_release(device *on, runs *released);

/* Run r's result goes to slot r; an empty one's is the identity. With an `order`, element i of the
 * runs is element order[i] of the input. The operator is the call's. */
skl_status runs_fold(device_task here, runs *of, kernel_inputs input, device_array order,
                     slot_places out);

#endif
