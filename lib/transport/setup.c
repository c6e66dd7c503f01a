/* Opens and closes the transports: finds the devices of this node, sizes the boxes, and makes them.
 * connect.c chooses the transport of each pair. */
#include <stdlib.h>
#include <unistd.h>

#include "transport/connect.h"
#include "transport/transport.h"

enum {
    /* A slot must hold an element of every stream, even if the option `chunk` is tiny. A large
     * minimum is cheap, since pages of host memory are taken only when they are first used. */
    SMALLEST_SLOT = 32 << 20,
    LARGEST_SLOT = 256 << 20,
    /* GPUs copy about ten times as fast as a host's link, and each round has a fixed cost. So their
     * rounds are this many chunks long, up to 1 / GPU_MEMORY_PER_SLOT of the memory. */
    CHUNKS_PER_GPU_ROUND = 8,
    GPU_MEMORY_PER_SLOT = 256
};

static void choose_sizes(const transport_options *options, transport *of)
{
    /* A collective addresses a rank's whole slot with an int. */
    uint64_t largest = min_of(LARGEST_SLOT, LARGEST_MESSAGE / cuts_longest(&of->ranks));
    of->round_bytes = of->peer_round_bytes = min_of(options->chunk, largest);
    size_t slot = round_up(max_of(of->round_bytes, min_of(SMALLEST_SLOT, largest)), ARENA_PAGE);
    if (options->all_are_gpus)
        of->peer_round_bytes =
            max_of(of->round_bytes, min_of(CHUNKS_PER_GPU_ROUND * of->round_bytes,
                                           options->device_memory / GPU_MEMORY_PER_SLOT));
    of->slot_bytes[TRANSPORT_PEER] = round_up(max_of(of->peer_round_bytes, slot), ARENA_PAGE);
    of->slot_bytes[TRANSPORT_HOST] = of->slot_bytes[TRANSPORT_MPI] = slot;
}

/* ---- Which devices are on which machine ---- */

/* `machines` has an entry for each rank: the lowest rank on the same machine. */
static skl_status list_node_devices(transport *of, const uint64_t *machines)
{
    RETURN_IF_ERROR(ALLOCATE(of->node_device_numbers, (size_t)of->ranks.length));
    for (int rank = 0; rank < of->group->size; rank++) {
        range numbers = cuts_part(&of->ranks, rank);
        if (machines[rank] == machines[of->group->rank])
            for (uint64_t number = numbers.first; number < numbers.end; number++)
                of->node_device_numbers[of->node_device_count++] = (int)number;
    }
    return SKL_OK;
}

/* Sets `nodes`. Ranks on one machine that are not consecutive count as separate nodes there. */
static skl_status find_runs(transport *of, const uint64_t *machines)
{
    uint64_t *counts;
    RETURN_IF_ERROR(ALLOCATE(counts, (size_t)of->group->size));
    int runs = 0;
    for (int rank = 0; rank < of->group->size; rank++) {
        if (rank == 0 || machines[rank] != machines[rank - 1])
            runs++;
        counts[runs - 1] += range_count(cuts_part(&of->ranks, rank));
    }
    skl_status status = cuts_from_counts(runs, counts, &of->nodes);
    free(counts);
    return status;
}

static skl_status create_endpoints(transport *of)
{
    size_t node_devices = (size_t)of->node_device_count;
    size_t links = (size_t)of->local_count * node_devices;
    RETURN_IF_ERROR(ALLOCATE(of->host_outboxes, node_devices));
    RETURN_IF_ERROR(ALLOCATE(of->endpoints, (size_t)of->local_count));
    for (int d = 0; d < of->local_count; d++) {
        RETURN_IF_ERROR(ALLOCATE(of->endpoints[d].links, node_devices));
        RETURN_IF_ERROR(copy_queue_open(&of->devices[d], &of->endpoints[d].second_queue));
    }
    for (int slot = 0; slot < SLOTS; slot++)
        RETURN_IF_ERROR(ALLOCATE(of->awaited_releases[slot].requests, links));
    return ALLOCATE(of->owed_releases, links);
}

static skl_status find_machines(transport *of, comm *node)
{
    uint64_t *machines;
    skl_status status = comm_agree(of->group, ALLOCATE(machines, (size_t)of->group->size));
    if (status == SKL_OK) {
        machines[of->group->rank] = (uint64_t)of->group->rank;
        comm_broadcast(node, 0, &machines[of->group->rank], sizeof *machines);
        comm_all_gather(of->group, machines, sizeof *machines);
        status = list_node_devices(of, machines);
        if (status == SKL_OK)
            status = find_runs(of, machines);
        if (status == SKL_OK)
            status = create_endpoints(of);
        status = comm_agree(of->group, status);
    }
    free(machines);
    return status;
}

