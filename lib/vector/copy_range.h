#ifndef VECTOR_COPY_RANGE_H
#define VECTOR_COPY_RANGE_H

#include "context/call.h"
#include "vector/storage.h"

/* Both keep their layouts, and the ranges do not overlap. It communicates, and then confirms, only
 * if elements must move between devices. */
void storage_copy_range(api_call *call, storage *from, range elements, storage *to,
                        uint64_t to_first);

#endif
