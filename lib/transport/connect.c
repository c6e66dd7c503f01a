/* Each kind of transport is tried in turn, for the pairs that have no better one:
 *
 *  1. Every device exports an outbox.
 *  2. The descriptors go round the node, and every device opens the others' outboxes.
 *  3. Every device writes a pattern to its outbox and reads the others', twice. The second pass
 *     shows that a reader does not keep what it saw the first time.
 *  4. The two ends of each pair tell each other how they fared. The pair takes the transport only
 *     if it worked both ways, so that both ends decide alike.
 *
 * A step that fails does not end the attempt, because the other ranks wait for this one's messages.
 * The failure is recorded as the pair's problem, and becomes the reason that skelter-info shows. */
#include "transport/connect.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "comm/descriptors.h"
#include "transport/proof.h"

enum { PROBLEM_CAPACITY = 184, PASSES = 2 };

/* How one end of a pair has fared. The text is empty if the cause lies at the other end. */
typedef struct {
    bool failed;
    char text[PROBLEM_CAPACITY];
} problem;

/* What a device tells the others of its node, so that they can open its outbox. */
typedef struct {
    arena_kind memory;
    unsigned char uuid[UUID_BYTES];
    int descriptor; /* of its outbox, in this process; -1 for none */
} outbox_offer;

/* The attempt to connect the node's devices by one kind of transport. */
typedef struct {
    transport *of;
    comm *node;
    transport_kind kind;
    int *rank_starts;     /* where each node rank's devices start among the node's, and their end */
    outbox_offer *offers; /* for each device of the node */
    int *descriptors;     /* room for this rank's, and then for one other rank's */
    problem *ours;        /* for each device of the node, a row with one for each of this rank's */
    problem *theirs;      /* the rows that one other rank has for this rank's devices */
} attempt;

static range devices_of_rank(const attempt *trying, int node_rank)
{
    return (range){(uint64_t)trying->rank_starts[node_rank],
                   (uint64_t)trying->rank_starts[node_rank + 1]};
}

static int own_index(const attempt *trying, int local)
{
    return trying->rank_starts[trying->node->rank] + local;
}

static problem *problem_of(const attempt *trying, int local, int in_node)
{
    return &trying->ours[in_node * trying->of->local_count + local];
}

/* Whether the pair still needs a transport, and this one has not failed for it. */
static bool is_trying(const attempt *trying, int local, int in_node)
{
    return in_node != own_index(trying, local) &&
           trying->of->endpoints[local].links[in_node].kind == trying->kind &&
           !problem_of(trying, local, in_node)->failed;
}

static void record_problem(const attempt *trying, int local, int in_node, skl_status status)
{
    problem *noted = problem_of(trying, local, in_node);
    if (status == SKL_OK || noted->failed)
        return;
    noted->failed = true;
    (void)snprintf(noted->text, sizeof noted->text, "%.*s", PROBLEM_CAPACITY - 1, message_buffer());
}

static void record_device_problem(const attempt *trying, int local, skl_status status)
{
    for (int in_node = 0; in_node < trying->of->node_device_count; in_node++)
        record_problem(trying, local, in_node, status);
}

static size_t outbox_bytes(const attempt *trying)
{
    return SLOTS * trying->of->slot_bytes[trying->kind];
}

static arena *outbox_of(const attempt *trying, int local, int in_node)
{
    return transport_outbox(trying->of, trying->kind, local,
                            trying->of->node_device_numbers[in_node]);
}

/* ---- Steps 1 and 2 ---- */

static skl_status open_outbox(const attempt *trying, int local, int in_node)
{
    device *on = &trying->of->devices[local];
    const outbox_offer *other = &trying->offers[in_node];
    arena *outbox = outbox_of(trying, local, in_node);
    if (other->descriptor < 0)
        return FAIL(SKL_ERR_DEVICE, "%s", ""); /* the other end knows why */
    if (trying->kind == TRANSPORT_HOST)        /* one mapping serves all of this rank's devices */
        return outbox->is_mapped
                   ? SKL_OK
                   : arena_open_on_host(other->descriptor, outbox_bytes(trying), outbox);
    if (other->memory != arena_kind_of(on))
        return FAIL(SKL_ERR_DEVICE, "the devices have different kinds of memory");
    if (other->memory == ARENA_OF_NVIDIA) {
        RETURN_IF_ERROR(cuda_check_access(on, other->uuid));
        trying->of->shares_gpu |= in_node != own_index(trying, local) &&
                                  memcmp(other->uuid, on->identity.uuid, UUID_BYTES) == 0;
    }
    return arena_open_on_device(on, other->descriptor, outbox_bytes(trying), outbox);
}

