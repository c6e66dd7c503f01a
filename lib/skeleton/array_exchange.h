#ifndef SKELETON_ARRAY_EXCHANGE_H
#define SKELETON_ARRAY_EXCHANGE_H

#include "exchange/route.h"
#include "skeleton/array.h"

/* Not local. Runs a plan from a list on each device to another; after a failure they may be NULL.
 * It makes no collective: with errors=return, a rank that has failed tells those that it sends to.
 */
void arrays_exchange(api_call *call, kept_plan *kept, size_t size, const device_array *from,
                     const device_array *to);

/* Not local either. The same along a route that has been told, into new lists. */
void arrays_send(const skeleton_task *task, const route *pieces, const element_type *type,
                 const device_array *from, device_array *to);

#endif
