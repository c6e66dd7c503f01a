/* The devices' share of an exchange: between their buffers and the parcels. All of it only queues.
 */
#ifndef EXCHANGE_PACKING_H
#define EXCHANGE_PACKING_H

#include "exchange/parcel.h"

skl_status pack_parcel(const exchange *moving, const parcel *going);

/* Takes those of the parcels that are for one device to the target, or to the fold. */
skl_status unpack_parcels(const exchange *moving, parcel_list received, int local);

skl_status copy_kept_pieces(const exchange *moving);

#endif
