/* The devices' side of an exchange: copies between their buffers and the parcels in the boxes.
 * These functions queue commands, and wait for none. */
#ifndef EXCHANGE_PACKING_H
#define EXCHANGE_PACKING_H

#include "exchange/parcel.h"

skl_status pack_parcel(const exchange *moving, const parcel *going);

/* Takes those of the parcels that are for one device to the target, or to the fold. */
skl_status unpack_parcels(const exchange *moving, parcel_list received, int local);

/* Copies from the source to the target the elements that stay on their device. */
skl_status make_self_copies(const exchange *moving);

#endif
