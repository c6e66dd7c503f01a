/* The protocol of an exchange.
 *
 * Streams may be far longer than the transports' boxes, so an exchange runs in rounds. Each round
 * carries the next `round_length` elements of every stream; one stream's share of a round is a
 * parcel. A round has five steps:
 *
 *     pack      The devices copy the parcels into one slot of their outboxes.
 *     send      The host waits for that. MPI then moves the parcels of the mpi transport. A peer or
 *               host parcel stays in the outbox, and its receiver is sent a notice (TAG_READY) that
 *               gives its offset there.
 *     receive   The rank waits for its own parcels and notices.
 *     unpack    The devices copy the parcels to the target, or fold them.
 *     release   The host waits for that, and answers each notice with a release (TAG_READ), which
 *               lets the sender use the slot again.
 *
 * Successive rounds alternate between the two slots. While one round travels, the one before it is
 * unpacked and the one after it is packed. Ranks may run different numbers of rounds, so they need
 * not be on the same slot; that is why a notice has an offset.
 *
 * Messages need no sequence numbers. Both ends of a stream cut it into the same parcels, both ranks
 * list their streams in the same order, and MPI keeps the order of messages with one tag.
 *
 * There is no deadlock. Packing round n waits for the releases of round n - 2, which used the same
 * slot. To send those, a receiver needs only the messages of round n - 2 and the packing of its own
 * round n - 1, which waits for older releases still. So every wait is for an earlier round.
 *
 * If every rank knows that the whole job has just one round, the release is put off until the next
 * exchange, so that the host need not wait for its devices. That is soon enough: the next exchange
 * packs into the other slot first, and every rank calls exchange_end, which sends the releases that
 * it owes, even if it has no stream.
 *
 * A rank that has failed skips the work on its devices, but sends and receives every message. */
#include "exchange/exchange.h"

#include <assert.h>
#include <inttypes.h>

#include "exchange/packing.h"
#include "exchange/parcel.h"

/* Waits for a marker event. A rank that has failed may never have set it, yet other ranks are about
 * to be told that its slots are filled or read. So it waits for both of the device's queues. */
static void wait_for_device(const exchange *moving, device *on, cl_event *marker)
{
    api_call *call = moving->call;
    skl_status waited = device_await(on, marker);
    if (call->status == SKL_OK)
        call_record_local(call, waited);
    if (call->status == SKL_OK)
        return;
    copy_queue *second = &exchange_transports(moving)->endpoints[on->index].second_queue;
    for (int queue = 0; queue < 2; queue++) {
        device_drain(on);
        copy_queue_swap(on, second);
    }
}

static skl_status queue_packing(const exchange *moving, uint64_t round, parcel_list sent)
{
    transport *transports = exchange_transports(moving);
    int slot = slot_of_round(moving, round);
    for (size_t i = 0; i < sent.count; i++)
        RETURN_IF_ERROR(pack_parcel(moving, &sent.items[i]));
    /* The second queue must not write the target while earlier kernels use it. So an overlapping
     * exchange sets the first marker even on a device that sends nothing. */
    for (int d = 0; d < transports->local_count; d++)
        if (parcels_involve(sent, d) || (moving->overlaps && round == 0))
            RETURN_IF_ERROR(
                device_mark(&transports->devices[d], &transports->endpoints[d].packed[slot]));
    return SKL_OK;
}

/* Does nothing for a round past the last. */
static void pack(const exchange *moving, uint64_t round)
{
    if (round >= moving->rounds)
        return;
    transport *transports = exchange_transports(moving);
    comm_finish(transports->group, &transports->awaited_releases[slot_of_round(moving, round)]);
    parcel_list sent = parcels_lay_out(moving, round, OUTGOING);
    if (moving->call->status == SKL_OK)
        call_record_local(moving->call, queue_packing(moving, round, sent));
}

static void start_receiving(const exchange *moving, parcel *coming)
{
    transport *transports = exchange_transports(moving);
    pending *in_flight = &moving->kept->in_flight;
    if (coming->kind != TRANSPORT_MPI)
        comm_start_receive(transports->group, coming->rank, TAG_READY, &coming->offset,
                           sizeof coming->offset, in_flight);
    else if (!moving->kept->plan.is_collective)
        comm_start_receive(transports->group, coming->rank, TAG_DATA,
                           transport_mpi_address(transports, coming->offset), coming->bytes,
                           in_flight);
}

