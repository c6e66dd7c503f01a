/* A segmented reduction on one device: it folds each run of consecutive elements with the task's
 * operator. Runs may have any lengths, and a run's bits depend on its elements alone.
 * kernels/runs.cl says how. */
#ifndef SKELETON_RUNS_H
#define SKELETON_RUNS_H

#include "skeleton/array_steps.h"
#include "skeleton/run_levels.h"
#include "skeleton/slots.h"

/* Accepts zeroed runs, and leaves them zeroed. */
void runs_release(device *on, runs *released);

/* Local. Run r's result goes to slot r, and that of an empty run is the identity. If `order` is not
 * empty, element i of the runs is element order[i] of the input. */
skl_status runs_fold(device_task here, runs *of, kernel_inputs input, device_array order,
                     slot_places out);

#endif
