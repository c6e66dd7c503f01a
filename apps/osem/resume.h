/* --checkpoint: when to save, when to stop, and whether a saved run is this one. */
#ifndef OSEM_RESUME_H
#define OSEM_RESUME_H

#include "run.h"

/* Local, and before any thread starts. From now on SIGTERM and SIGUSR1 wait for resume_keep. */
bool resume_hold_signals(void);

/* Collective. Once the input is read, with a given sensitivity in the state: reads the checkpoint
 * into the state, if there is one, and says in `resumed` what it had. */
bool resume_load(run *self);

/* Collective, between steps. Saves if it is time to, and fails after saving if told to stop. */
bool resume_keep(run *self);

/* Local. Once the outputs are in place. */
void resume_forget(const run *self);

#endif