static void start_sending(const exchange *moving, int slot, const parcel *going)
{
    transport *transports = exchange_transports(moving);
    pending *in_flight = &moving->kept->in_flight;
    if (going->kind != TRANSPORT_MPI) {
        comm_start_receive(transports->group, going->rank, TAG_READ, NULL, 0,
                           &transports->awaited_releases[slot]);
        comm_start_send(transports->group, going->rank, TAG_READY, &going->offset,
                        sizeof going->offset, in_flight);
    } else if (!moving->kept->plan.is_collective) {
        comm_start_send(transports->group, going->rank, TAG_DATA,
                        transport_mpi_address(transports, going->offset), going->bytes, in_flight);
    }
    if (going->rank != transports->group->rank)
        transports->group->monitor->counters[BYTES_SENT] += going->bytes;
}

/* Starts the round's receives, and then waits until its parcels are packed. */
static void prepare_to_send(const exchange *moving, uint64_t round)
{
    transport *transports = exchange_transports(moving);
    assert(moving->kept->in_flight.count == 0); /* one round travels at a time */
    parcel_list received = parcels_lay_out(moving, round, INCOMING);
    for (size_t i = 0; i < received.count; i++)
        if (received.items[i].bytes > 0)
            start_receiving(moving, &received.items[i]);
    for (int d = 0; d < transports->local_count; d++)
        wait_for_device(moving, &transports->devices[d],
                        &transports->endpoints[d].packed[slot_of_round(moving, round)]);
}

static void send(const exchange *moving, uint64_t round)
{
    parcel_list sent = parcels_of(moving, round, OUTGOING);
    for (size_t i = 0; i < sent.count; i++)
        if (sent.items[i].bytes > 0)
            start_sending(moving, slot_of_round(moving, round), &sent.items[i]);
    if (moving->kept->plan.is_collective) {
        rank_segments going = parcels_for_mpi(moving, round, OUTGOING);
        rank_segments coming = parcels_for_mpi(moving, round, INCOMING);
        comm_start_all_to_all(exchange_transports(moving)->group, &going, &coming,
                              &moving->kept->in_flight);
    }
}

/* Waits until the round's messages have left and arrived. */
static void receive(const exchange *moving)
{
    comm_finish(exchange_transports(moving)->group, &moving->kept->in_flight);
}

static void swap_queues_if_overlapping(const exchange *moving)
{
    transport *transports = exchange_transports(moving);
    for (int d = 0; moving->overlaps && d < transports->local_count; d++)
        copy_queue_swap(&transports->devices[d], &transports->endpoints[d].second_queue);
}

static skl_status queue_unpacking(const exchange *moving, parcel_list received)
{
    transport *transports = exchange_transports(moving);
    for (int d = 0; d < transports->local_count; d++) {
        if (!parcels_involve(received, d))
            continue;
        RETURN_IF_ERROR(unpack_parcels(moving, received, d));
        RETURN_IF_ERROR(device_mark(&transports->devices[d], &transports->endpoints[d].unpacked));
    }
    return SKL_OK;
}

static void unpack(const exchange *moving, uint64_t round)
{
    transport *transports = exchange_transports(moving);
    assert(transports->owed_release_count == 0); /* the round before has been released */
    parcel_list received = parcels_of(moving, round, INCOMING);
    swap_queues_if_overlapping(moving);
    if (moving->call->status == SKL_OK)
        call_record_local(moving->call, queue_unpacking(moving, received));
    swap_queues_if_overlapping(moving);
    for (size_t i = 0; i < received.count; i++)
        if (received.items[i].bytes > 0 && received.items[i].kind != TRANSPORT_MPI)
            transports->owed_releases[transports->owed_release_count++] = received.items[i].rank;
}

static void release(const exchange *moving)
{
    transport *transports = exchange_transports(moving);
    for (int d = 0; d < transports->local_count; d++)
        wait_for_device(moving, &transports->devices[d], &transports->endpoints[d].unpacked);
    transport_send_releases(transports);
}

/* The busiest device of the job shares a slot among max_streams parcels. The length of a round thus
 * follows from numbers that all ranks know, and both ends of a stream cut it alike. */
skl_status exchange_choose_rounds(exchange *moving)
{
    const transport *transports = exchange_transports(moving);
    const plan *planned = &moving->kept->plan;
    if (planned->max_streams == 0)
        return SKL_OK;
    bool only_peer =
        transports->nodes_use_peer && (planned->stays_in_nodes || transports->nodes.parts == 1);
    uint64_t slot_bytes = transports->slot_bytes[only_peer ? TRANSPORT_PEER : TRANSPORT_MPI];
    uint64_t max_parcel_bytes =
        slot_bytes / planned->max_streams / PARCEL_ALIGNMENT * PARCEL_ALIGNMENT;
    if (max_parcel_bytes < moving->size)
        return FAIL(SKL_ERR_MEMORY,
                    "a device would send or take %" PRIu64 " elements of %zu bytes at once, but "
                    "has room for %" PRIu64 " bytes; raise the option chunk",
                    planned->max_streams, moving->size, slot_bytes);
    uint64_t round_bytes = only_peer ? transports->peer_round_bytes : transports->round_bytes;
    uint64_t parcel_bytes = min_of(round_bytes / planned->max_streams, max_parcel_bytes);
    moving->round_length = max_of(parcel_bytes / moving->size, 1);
    /* Every rank takes part in every round of a collective, even after its own streams end. */
    uint64_t longest = planned->is_collective
                           ? planned->max_length
                           : max_of(planned->sent.longest, planned->received.longest);
    moving->rounds = divide_up(longest, moving->round_length);
    return SKL_OK;
}

