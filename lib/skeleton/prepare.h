#ifndef SKELETON_PREPARE_H
#define SKELETON_PREPARE_H

#include "skeleton/task.h"

/* Merges, chooses the working cuts, matches other cuts to them, and uploads what is stale. */
void task_prepare(skeleton_task *task);

/* Marks what was written, returns it to each vector's own layout, and frees the temporaries. */
void task_finish(skeleton_task *task);

/* Prepares, runs and finishes a task that applies f at every index or, without f, stores x. */
void task_execute_map(skeleton_task *task);

/* For a skeleton that reads each element many times: a new vector of a view's elements, or else
 * the vector itself. Release it afterwards. NULL if the call has stopped. */
skl_vector *view_store(api_call *call, skl_vector *vector, const char *what);

/* The same for a vector that has been checked, so that every device holds its part of these cuts.
 * If it `copies`, the result is never the vector itself. */
skl_vector *view_store_in(api_call *call, skl_vector *vector, const struct cuts *cuts, bool copies);

#endif
