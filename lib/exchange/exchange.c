/* An exchange runs in rounds, each of which takes the next `quota` elements of every stream through
 * five steps:
 *
 *     pack      The devices copy the elements into a slot of their outboxes.
 *     send      Once that is done, MPI is given its parcels. Every other parcel stays where it is,
 *               and its receiver is sent a notice with its offset.
 *     receive   The rank waits for its own parcels and notices.
 *     unpack    The devices copy or fold what has come.
 *     release   Once that is done, each sender of a notice is told that its slot has been read.
 *
 * Rounds take turns with two slots. While one round travels, the one before it is unpacked and the
 * one after it is packed.
 *
 * Nobody can wait for ever. Packing a round waits for the release of the round two before it, which
 * needs only that round's messages, and every rank has sent those by then.
 *
 * If the whole job has just one round, its release is left to the next exchange, so that the host
 * can go on queueing work. That is soon enough: every rank takes part in every exchange, if only to
 * do this, and the next one packs into the other slot first. */
#include "exchange/exchange.h"

#include <assert.h>
#include <inttypes.h>

#include "exchange/packing.h"
#include "exchange/parcel.h"

static transport *transport_of(const exchange *moving)
{
    return &moving->call->context->transport;
}

/* A rank that has failed may lack a mark, but its slots must be as free as the others'. */
static void await(const exchange *moving, device *on, cl_event *mark)
{
    skl_status waited = device_await(on, mark);
    if (moving->call->status == SKL_OK)
        call_record_local(moving->call, waited);
    if (moving->call->status == SKL_OK)
        return;
    copy_queue *second = &transport_of(moving)->ports[on->index].second;
    for (int queue = 0; queue < 2; queue++) {
        device_drain(on);
        copy_queue_swap(on, second);
    }
}

static void pack(const exchange *moving, uint64_t round)
{
    if (round >= moving->rounds)
        return;
    transport *links = transport_of(moving);
    int slot = slot_of(moving, round);
    comm_finish(links->group, &links->unread[slot]);
    parcel_list sent = parcels_lay_out(moving, round, OUTGOING);
    for (size_t i = 0; i < sent.count; i++)
        if (moving->call->status == SKL_OK)
            call_record_local(moving->call, pack_parcel(moving, &sent.items[i]));
    /* The first mark also shows when earlier work has finished with the target. */
    for (int d = 0; d < links->local_count; d++)
        if (parcels_involve(sent, d) || (moving->overlaps && round == 0))
            if (moving->call->status == SKL_OK)
                call_record_local(moving->call,
                                  device_mark(&links->devices[d], &links->ports[d].packed[slot]));
}

static void start_receiving(const exchange *moving, parcel *coming)
{
    transport *links = transport_of(moving);
    pending *travelling = &moving->kept->travelling;
    if (coming->kind != TRANSPORT_MPI)
        comm_start_receive(links->group, coming->rank, TAG_READY, &coming->offset,
                           sizeof coming->offset, travelling);
    else if (!moving->kept->plan.is_collective)
        comm_start_receive(links->group, coming->rank, TAG_DATA,
                           transport_mpi_address(links, coming->offset), coming->bytes, travelling);
}

static void start_sending(const exchange *moving, int slot, const parcel *going)
{
    transport *links = transport_of(moving);
    pending *travelling = &moving->kept->travelling;
    if (going->kind != TRANSPORT_MPI) {
        comm_start_receive(links->group, going->rank, TAG_READ, NULL, 0, &links->unread[slot]);
        comm_start_send(links->group, going->rank, TAG_READY, &going->offset, sizeof going->offset,
                        travelling);
    } else if (!moving->kept->plan.is_collective) {
        comm_start_send(links->group, going->rank, TAG_DATA,
                        transport_mpi_address(links, going->offset), going->bytes, travelling);
    }
    if (going->rank != links->group->rank)
        links->group->monitor->counters[BYTES_SENT] += going->bytes;
}

