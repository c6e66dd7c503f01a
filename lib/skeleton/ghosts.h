#ifndef SKELETON_GHOSTS_H
#define SKELETON_GHOSTS_H

#include "skeleton/task.h"

/* For a gather view among a task's operands. Each device sends the elements that it exports, and
 * receives its ghosts into view->ghosts. Every rank must call it, also after a local failure. */
void fetch_ghosts(const skeleton_task *task, operand *view);

#endif
