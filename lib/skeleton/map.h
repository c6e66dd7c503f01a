#ifndef SKELETON_MAP_H
#define SKELETON_MAP_H

#include "skeleton/task.h"

/* Prepares, runs and finishes a call that applies f at every index or, without f, stores x. */
void map_run(skeleton_task *task);

#endif