/* The first half of sending. */
static void await_packing(const exchange *moving, uint64_t round)
{
    transport *links = transport_of(moving);
    parcel_list received = parcels_lay_out(moving, round, INCOMING);
    for (size_t i = 0; i < received.count; i++)
        if (received.items[i].bytes > 0)
            start_receiving(moving, &received.items[i]);
    for (int d = 0; d < links->local_count; d++)
        await(moving, &links->devices[d], &links->ports[d].packed[slot_of(moving, round)]);
}

static void send(const exchange *moving, uint64_t round)
{
    parcel_list sent = parcels_of(moving, round, OUTGOING);
    for (size_t i = 0; i < sent.count; i++)
        if (sent.items[i].bytes > 0)
            start_sending(moving, slot_of(moving, round), &sent.items[i]);
    if (moving->kept->plan.is_collective) {
        parcels going = parcels_for_mpi(moving, round, OUTGOING);
        parcels coming = parcels_for_mpi(moving, round, INCOMING);
        comm_start_all_to_all(transport_of(moving)->group, &going, &coming,
                              &moving->kept->travelling);
    }
}

static void swap_queues(const exchange *moving)
{
    transport *links = transport_of(moving);
    for (int d = 0; moving->overlaps && d < links->local_count; d++)
        copy_queue_swap(&links->devices[d], &links->ports[d].second);
}

static void unpack(const exchange *moving, uint64_t round)
{
    transport *links = transport_of(moving);
    parcel_list received = parcels_of(moving, round, INCOMING);
    swap_queues(moving);
    for (int d = 0; d < links->local_count; d++)
        if (parcels_involve(received, d)) {
            if (moving->call->status == SKL_OK)
                call_record_local(moving->call, unpack_parcels(moving, received, d));
            if (moving->call->status == SKL_OK)
                call_record_local(moving->call,
                                  device_mark(&links->devices[d], &links->ports[d].unpacked));
        }
    swap_queues(moving);
    for (size_t i = 0; i < received.count; i++)
        if (received.items[i].bytes > 0 && received.items[i].kind != TRANSPORT_MPI)
            links->owed[links->owed_count++] = received.items[i].rank;
}

static void release(const exchange *moving)
{
    transport *links = transport_of(moving);
    for (int d = 0; d < links->local_count; d++)
        await(moving, &links->devices[d], &links->ports[d].unpacked);
    transport_release(links);
}

static uint64_t longest_stream(const stream_list *list)
{
    uint64_t longest = 0;
    for (size_t i = 0; i < list->stream_count; i++)
        longest = max_of(longest, list->streams[i].length);
    return longest;
}

/* The quota follows from numbers that all ranks know, so both ends of a stream cut it alike. */
skl_status exchange_choose_rounds(exchange *moving)
{
    const transport *links = transport_of(moving);
    const plan *planned = &moving->kept->plan;
    if (planned->max_streams == 0)
        return SKL_OK;
    bool only_peer = links->nodes_use_peer && (planned->stays_in_nodes || links->nodes.parts == 1);
    uint64_t slot = links->slot_bytes[only_peer ? TRANSPORT_PEER : TRANSPORT_MPI];
    uint64_t room = slot / planned->max_streams / PARCEL_ALIGNMENT * PARCEL_ALIGNMENT;
    if (room < moving->size)
        return FAIL(SKL_ERR_MEMORY,
                    "a device would send or take %" PRIu64
                    " elements of %zu bytes at once, but has "
                    "room for %" PRIu64 " bytes; raise the option chunk",
                    planned->max_streams, moving->size, slot);
    uint64_t wanted = only_peer ? links->peer_round_bytes : links->round_bytes;
    moving->quota = max_of(min_of(wanted / planned->max_streams, room) / moving->size, 1);
    uint64_t longest = planned->is_collective ? planned->max_length
                                              : max_of(longest_stream(&planned->sent),
                                                       longest_stream(&planned->received));
    moving->rounds = divide_up(longest, moving->quota);
    return SKL_OK;
}