static void export_outboxes(const attempt *trying)
{
    for (int d = 0; d < trying->of->local_count; d++) {
        device *on = &trying->of->devices[d];
        outbox_offer *own = &trying->offers[own_index(trying, d)];
        *own = (outbox_offer){.memory = arena_kind_of(on), .descriptor = -1};
        memcpy(own->uuid, on->identity.uuid, UUID_BYTES);
        skl_status status = trying->kind == TRANSPORT_PEER
                                ? arena_export_device(on, outbox_bytes(trying), &own->descriptor)
                                : arena_export_host(outbox_bytes(trying), &own->descriptor);
        if (status == SKL_OK)
            status = open_outbox(trying, d, own_index(trying, d));
        record_device_problem(trying, d, status);
    }
}

static void open_outboxes_of_rank(const attempt *trying, int node_rank)
{
    range theirs = devices_of_rank(trying, node_rank);
    for (int in_node = (int)theirs.first; in_node < (int)theirs.end; in_node++)
        for (int d = 0; d < trying->of->local_count; d++)
            if (is_trying(trying, d, in_node))
                record_problem(trying, d, in_node, open_outbox(trying, d, in_node));
}

static void close_descriptors(const attempt *trying, int node_rank)
{
    range theirs = devices_of_rank(trying, node_rank);
    for (uint64_t in_node = theirs.first; in_node < theirs.end; in_node++)
        if (trying->offers[in_node].descriptor >= 0)
            (void)close(trying->offers[in_node].descriptor);
}

/* Gives this rank's descriptors to the rank `step` places after it, and opens the outboxes of the
 * rank as far before it. */
static void pass_outboxes(const attempt *trying, int step)
{
    comm *node = trying->node;
    int count = trying->of->local_count, sender = comm_rank_before(node, step);
    range from = devices_of_rank(trying, sender);
    range to = devices_of_rank(trying, comm_rank_after(node, step));
    outbox_offer *own = &trying->offers[own_index(trying, 0)],
                 *theirs = &trying->offers[from.first];
    comm_shift(node, step, own, (size_t)count * sizeof *own, theirs,
               range_count(from) * sizeof *own);

    int *sent = trying->descriptors, *received = sent + count;
    for (int d = 0; d < count; d++)
        sent[d] = own[d].descriptor;
    skl_status status =
        descriptors_shift(node, step, sent, count, received, (int)range_count(from));
    for (uint64_t in_node = to.first; in_node < to.end; in_node++)
        for (int d = 0; d < count; d++)
            record_problem(trying, d, (int)in_node, status);
    for (uint64_t i = 0; i < range_count(from); i++)
        theirs[i].descriptor = received[i];
    open_outboxes_of_rank(trying, sender);
    close_descriptors(trying, sender);
}

/* ---- Step 3 ---- */

static bool has_partner(const attempt *trying, int local)
{
    for (int in_node = 0; in_node < trying->of->node_device_count; in_node++)
        if (is_trying(trying, local, in_node))
            return true;
    return false;
}

static void test_outboxes(const attempt *trying, int pass)
{
    const transport *of = trying->of;
    for (int d = 0; d < of->local_count; d++)
        if (has_partner(trying, d))
            record_device_problem(trying, d,
                                  proof_write(&of->devices[d],
                                              outbox_of(trying, d, own_index(trying, d)),
                                              outbox_bytes(trying), of->first_device + d, pass));
    comm_barrier(trying->node);
    for (int d = 0; d < of->local_count; d++)
        for (int in_node = 0; in_node < of->node_device_count; in_node++)
            if (is_trying(trying, d, in_node))
                record_problem(trying, d, in_node,
                               proof_read(&of->devices[d], outbox_of(trying, d, in_node),
                                          outbox_bytes(trying), of->node_device_numbers[in_node],
                                          pass));
    comm_barrier(trying->node);
}

/* ---- Step 4 ---- */

static void fall_back(device_link *link, transport_kind kind, const char *why)
{
    size_t length = strlen(link->reason);
    (void)snprintf(link->reason + length, sizeof link->reason - length, "%sno %s: %s",
                   length > 0 ? "; " : "", transport_name(kind), why);
    link->kind = kind + 1;
}

static void decide_link(const attempt *trying, int local, int in_node, const problem *theirs)
{
    device_link *link = &trying->of->endpoints[local].links[in_node];
    const problem *ours = problem_of(trying, local, in_node);
    if (in_node == own_index(trying, local) || link->kind != trying->kind ||
        !(ours->failed || theirs->failed))
        return;
    /* A wrong pattern, or no text at all, is only a symptom. The other end may know the cause. */
    bool is_symptom = !*ours->text || strcmp(ours->text, PROOF_MISMATCH) == 0;
    const char *why = is_symptom && *theirs->text ? theirs->text : ours->text;
    fall_back(link, trying->kind, *why ? why : "the other rank's memory did not arrive");
    monitor_log(trying->node->monitor, "between devices %d and %d, %s",
                trying->of->first_device + local, trying->of->node_device_numbers[in_node],
                link->reason);
}

