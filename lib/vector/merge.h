/* Merging ends SKL_REDUCE: the devices' private copies are combined, element by element, with the
 * user's operator. It is a reduce-scatter whose arithmetic runs on the devices. */
#ifndef VECTOR_MERGE_H
#define VECTOR_MERGE_H

#include "context/call.h"
#include "function/function.h"
#include "vector/storage.h"

/* Folds every device's private copy, in order, into `into`, which ends up in blocks. If
 * `wants_copy` and it costs no more, it ends up as SKL_COPY instead. Under errors=return, a
 * shortage of memory leaves both with their contents. */
void merge_copies(api_call *call, const skl_function *op, storage *copies, storage *into,
                  bool wants_copy);

#endif
