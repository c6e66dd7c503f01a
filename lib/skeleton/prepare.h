/* Brings a task's operands to the devices before its kernels, and records afterwards what those
 * have written. Views that cannot be inlined into a kernel are stored on the way. */
#ifndef SKELETON_PREPARE_H
#define SKELETON_PREPARE_H

#include "skeleton/task.h"

/* Collective, although it sends nothing if no operand must be merged or moved between devices. It
 * merges the SKL_REDUCE vectors that are read, chooses the working cuts unless they are set, gives
 * each operand a `store` that covers what each device needs, and uploads what is stale. */
void task_prepare(skeleton_task *task);

/* Collective in the same way. Marks what the devices have written, moves results from temporaries
 * into their vectors, and frees the temporaries. Every task that was prepared needs it, even if the
 * call has stopped. */
void task_finish(skeleton_task *task);

/* Prepares, runs and finishes a task that applies f at every index or, without f, stores x. */
void task_execute_map(skeleton_task *task);

/* For a skeleton that reads each element many times. Checks the vector, and returns a new one with
 * its elements if it is a view, or else the vector itself. Either way, call vector_release on the
 * result. NULL if the call has stopped. `what` names the vector in messages. */
skl_vector *view_store(api_call *call, skl_vector *vector, const char *what);

/* The same for a vector that has been checked already, and such that every device holds its part of
 * these cuts. With `copies`, the result is never the vector itself. */
skl_vector *view_store_in(api_call *call, skl_vector *vector, const struct cuts *cuts, bool copies);

#endif