/* No round is larger than the first. */
size_t exchange_scratch_bytes(const exchange *moving, int local)
{
    const transport *links = transport_of(moving);
    const stream_list *received = &moving->kept->plan.received;
    size_t bytes = 0;
    for (size_t i = 0; i < received->stream_count; i++) {
        const stream *next = &received->streams[i];
        if (next->receiver == links->first_device + local &&
            transport_between(links, local, next->sender) != TRANSPORT_PEER)
            bytes += round_up(min_of(next->length, moving->quota) * moving->size, PARCEL_ALIGNMENT);
    }
    return bytes;
}

void exchange_begin(exchange *moving)
{
    api_call *call = moving->call;
    assert(!moving->target != !moving->fold && !(moving->fold && moving->overlaps));
    moving->rounds = 0;
    if (!call->stopped)
        call_record_shared(call, exchange_choose_rounds(moving));
    if (call->stopped)
        return;
    transport *links = transport_of(moving);
    moving->first_slot = links->next_slot;
    links->next_slot = slot_of(moving, moving->rounds);
    pack(moving, 0);
    if (call->status == SKL_OK)
        call_record_local(call, copy_kept_pieces(moving));
}

/* A GPU that ranks share takes over 0.1 ms to turn from one to another. The rank that packed last
 * still has it, and saves a turn if it unpacks before it lets the others start to. */
static bool may_unpack_first(const exchange *moving)
{
    return transport_of(moving)->shares_gpu && !moving->kept->plan.is_collective &&
           comm_has_finished(&moving->kept->travelling);
}

static void run_only_round(const exchange *moving)
{
    const plan *planned = &moving->kept->plan;
    await_packing(moving, 0);
    bool unpacks_first = may_unpack_first(moving);
    if (unpacks_first)
        unpack(moving, 0);
    send(moving, 0);
    comm_finish(transport_of(moving)->group, &moving->kept->travelling);
    if (!unpacks_first)
        unpack(moving, 0);
    bool job_has_one_round = planned->max_length > 0 && planned->max_length <= moving->quota;
    if (!job_has_one_round || moving->overlaps || moving->call->status != SKL_OK)
        release(moving);
}

static void run_rounds(const exchange *moving)
{
    await_packing(moving, 0);
    send(moving, 0);
    pack(moving, 1);
    for (uint64_t round = 0; round < moving->rounds; round++) {
        comm_finish(transport_of(moving)->group, &moving->kept->travelling);
        unpack(moving, round);
        if (round + 1 < moving->rounds) {
            await_packing(moving, round + 1);
            send(moving, round + 1);
        }
        release(moving);
        pack(moving, round + 2);
    }
}

void exchange_end(exchange *moving)
{
    if (moving->call->stopped && moving->rounds == 0)
        return;
    release(moving); /* of the exchange before */
    if (moving->rounds == 0)
        return;
    const cuda_mapping *mapping = &transport_of(moving)->mpi_mapping;
    skl_status entered = cuda_enter(mapping);
    if (moving->call->status == SKL_OK)
        call_record_local(moving->call, entered);
    if (moving->rounds == 1)
        run_only_round(moving);
    else
        run_rounds(moving);
    if (entered == SKL_OK)
        cuda_leave(mapping);
}

void exchange_warn_receivers(const exchange *moved)
{
    if (moved->call->stopped || !moved->call->context->confirms)
        return;
    skl_context *context = moved->call->context;
    comm *group = &context->comm;
    kept_plan *kept = moved->kept;
    const stream_list *sent = &kept->plan.sent, *received = &kept->plan.received;
    uint64_t vote = comm_vote(group, moved->call->status);
    for (size_t i = 0; i < received->stream_count; i++)
        comm_start_receive(group, context_rank_of(context, received->streams[i].sender), TAG_VOTE,
                           &kept->votes[i], sizeof vote, &kept->travelling);
    for (size_t i = 0; i < sent->stream_count; i++)
        comm_start_send(group, context_rank_of(context, sent->streams[i].receiver), TAG_VOTE, &vote,
                        sizeof vote, &kept->travelling);
    comm_finish(group, &kept->travelling);
    for (size_t i = 0; moved->call->status == SKL_OK && i < received->stream_count; i++)
        if (kept->votes[i] != 0)
            comm_defer_foreign(group, kept->votes[i]);
}
