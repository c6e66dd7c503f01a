/* Shows that what one device writes to its outbox is what another reads there. A pattern depends on
 * the writer's number and on `turn`, and stands at both ends of the outbox. */
#ifndef TRANSPORT_PROOF_H
#define TRANSPORT_PROOF_H

#include "device/arena.h"

/* The message of a read that works, but finds something else. */
#define PROOF_MISMATCH "what one device wrote is not what the other read"

/* Both return when the device has finished. */
skl_status proof_write(device *on, const arena *outbox, size_t outbox_bytes, int writer, int turn);
skl_status proof_read(device *on, const arena *outbox, size_t outbox_bytes, int writer, int turn);

#endif
