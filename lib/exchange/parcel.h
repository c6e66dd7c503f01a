/* Decides where the parcels of a round lie in the transports' boxes.
 *
 * A peer or host parcel lies in its sender's outbox. The sender chooses the offset, and tells the
 * receiver in a notice. An mpi parcel lies in the sending rank's outbox and then in the receiving
 * rank's inbox, and each end chooses its own offset. If a device sends the same elements to several
 * others, as when a copy is made, their parcels share one place, which is packed once. */
#ifndef EXCHANGE_PARCEL_H
#define EXCHANGE_PARCEL_H

#include "exchange/state.h"

/* Parcels that kernels may read in place start at multiples of this, which suits any element. */
enum { PARCEL_ALIGNMENT = 256 };

/* One for each stream, in the plan's order. Those of streams that have ended have no bytes. */
typedef struct {
    parcel *items;
    size_t count;
} parcel_list;

static inline int slot_of_round(const exchange *moving, uint64_t round)
{
    return (int)(((uint64_t)moving->first_slot + round) % SLOTS);
}

/* Fills in a round's parcels. Incoming peer and host parcels get their offsets later, by notice. */
parcel_list parcels_lay_out(const exchange *moving, uint64_t round, direction way);

/* The list that parcels_lay_out made. It lasts until the next round in its slot is laid out. */
parcel_list parcels_of(const exchange *moving, uint64_t round, direction way);

/* For a collective plan: the parcels that MPI moves, joined by rank. */
rank_segments parcels_for_mpi(const exchange *moving, uint64_t round, direction way);

/* Whether one of this rank's devices has any of them. */
bool parcels_involve(parcel_list list, int local);

#endif
