/* Moves the elements of arrays (array.h) between devices. Every rank must call these functions,
 * even after a local failure, and its arrays may then be NULL. */
#ifndef SKELETON_ARRAY_EXCHANGE_H
#define SKELETON_ARRAY_EXCHANGE_H

#include "exchange/route.h"
#include "skeleton/array.h"

/* Runs a plan from one array on each device to another, with elements of `size` bytes. It has no
 * collective operation, only messages between the plan's devices. With errors=return, a rank that
 * has failed tells those that it sends to. */
void arrays_exchange(api_call *call, kept_plan *kept, size_t size, const device_array *from,
                     const device_array *to);

/* The same along a route whose lengths have been exchanged. It creates the arrays `to`. */
void arrays_send(const skeleton_task *task, const route *pieces, const element_type *type,
                 const device_array *from, device_array *to);

#endif
