/* What a call does for each gather view among its operands. */
#ifndef SKELETON_GATHER_H
#define SKELETON_GATHER_H

#include "skeleton/call.h"

/* Once the working cuts are chosen, and before any output changes. In the view's own cuts it
 * fetches the ghosts, and the operand's storage is the gathered vector's, in the target's cuts. In
 * any others it stores the view. */
void gather_prepare(skeleton_call *call, operand *view);
void gather_finish(const skeleton_call *call, const operand *view);

static inline bool gathers_in_place(const skeleton_call *call, const skl_vector *view)
{
    return view->pattern && cuts_equal(&view->store.cuts, call->cuts);
}

#endif
