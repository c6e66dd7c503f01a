/* From one layout to another. These communicate, and then agree, only if elements must move. */
#ifndef VECTOR_REDISTRIBUTE_H
#define VECTOR_REDISTRIBUTE_H

#include "context/entry.h"
#include "vector/storage.h"

/* Gives `to`, in its own layout, the contents of `from`. */
void storage_assign(entry *call, storage *from, storage *to);

/* Makes a storage of that layout with the contents of `from`. It agrees in any case, so the new
 * storage exists unless the call has stopped. Free it either way. NULL cuts are even ones. */
void storage_clone(entry *call, storage *from, skl_distribution distribution, const uint64_t *cuts,
                   storage *clone);

/* Makes a storage of zeros, and agrees likewise. */
void storage_create_agreed(entry *call, const element_type *type, uint64_t length,
                           skl_distribution distribution, const uint64_t *cuts, storage *created);

/* In place. A failure leaves the layout and the contents as they were. */
void storage_redistribute(entry *call, storage *of, skl_distribution distribution,
                          const uint64_t *cuts);

/* A copy's devices have each written their part of these cuts; makes it whole again. */
void storage_complete_copy(entry *call, storage *of, const uint64_t *cuts);

#endif
