/* What a call does for each gather view among its operands. */
#ifndef SKELETON_GATHER_H
#define SKELETON_GATHER_H

#include "skeleton/task.h"

/* Once the working cuts are chosen, and before any output changes. In the view's own cuts it
 * fetches the ghosts, and the operand's storage is the gathered vector's, in the target's cuts. In
 * any others it stores the view. */
void gather_prepare(skeleton_task *task, operand *view);
void gather_finish(const skeleton_task *task, const operand *view);

static inline bool gathers_in_place(const skeleton_task *task, const skl_vector *view)
{
    return view->pattern && cuts_equal(&view->store.cuts, task->cuts);
}

#endif
