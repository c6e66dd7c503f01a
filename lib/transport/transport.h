/* Transports: the ways by which bytes get from one device to another.
 *
 * A sender packs its data into an outbox of its own. What happens next depends on the pair:
 *
 *     peer   The outbox is device memory, which the receiver has opened and reads in place.
 *     host   The outbox is the node's shared memory. The sender downloads; the receiver uploads.
 *     mpi    MPI moves the bytes from the rank's outbox to the other rank's inbox. Both are host
 *            memory, or device memory if MPI takes pointers to that.
 *
 * Each pair gets the best of these that passes a proof at start-up. All boxes are made then too, so
 * that no rank can drop out of an exchange for want of memory. A box has two slots, for one round
 * that is being packed and one that is being read. */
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
    copy_queue second;
    cl_event packed[SLOTS], unpacked; /* marks */
    device_link *links;               /* one for each device of the node */
} device_port;

typedef struct {
    comm *group;
    device *devices;
    int local_count, first_device;
    struct cuts ranks; /* the devices' numbers, with a part for each rank */
    struct cuts nodes; /* the same, with a part for each run of ranks on one machine */

    /* The node's devices are known by their index in these. */
    int near_count;
    int *near_numbers; /* ascending */
    arena *host_outboxes;
    device_port *ports; /* for each of this rank's devices */

    arena mpi_boxes; /* the outbox's slots, and then the inbox's */
    cuda_mapping mpi_mapping;

    /* These are alike on all ranks. Sizes are for one device. */
    size_t slot_bytes[TRANSPORT_KINDS];
    size_t round_bytes, peer_round_bytes; /* how much of a slot the option `chunk` lets it use */
    bool uses_mpi;                        /* some pair of the job does */
    bool nodes_use_peer;                  /* every pair within every node does */

    bool shares_gpu; /* another device of the node is the same GPU as one of this rank's */

    int next_slot;
    int *owed, owed_count; /* the ranks that have yet to be told that their slots have been read */
    pending unread[SLOTS]; /* for each reader of a slot, its word that it has finished */
} transport;

typedef struct {
    transport_kind best;
    size_t chunk;
    bool allows_gpu_aware_mpi;
    uint64_t device_memory; /* the least of the job's devices */
    bool all_are_gpus;
} transport_options;

/* Collective, with the same status on all ranks. The job has several devices, and the options are
 * alike on all ranks. Call transport_close after a failure too. */
skl_status transport_open(comm *group, device *devices, const struct cuts *ranks,
                          const transport_options *options, transport *opened);

/* Accepts a zeroed one. The devices are idle, and still open. */
void transport_close(transport *closed);

/* Tells them, which is for when the devices have finished reading. */
void transport_release(transport *of);

/* The index of a device among the node's, or -1 if it is on another. */
int transport_near_index(const transport *of, int number);

/* How one of this rank's devices and any other device exchange data. */
transport_kind transport_between(const transport *of, int local, int number);
const char *transport_reason(const transport *of, int local, int number);
const char *transport_name(transport_kind kind);

/* The outbox of a device of the node for the peer or host transport, as a device of this rank
 * reaches it. */
arena *transport_outbox(const transport *of, transport_kind kind, int local, int number);

/* Where a slot of this rank's MPI outbox or inbox starts in mpi_boxes, and what MPI calls it. */
typedef enum { OUTGOING, INCOMING, DIRECTIONS } direction;
size_t transport_mpi_offset(const transport *of, direction way, int slot);
char *transport_mpi_address(const transport *of, size_t offset);

#endif