/* Sends this rank's problems with one rank's devices to that rank, and receives another rank's
 * problems with this one's. With both ends' results, it decides the links to that other rank. */
static void decide_with(const attempt *trying, int step)
{
    comm *node = trying->node;
    size_t count = (size_t)trying->of->local_count, size = count * sizeof(problem);
    range from = devices_of_rank(trying, comm_rank_before(node, step));
    range to = devices_of_rank(trying, comm_rank_after(node, step));
    comm_shift(node, step, problem_of(trying, 0, (int)to.first), range_count(to) * size,
               trying->theirs, range_count(from) * size);
    for (size_t d = 0; d < count; d++)
        for (uint64_t i = 0; i < range_count(from); i++)
            decide_link(trying, (int)d, (int)(from.first + i),
                        &trying->theirs[d * range_count(from) + i]);
}

static int count_links(const attempt *trying, int local, transport_kind kind)
{
    int count = 0;
    for (int in_node = 0; in_node < trying->of->node_device_count; in_node++)
        count += in_node != own_index(trying, local) &&
                 trying->of->endpoints[local].links[in_node].kind == kind;
    return count;
}

/* Frees the device memory of links that fell back. Links are symmetric, so a device's own outbox
 * has a reader exactly if the device has a peer link itself. */
static void close_unused_peer_outboxes(const attempt *trying)
{
    for (int d = 0; d < trying->of->local_count; d++) {
        device_drain(&trying->of->devices[d]);
        for (int in_node = 0; in_node < trying->of->node_device_count; in_node++) {
            device_link *link = &trying->of->endpoints[d].links[in_node];
            bool is_used = in_node == own_index(trying, d)
                               ? count_links(trying, d, TRANSPORT_PEER) > 0
                               : link->kind == TRANSPORT_PEER;
            if (!is_used)
                arena_close(&link->peer_outbox);
        }
    }
}

/* ---- All steps ---- */

static void try_kind(const attempt *trying)
{
    comm *node = trying->node;
    uint64_t unconnected = 0;
    for (int d = 0; d < trying->of->local_count; d++)
        unconnected += (uint64_t)count_links(trying, d, trying->kind);
    comm_sum(node, &unconnected, 1);
    if (unconnected == 0)
        return;

    memset(trying->ours, 0,
           (size_t)trying->of->node_device_count * (size_t)trying->of->local_count *
               sizeof(problem));
    export_outboxes(trying);
    open_outboxes_of_rank(trying, node->rank);
    for (int step = 1; step < node->size; step++)
        pass_outboxes(trying, step);
    close_descriptors(trying, node->rank);
    for (int pass = 0; pass < PASSES; pass++)
        test_outboxes(trying, pass);
    for (int step = 0; step < node->size; step++)
        decide_with(trying, step);
    if (trying->kind == TRANSPORT_PEER)
        close_unused_peer_outboxes(trying);
}

static skl_status prepare(attempt *trying)
{
    const transport *of = trying->of;
    size_t node_devices = (size_t)of->node_device_count;
    size_t pairs = node_devices * (size_t)of->local_count;
    RETURN_IF_ERROR(ALLOCATE(trying->rank_starts, (size_t)trying->node->size + 1));
    RETURN_IF_ERROR(ALLOCATE(trying->offers, node_devices));
    RETURN_IF_ERROR(ALLOCATE(trying->descriptors, 2 * node_devices));
    RETURN_IF_ERROR(ALLOCATE(trying->ours, pairs));
    RETURN_IF_ERROR(ALLOCATE(trying->theirs, pairs));
    for (int node_rank = 0, start = 0; node_rank < trying->node->size; node_rank++) {
        int rank = cuts_owner(&of->ranks, (uint64_t)of->node_device_numbers[start]);
        start += (int)range_count(cuts_part(&of->ranks, rank));
        trying->rank_starts[node_rank + 1] = start;
    }
    assert(trying->rank_starts[trying->node->size] == of->node_device_count);
    return SKL_OK;
}

skl_status connect_node(transport *of, comm *node, transport_kind best)
{
    /* Links start zeroed, which is TRANSPORT_PEER. */
    for (int d = 0; d < of->local_count && best != TRANSPORT_PEER; d++)
        for (int in_node = 0; in_node < of->node_device_count; in_node++) {
            device_link *link = &of->endpoints[d].links[in_node];
            link->kind = best;
            (void)snprintf(link->reason, sizeof link->reason, "the option transport is %s",
                           transport_name(best));
        }
    attempt trying = {.of = of, .node = node};
    skl_status status = comm_agree(of->group, prepare(&trying));
    for (trying.kind = best; status == SKL_OK && trying.kind < TRANSPORT_MPI; trying.kind++)
        try_kind(&trying);
    free(trying.rank_starts);
    free(trying.offers);
    free(trying.descriptors);
    free(trying.ours);
    free(trying.theirs);
    return status;
}
