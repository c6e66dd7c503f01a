/* Transports: the ways by which bytes get from one device to another.
 *
 * A sender packs its data into an outbox of its own. What happens next depends on the pair:
 *
 *     peer   The outbox is device memory, which the receiver has opened and reads in place.
 *     host   The outbox is the node's shared memory. The sender downloads; the receiver uploads.
 *     mpi    MPI moves the bytes from the rank's outbox to the other rank's inbox. Both are host
 *            memory, or device memory if MPI takes pointers to that.
 *
 * Each pair gets the best of these that passes a test at start-up (connect.c). Outboxes and
 * inboxes, boxes for short, are all made then too, so that no rank can drop out of an exchange for
 * want of memory. A box is divided into two slots, so that one round of an exchange can be packed
 * while the round before it is still being read. exchange/exchange.c has the protocol.
 *
 * A device is identified in one of three ways:
 *
 *     number    among all devices of the job
 *     local     among this rank's devices
 *     in_node   among the devices of all ranks on this machine */
#ifndef TRANSPORT_TRANSPORT_H
#define TRANSPORT_TRANSPORT_H

#include "comm/messages.h"
#include "device/arena.h"
#include "device/copy_queue.h"
#include "device/cuda_driver.h"
#include "layout/cuts.h"

/* The better ones first. */
typedef enum { TRANSPORT_PEER, TRANSPORT_HOST, TRANSPORT_MPI, TRANSPORT_KINDS } transport_kind;

enum { SLOTS = 2, REASON_CAPACITY = 400 };

/* From one of this rank's devices to a device of the node, which may be the same. */
typedef struct {
    transport_kind kind;
    arena peer_outbox;            /* the other device's, as this one has opened it */
    char reason[REASON_CAPACITY]; /* why no better kind is used; empty for peer */
} device_link;

/* What one of this rank's devices needs for exchanges. */
typedef struct {
    copy_queue second_queue;
    cl_event packed[SLOTS]; /* completes when the device has filled that slot of its outboxes */
    cl_event unpacked;      /* completes when it has read the last round that it received */
    device_link *links;     /* one for each device of the node */
} device_endpoint;

typedef struct {
    comm *group;
    device *devices;
    int local_count, first_device;
    struct cuts ranks; /* the devices' numbers, with a part for each rank */
    struct cuts nodes; /* the same, with a part for each run of ranks on one machine */

    /* These arrays are indexed by in_node. */
    int node_device_count;
    int *node_device_numbers; /* ascending */
    arena *host_outboxes;

    device_endpoint *endpoints; /* for each of this rank's devices */

    arena mpi_boxes; /* the outbox's slots, and then the inbox's */
    cuda_mapping mpi_mapping;

    /* These are alike on all ranks. Sizes are for one device. */
    size_t slot_bytes[TRANSPORT_KINDS];
    size_t round_bytes, peer_round_bytes; /* how much of a slot the option `chunk` lets it use */
    bool uses_mpi;                        /* some pair of the job does */
    bool nodes_use_peer;                  /* every pair within every node does */

    bool shares_gpu; /* another device of the node is the same GPU as one of this rank's */

    /* What one exchange leaves for the next. A release is the message by which a receiver tells a
     * sender that it has finished reading the sender's slot. */
    int next_slot;                   /* the slot that the next round is packed into */
    int *owed_releases;              /* the ranks to which this one has yet to send a release */
    int owed_release_count;          /* at most one for each link */
    pending awaited_releases[SLOTS]; /* a slot may be packed again once all of these have come */
} transport;

typedef struct {
    transport_kind best;
    size_t chunk;
    bool allows_gpu_aware_mpi;
    uint64_t device_memory; /* of the job's smallest device */
    bool all_are_gpus;
} transport_options;

/* Collective, with the same status on all ranks. The job has several devices, and the options are
 * alike on all ranks. Call transport_close after a failure too. */
skl_status transport_open(comm *group, device *devices, const struct cuts *ranks,
                          const transport_options *options, transport *opened);

/* Accepts a zeroed one. The devices are idle, and still open. */
void transport_close(transport *closed);

/* Sends the releases that this rank owes. Its devices must have finished reading those slots. */
void transport_send_releases(transport *of);

/* The index of a device among the node's, or -1 if it is on another. */
int transport_index_in_node(const transport *of, int number);

/* How one of this rank's devices and any other device exchange data. */
transport_kind transport_between(const transport *of, int local, int number);
const char *transport_reason(const transport *of, int local, int number);
const char *transport_name(transport_kind kind);

/* The outbox of a device of the node for the peer or host transport, as a device of this rank
 * reaches it. */
arena *transport_outbox(const transport *of, transport_kind kind, int local, int number);

/* Where a slot of this rank's MPI outbox or inbox starts in mpi_boxes, and the pointer that MPI is
 * given for such an offset. The rank's devices share each slot, which is that many times larger. */
typedef enum { OUTGOING, INCOMING, DIRECTIONS } direction;
size_t transport_mpi_offset(const transport *of, direction way, int slot);
char *transport_mpi_address(const transport *of, size_t offset);

#endif
