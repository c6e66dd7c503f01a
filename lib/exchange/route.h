/* A route makes the plan of an exchange in which the data decide who gets what, as in sort and
 * migration. It does for devices what MPI_Alltoall of the counts does before an MPI_Alltoallv.
 *
 * Each device has sorted its elements by destination, so that its buffer has one piece for every
 * device, in the devices' order. At first only the sender knows a piece's length. Once the lengths
 * have been exchanged, each rank can make its plan. A receiver stores the pieces one after another,
 * in the order of their senders.
 *
 *     route pieces = {.call = call};
 *     route_begin(&pieces);
 *     ... unless this rank has failed, fill in route_leaving for each of its devices ...
 *     if (route_exchange_lengths(&pieces))
 *         ... run an exchange on route_plan(&pieces, FORWARDS) ...
 *     route_free(&pieces);
 */
#ifndef EXCHANGE_ROUTE_H
#define EXCHANGE_ROUTE_H

#include "exchange/kept_plan.h"

typedef struct {
    api_call *call;
    uint64_t *lengths;                /* see route.c */
    uint64_t max_streams, max_length; /* as in a plan */
} route;

/* All lengths start as 0. */
void route_begin(route *of);
void route_free(route *of);

/* The lengths of the pieces that one of this rank's devices sends, or gets: one for each device. */
uint64_t *route_leaving(const route *of, int local);
const uint64_t *route_arriving(const route *of, int local);

/* The same lengths, added up over the devices before `end`. */
uint64_t route_sum(const uint64_t *lengths, int end);

/* One collective, which tells every device the lengths that arrive. False on all ranks if one has
 * failed, or if the call has stopped. */
bool route_exchange_lengths(route *of);

/* Optional, after route_exchange_lengths, and false in the same cases. One more collective gives
 * the cuts of the vector that the arrivals form, for the caller to release. It also finds the true
 * max_streams and max_length, which lets an exchange between few neighbours use larger rounds. */
bool route_gather_cuts(route *of, struct cuts *arrived);

/* Backwards, each piece returns to where it came from. Destroy the plan with kept_plan_destroy. */
typedef enum { FORWARDS, BACKWARDS } route_direction;
kept_plan *route_plan(const route *of, route_direction way);

#endif
