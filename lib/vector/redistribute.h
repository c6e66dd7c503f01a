/* Moves a storage's contents from one layout to another. All ranks call these functions together.
 * They communicate only if elements must move between devices, and then end with
 * call_agree_if_return_mode. */
#ifndef VECTOR_REDISTRIBUTE_H
#define VECTOR_REDISTRIBUTE_H

#include "context/call.h"
#include "vector/storage.h"

/* Gives `to`, in its own layout, the contents of `from`. */
void storage_assign(api_call *call, storage *from, storage *to);

/* Makes a storage of zeros with the type and length of another. It exists unless the call has
 * stopped; free it either way. NULL cuts are even ones. */
void storage_create_like(api_call *call, const storage *model, skl_distribution distribution,
                         const struct cuts *cuts, storage *created);

/* The same, with the other's contents. */
void storage_clone(api_call *call, storage *from, skl_distribution distribution,
                   const struct cuts *cuts, storage *clone);

/* In place; blocks get even cuts. A failure that stops the call leaves the layout and the contents
 * as they were. */
void storage_redistribute(api_call *call, storage *of, skl_distribution distribution);

/* For an SKL_COPY storage in which each device has written only its part of these cuts. Gives every
 * device the other parts. */
void storage_complete_copy(api_call *call, storage *of, const struct cuts *cuts);

#endif
