/* Chooses the transport for each pair of devices in a node. */
#ifndef TRANSPORT_CONNECT_H
#define TRANSPORT_CONNECT_H

#include "transport/transport.h"

/* Collective over the whole group, with the same status on all ranks. Sets the kind and the reason
 * of every link, and opens the outboxes that the links need. A transport that does not work is no
 * failure: the pair gets the next one. */
skl_status connect_node(transport *of, comm *node, transport_kind best);

#endif