/* No round is larger than the first. */
size_t exchange_scratch_bytes(const exchange *moving, int local)
{
    const transport *transports = exchange_transports(moving);
    const stream_list *received = &moving->kept->plan.received;
    size_t bytes = 0;
    for (size_t i = 0; i < received->stream_count; i++) {
        const stream *next = &received->streams[i];
        if (next->receiver == transports->first_device + local &&
            transport_between(transports, local, next->sender) != TRANSPORT_PEER)
            bytes += round_up(min_of(next->length, moving->round_length) * moving->size,
                              PARCEL_ALIGNMENT);
    }
    return bytes;
}

void exchange_begin(exchange *moving)
{
    api_call *call = moving->call;
    assert((moving->target != NULL) != (moving->fold != NULL));
    assert(!moving->fold || (!moving->overlaps && !moving->fields));
    moving->rounds = 0;
    if (!call->stopped)
        call_record_shared(call, exchange_choose_rounds(moving));
    if (call->stopped)
        return;
    transport *transports = exchange_transports(moving);
    moving->first_slot = transports->next_slot;
    transports->next_slot = slot_of_round(moving, moving->rounds);
    pack(moving, 0);
    if (call->status == SKL_OK)
        call_record_local(call, make_self_copies(moving));
}

/* A GPU that ranks share takes over 0.1 ms to switch from one rank to another. The rank that packs
 * last finds its own parcels ready, and still has the GPU. It saves a switch by unpacking before it
 * sends the notices that let the others start. */
static bool may_unpack_first(const exchange *moving)
{
    return exchange_transports(moving)->shares_gpu && !moving->kept->plan.is_collective &&
           comm_has_finished(&moving->kept->in_flight);
}

static void run_only_round(const exchange *moving)
{
    const plan *planned = &moving->kept->plan;
    prepare_to_send(moving, 0);
    bool unpacks_first = may_unpack_first(moving);
    if (unpacks_first)
        unpack(moving, 0);
    send(moving, 0);
    receive(moving);
    if (!unpacks_first)
        unpack(moving, 0);
    bool job_has_one_round = planned->max_length > 0 && planned->max_length <= moving->round_length;
    if (!job_has_one_round || moving->overlaps || moving->call->status != SKL_OK)
        release(moving);
}

/* exchange_begin has queued the packing of round 0. */
static void run_rounds(const exchange *moving)
{
    prepare_to_send(moving, 0);
    send(moving, 0);
    pack(moving, 1);
    for (uint64_t round = 0; round < moving->rounds; round++) {
        receive(moving);
        unpack(moving, round);
        if (round + 1 < moving->rounds) {
            prepare_to_send(moving, round + 1);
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
    release(moving); /* the round whose release the exchange before this one has put off */
    if (moving->rounds == 0)
        return;
    /* If MPI is given device memory, it needs that memory's CUDA context to be current. */
    const cuda_mapping *mapping = &exchange_transports(moving)->mpi_mapping;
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
    if (moved->call->stopped || !moved->call->context->some_rank_returns)
        return;
    skl_context *context = moved->call->context;
    comm *group = &context->comm;
    kept_plan *kept = moved->kept;
    const stream_list *sent = &kept->plan.sent, *received = &kept->plan.received;
    uint64_t vote = comm_vote(group, moved->call->status);
    for (size_t i = 0; i < received->stream_count; i++)
        comm_start_receive(group, context_rank_of(context, received->streams[i].sender), TAG_VOTE,
                           &kept->votes[i], sizeof vote, &kept->in_flight);
    for (size_t i = 0; i < sent->stream_count; i++)
        comm_start_send(group, context_rank_of(context, sent->streams[i].receiver), TAG_VOTE, &vote,
                        sizeof vote, &kept->in_flight);
    comm_finish(group, &kept->in_flight);
    for (size_t i = 0; moved->call->status == SKL_OK && i < received->stream_count; i++)
        if (kept->votes[i] != 0)
            comm_defer_foreign(group, kept->votes[i]);
}
