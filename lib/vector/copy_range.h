#ifndef VECTOR_COPY_RANGE_H
#define VECTOR_COPY_RANGE_H

#include "context/call.h"
#include "vector/storage.h"

/* Copies `elements` of one storage to the range from `to_first` of another, or of the same one if
 * the ranges do not overlap. Both keep their layouts. Only if elements must move between devices
 * does it communicate, and then it ends with call_agree_if_return_mode. */
void storage_copy_range(api_call *call, storage *from, range elements, storage *to,
                        uint64_t to_first);

#endif