/* ---- MPI's boxes ---- */

static skl_status create_boxes_on_device(transport *of, size_t bytes)
{
    device *on = &of->devices[0];
    int descriptor;
    RETURN_IF_ERROR(arena_export_device(on, bytes, &descriptor));
    skl_status status = arena_open_on_device(on, descriptor, bytes, &of->mpi_boxes);
    if (status == SKL_OK)
        status = cuda_map(on, descriptor, bytes, &of->mpi_mapping);
    (void)close(descriptor);
    return status;
}

/* Each rank decides for itself, as MPI takes either kind of memory at either end. A rank with
 * several devices has one box for all of them, which must then be on the host. */
static skl_status create_mpi_boxes(transport *of, bool allows_gpu_aware_mpi)
{
    size_t bytes = transport_mpi_offset(of, INCOMING, SLOTS); /* the end of the last slot */
    if (allows_gpu_aware_mpi && of->local_count == 1 &&
        arena_kind_of(&of->devices[0]) == ARENA_OF_NVIDIA && comm_takes_cuda_pointers()) {
        if (create_boxes_on_device(of, bytes) == SKL_OK) {
            monitor_log(of->group->monitor, "MPI gets device memory");
            return SKL_OK;
        }
        monitor_log(of->group->monitor, "MPI gets host memory: %s", message_buffer());
        cuda_unmap(&of->mpi_mapping);
        arena_close(&of->mpi_boxes);
    }
    return host_memory_create_pinned(&of->devices[0], bytes, &of->mpi_boxes.on_host);
}

/* ---- Opening and closing ---- */

static transport_kind worst_in_node(const transport *of)
{
    transport_kind worst = TRANSPORT_PEER;
    for (int d = 0; d < of->local_count; d++)
        for (int in_node = 0; in_node < of->node_device_count; in_node++)
            if (of->node_device_numbers[in_node] != of->first_device + d)
                worst = (transport_kind)max_of(worst, of->endpoints[d].links[in_node].kind);
    return worst;
}

skl_status transport_open(comm *group, device *devices, const struct cuts *ranks,
                          const transport_options *options, transport *opened)
{
    range own = cuts_part(ranks, group->rank);
    *opened = (transport){.group = group,
                          .devices = devices,
                          .local_count = (int)range_count(own),
                          .first_device = (int)own.first};
    cuts_assign(&opened->ranks, ranks);
    choose_sizes(options, opened);

    comm node;
    comm_open_node(group, &node);
    skl_status status = find_machines(opened, &node);
    if (status == SKL_OK)
        status = connect_node(opened, &node, options->best);
    comm_close(&node);
    RETURN_IF_ERROR(status);

    uint64_t worst = worst_in_node(opened);
    comm_max(group, &worst, 1);
    opened->nodes_use_peer = worst == TRANSPORT_PEER;
    opened->uses_mpi = worst == TRANSPORT_MPI || opened->nodes.parts > 1;
    return opened->uses_mpi
               ? comm_agree(group, create_mpi_boxes(opened, options->allows_gpu_aware_mpi))
               : SKL_OK;
}

void transport_close(transport *closed)
{
    transport_send_releases(closed);
    free(closed->owed_releases);
    for (int slot = 0; slot < SLOTS; slot++) {
        comm_finish(closed->group, &closed->awaited_releases[slot]);
        free(closed->awaited_releases[slot].requests);
    }
    for (int d = 0; closed->endpoints && d < closed->local_count; d++) {
        device_endpoint *endpoint = &closed->endpoints[d];
        (void)device_await(&closed->devices[d], &endpoint->unpacked); /* to free the event */
        for (int in_node = 0; endpoint->links && in_node < closed->node_device_count; in_node++)
            arena_close(&endpoint->links[in_node].peer_outbox);
        copy_queue_close(&endpoint->second_queue);
        free(endpoint->links);
    }
    for (int in_node = 0; closed->host_outboxes && in_node < closed->node_device_count; in_node++)
        arena_close(&closed->host_outboxes[in_node]);
    cuda_unmap(&closed->mpi_mapping);
    arena_close(&closed->mpi_boxes);
    free(closed->endpoints);
    free(closed->host_outboxes);
    free(closed->node_device_numbers);
    cuts_release(&closed->nodes);
    cuts_release(&closed->ranks);
    *closed = (transport){0};
}
