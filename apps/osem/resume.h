/* --checkpoint: when to save, when to stop, and whether a saved run is this one. */
#ifndef OSEM_RESUME_H
#define OSEM_RESUME_H

#include "run.h"

/* Local, and before any thread starts. From now on SIGTERM and SIGUSR1 wait for resume_save_if_due.
 */
bool resume_hold_signals(void);

/* Collective. Reads the checkpoint, if there is one, into the run's state, and says in `resumed`
 * which of its images can be used. The input must have been read, and any --sensitivity be in the
 * state, as the digests cover them. */
bool resume_load(run *self);

/* Collective, between updates. Saves a checkpoint if it is time to. After a signal on any rank, it
 * saves one and then fails, which ends the run. */
bool resume_save_if_due(run *self);

/* Local. Once the outputs are in place. */
void resume_remove_checkpoint(const run *self);

#endif
