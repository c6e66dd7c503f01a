/* The start-up test of a shared outbox: one device writes a test pattern at both ends of its
 * outbox, and another checks that it reads the same. The pattern depends on the writer's number and
 * on the pass, so that neither the wrong outbox nor an old copy of the right one can match. */
#ifndef TRANSPORT_PROOF_H
#define TRANSPORT_PROOF_H

#include "device/arena.h"

/* The message of a read that works, but finds something else. */
#define PROOF_MISMATCH "what one device wrote is not what the other read"

/* Both return when the device has finished. */
skl_status proof_write(device *on, const arena *outbox, size_t outbox_bytes, int writer, int pass);
skl_status proof_read(device *on, const arena *outbox, size_t outbox_bytes, int writer, int pass);

#endif
