/* What exchanges ask of the open transports. Opening and closing are in setup.c. */
#include "transport/transport.h"

#include <assert.h>
#include <stdlib.h>

void transport_send_releases(transport *of)
{
    for (int i = 0; i < of->owed_release_count; i++)
        comm_signal(of->group, of->owed_releases[i], TAG_READ);
    of->owed_release_count = 0;
}

static int compare_numbers(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

int transport_index_in_node(const transport *of, int number)
{
    const int *found = bsearch(&number, of->node_device_numbers, (size_t)of->node_device_count,
                               sizeof number, compare_numbers);
    return found ? (int)(found - of->node_device_numbers) : -1;
}

transport_kind transport_between(const transport *of, int local, int number)
{
    int in_node = transport_index_in_node(of, number);
    return in_node < 0 ? TRANSPORT_MPI : of->endpoints[local].links[in_node].kind;
}

const char *transport_reason(const transport *of, int local, int number)
{
    int in_node = transport_index_in_node(of, number);
    return in_node < 0 ? "they are on different nodes" : of->endpoints[local].links[in_node].reason;
}

const char *transport_name(transport_kind kind)
{
    static const char *const names[TRANSPORT_KINDS] = {"peer", "host", "mpi"};
    return names[kind];
}

arena *transport_outbox(const transport *of, transport_kind kind, int local, int number)
{
    int in_node = transport_index_in_node(of, number);
    assert(in_node >= 0 && kind != TRANSPORT_MPI);
    return kind == TRANSPORT_PEER ? &of->endpoints[local].links[in_node].peer_outbox
                                  : &of->host_outboxes[in_node];
}

size_t transport_mpi_offset(const transport *of, direction way, int slot)
{
    size_t slots_before = (size_t)slot + (way == INCOMING ? SLOTS : 0);
    return slots_before * (size_t)of->local_count * of->slot_bytes[TRANSPORT_MPI];
}

char *transport_mpi_address(const transport *of, size_t offset)
{
    char *start = of->mpi_mapping.pointer ? of->mpi_mapping.pointer : of->mpi_boxes.on_host.data;
    return start + offset;
}
