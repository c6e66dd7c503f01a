/* Where the parcels of a round lie in the transports' boxes. */
#ifndef EXCHANGE_PARCEL_H
#define EXCHANGE_PARCEL_H

#include "exchange/exchange.h"

/* Of a parcel that kernels may read in place. It suits any element. */
enum { PARCEL_ALIGNMENT = 256 };

/* One for each stream, in the plan's order. Those of streams that have ended have no bytes. */
typedef struct {
    parcel *items;
    size_t count;
} parcel_list;

static inline int slot_of(const exchange *moving, uint64_t round)
{
    return (int)(((uint64_t)moving->first_slot + round) % SLOTS);
}

/* Fills in a round's parcels, but for the offsets that will come in notices. */
parcel_list parcels_lay_out(const exchange *moving, uint64_t round, direction way);

/* The same list again, until the round after the next is laid out. */
parcel_list parcels_of(const exchange *moving, uint64_t round, direction way);

/* For a collective plan: the parcels that MPI moves, joined by rank. */
parcels parcels_for_mpi(const exchange *moving, uint64_t round, direction way);

/* Whether one of this rank's devices has any of them. */
bool parcels_involve(parcel_list list, int local);

#endif
